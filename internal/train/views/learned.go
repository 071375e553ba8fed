package views

import (
	"cmp"
	"slices"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// learnings are the features that a target's labels have chosen.
type learnings struct {
	lagged, delayed, steps, turns []string
	fed                           feedback
}

// learn looks for features that the tuned views lack, and makes the views that have them pending.
func (s *Study) learn(team parallel.Team, set *labels.Set, histories *Histories) (err error) {
	var found learnings
	if found.lagged, found.delayed, err = s.findLags(team, set, histories); err != nil {
		return err
	}
	if found.steps, err = s.findSteps(team, set); err != nil {
		return err
	}
	if found.fed, err = s.findLoop(team, set); err != nil {
		return err
	}
	if found.turns, err = s.findTurns(team, set); err != nil {
		return err
	}
	s.await(found)
	return nil
}

func (s *Study) findLags(team parallel.Team, set *labels.Set, histories *Histories) (lagged, delayed []string, err error) {
	if histories == nil || len(histories.labels) < leastHistories || s.bank.areSpectra() && !s.Dependence.Inputs {
		return nil, nil, nil
	}
	search, err := histories.searchLags(team, s.bank.member(s.present), set, s.names, nil)
	if search != nil && err == nil && search.explained() > muchExplained {
		search, err = s.searchAgain(team, set, histories, search)
	}
	if search == nil || err != nil {
		return nil, nil, err
	}
	s.lags = search.lags
	if delay := search.commonDelay(); shareDelay(s.lags, delay) && len(s.bank.plain) > 1 && !s.bank.areSpectra() {
		delayed = s.bank.delayed(delay)
	}
	return s.bank.addLags(s.lags, histories), delayed, nil
}

// muchExplained is the share of the whitened labels from which the first view had mistaken lags for drift.
const muchExplained = 0.4

// searchAgain goes on from a search's lags, whitened by the first view as it is tuned on what they leave.
func (s *Study) searchAgain(team parallel.Team, set *labels.Set, histories *Histories, first *lagSearch) (*lagSearch, error) {
	const steps = 6
	rest := *set.Pick(histories.labels)
	rest.Y = linalg.Stack(first.left())
	c := s.candidate(s.present.view)
	if err := s.tune(team, &rest, []*candidate{c}, steps); err != nil {
		return nil, err
	}
	again, err := histories.searchLags(team, s.bank.member(c), set, s.names, first.lags)
	return cmp.Or(again, first), err
}

func (s *Study) findSteps(team parallel.Team, set *labels.Set) ([]string, error) {
	channels := slices.DeleteFunc(s.bank.channels(), func(c int) bool { return !s.bank.isNumber(c) })
	all := set.ForTuning()
	if len(channels) == 0 || len(channels) > mostStepChannels || len(all) < 4*leastBeyond {
		return nil, nil
	}
	which := linalg.Pick(all, runs(len(all), mostStepLabels, 1, 0))
	p := newPursuit(team, s.Likeliest(), set, which, s.names)
	if p == nil {
		return nil, team.Err()
	}
	search, err := newStepSearch(team, p, channels, s.bank.channelsOf(set.X.Pick(which), s.names).Pick(channels))
	if err != nil {
		return nil, err
	}
	search.learn()
	return s.bank.addSteps(search), nil
}

// await makes the views of some learned features pending. A lag counts as two parameters, and a threshold as one.
func (s *Study) await(found learnings) {
	first, steps := s.present.inputs, float64(len(found.steps))
	add := func(needed []string, v view) {
		if needed != nil && (!v.warp || s.warp != nil) {
			s.pending = append(s.pending, v)
		}
	}
	lagged, chosen := slices.Concat(first, found.lagged, found.steps), s.present.learned+2*float64(len(found.lagged))+steps
	add(found.lagged, view{name: learnedName, inputs: lagged, learned: chosen, wary: true})
	add(found.lagged, view{name: learnedName + ", unskewed", inputs: lagged, learned: chosen, warp: true})
	averages := s.rememberChosen()
	remembering := view{name: chosenName + ", averages", inputs: slices.Concat(first, averages), learned: s.present.learned}
	add(averages, remembering)
	remembering.name, remembering.warp = remembering.name+", unskewed", true
	add(averages, remembering)
	add(found.delayed, view{name: delayedName, inputs: found.delayed})
	add(found.steps, view{name: steppedName, inputs: slices.Concat(s.likeliest().inputs, found.steps), learned: steps})
	turned := view{name: turnedName, inputs: found.turns}
	if !s.bank.dependence.Inputs {
		turned.shape = smooth
	}
	add(found.turns, turned)
	fed := found.fed
	add(fed.names, view{name: fedName, inputs: slices.Concat(first, fed.names), learned: fed.flattery, left: fed.left, timeless: true})
	add(fed.names, view{name: fedName + ", alone", inputs: fed.names, shape: straight, learned: fed.flattery, left: fed.left, timeless: true, wary: true})
}
