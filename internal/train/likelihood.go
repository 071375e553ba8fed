package train

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/internal/validate"
)

// byLikelihood is the default method: for each target, a member for each view of the inputs.
type byLikelihood struct{}

// Propose reads the log once and, where its rows or labels call for more features, once more for those.
func (byLikelihood) Propose(t Task) (*Proposal, error) {
	bank, err := views.NewBank(t.Team, t.Survey)
	if err != nil {
		return nil, err
	}
	bank.Device = t.Device()
	bank.OnCentres = t.Solver == solve.Nystrom
	designs, err := t.source().Designs(bank.Width())
	if err != nil {
		return nil, err
	}
	if err := t.checkMemory(bank, designs); err != nil {
		return nil, err
	}
	var histories []*views.Histories // for each target
	recording := slices.Clone(designs)
	for i, design := range designs {
		h := bank.Histories(int(design.Labels / design.LabelStride))
		recording[i].Visit = h.Record
		histories = append(histories, linalg.Filled(len(design.Targets), h)...)
	}
	reading, firsts, err := t.readApart(bank.Plan, recording)
	if err != nil {
		return nil, err
	}
	studies, team := make([]*views.Study, len(firsts)), t.Stage("tuning")
	if err := bank.Derive(team, reading.Plan.Names(), firsts[0].Store.Set().X, firsts[0].Blanks); err != nil {
		return nil, err
	}
	for i, first := range firsts {
		own := bank.For(t.Survey.Target(first.Targets[0].Name))
		studies[i], err = own.Begin(team.Part(i, len(firsts)), first.Store.Set(), reading.Plan.Names(), histories[i].Without(first.Slips))
		if err != nil {
			return nil, err
		}
	}
	if bank.Plan.Width() > reading.Plan.Width() {
		if reading, firsts, err = t.readApart(bank.Plan, designs); err != nil {
			return nil, err
		}
	}
	candidates, team := make([]Candidate, len(firsts)), t.Stage("refining")
	for i, first := range firsts {
		if candidates[i], err = t.finishStudy(team.Part(i, len(firsts)), studies[i], t.candidate(first), reading.Plan.Names()); err != nil {
			return nil, err
		}
	}
	return &Proposal{Reading: reading, Candidates: candidates}, nil
}

// readApart reads the log, and admits each target's labels by themselves.
func (t Task) readApart(plan *features.Plan, designs []labels.Design) (reading *labels.Reading, firsts []*labels.First, err error) {
	if reading, err = t.source().Read(plan, designs); err != nil {
		return nil, nil, err
	}
	for _, sample := range reading.Samples {
		for k := range sample.Targets {
			firsts = append(firsts, sample.Admit(k, k+1))
		}
	}
	return reading, firsts, nil
}

func (t Task) finishStudy(team parallel.Team, study *views.Study, c Candidate, names []string) (Candidate, error) {
	first := c.First
	c.study = study
	c.Dependence = study.Dependence
	c.Lags = study.Lags()
	if err := study.TuneLearned(team, first.Store.Set()); err != nil {
		return c, err
	}
	if first.Unknown.Any() {
		first = first.Discounted(study.Costs(names))
	}
	store, err := screened(team, study, first.Store, names)
	if err != nil {
		return c, err
	}
	c.First = first.In(store)
	set := store.Set()
	if len(set.Doubted) > 0 || first.Unknown.Any() {
		if err := study.Retune(team, set); err != nil {
			return c, err
		}
	}
	if trial := study.Trial(set); trial != nil {
		c.Members = study.Members()
		weighed, err := t.weighOn(trial, c, names)
		if err != nil {
			return c, err
		}
		study.Shortlist(weighed, set)
	}
	if err := study.Refine(team, set); err != nil {
		return c, err
	}
	c.Members = study.Members()
	c.Freedom, err = study.Freedom(team, store.Set())
	return c, err
}

// boundRounds is how often the tuning and the values of bounds take turns.
const boundRounds = 2

// screened returns the store with its slips doubted and its bounds settled.
func screened(team parallel.Team, study *views.Study, store labels.Store, names []string) (labels.Store, error) {
	if store.Set().Bounds == nil {
		return doubt(team, store, study.Likeliest(), names)
	}
	for round := 0; ; round++ {
		members := study.Members()
		judge, err := judgeOfBounds(team, store.Set(), members, names)
		if err != nil {
			return nil, err
		}
		if store, err = doubt(team, store, members[judge], names); err != nil || round == boundRounds {
			return store, err
		}
		if err := study.TuneAgain(team, store.Set()); err != nil {
			return nil, err
		}
	}
}

// weighOn returns a candidate's members with the weights that they get on some of its labels.
func (t Task) weighOn(trial *labels.Set, c Candidate, names []string) ([]model.Member, error) {
	s := setting{Options: t.Solving("refining", solve.Exact, t.Seed), names: names, plan: validate.NewPlan(t.layout(c, trial))}
	s.Rough = true
	fit, err := s.solve(t.ensemble(c, labels.Holding(trial)))
	if err != nil {
		return nil, err
	}
	return fit.weighed(nil).Members, nil
}
