package estimate

import (
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/table"
)

// A term is one target's value on one row.
type term struct {
	value, spread   float64 // the latter standardised
	label           float64 // as the cell has it, or NaN
	instead         float64 // what the estimate would add in place of a label that looks like a slip
	qualifier       table.Qualifier
	labelled, exact bool // a lab value covers the row, and leaves it no error
}

// A pending row waits until later ones show how long it stands for, and what its composite sample held.
type pending struct {
	stamp
	time   float64 // in steps
	gap    int     // how many of its series' gaps came before it
	factor float64 // NaN if it does not count
	terms  []term
}

// seriesTotals are the periods of one series.
type seriesTotals struct {
	*totaller
	name    string
	rows    int64
	periods []Period
	absent  float64 // the steps between its rows that none stands for

	queue   []pending
	opened  []int64   // for each target, the first row of a composite that has not closed, or −1
	gaps    []float64 // the latest between rows, in steps; none is 0
	dropped int       // gaps before those
	steps   float64   // what the last row stood for

	current period
	sums    []runningSum // nil before the first row
}

type runningSum struct {
	errors        *errorSum // nil without intervals
	sum           float64
	least, most   float64 // that the target's bounds allow
	lower, higher float64 // what estimates would add in place of slips
}

func newSeriesTotals(t *totaller, name string) *seriesTotals {
	return &seriesTotals{totaller: t, name: name, steps: 1, opened: slices.Repeat([]int64{-1}, len(t.targets))}
}

func (s *seriesTotals) push(row pending) {
	if s.paced && len(s.queue) > 0 {
		s.noteGap(float64(row.instant-s.queue[len(s.queue)-1].instant) / s.Model.Plan.Step)
	}
	row.gap = s.dropped + len(s.gaps)
	s.queue = append(s.queue, row)
	s.rows++
	for k, e := range row.terms {
		if e.qualifier&table.Opens != 0 {
			s.opened[k] = row.row
		}
		if e.qualifier&table.Closes != 0 && s.opened[k] >= 0 {
			s.settle(k, s.queue[s.opened[k]-s.queue[0].row:])
			s.opened[k] = -1
		}
	}
	for len(s.queue) > 1 && s.isReady(&s.queue[0]) {
		s.release()
	}
}

func (s *seriesTotals) noteGap(gap float64) {
	if gap > 0 {
		s.gaps = append(s.gaps, gap)
	} else {
		s.tied++
	}
}

func (s *seriesTotals) isReady(row *pending) bool {
	return !slices.Contains(s.opened, row.row) && (!s.paced || s.dropped+len(s.gaps) >= row.gap+paceRows)
}

// settle moves the estimates of a composite's rows so that they have its mean. That leaves no error
// in a period that holds them all, unless they are weighted by a column.
func (s *seriesTotals) settle(target int, span []pending) {
	first, last := span[0], span[len(span)-1]
	shift := last.terms[target].label
	if math.IsNaN(shift) {
		return
	}
	for _, row := range span {
		shift -= row.terms[target].value / float64(len(span))
	}
	isBound := last.terms[target].qualifier&(table.Below|table.Above) != 0
	exact := !isBound && s.times < 0 && s.per.of(first.stamp, s.calendar) == s.per.of(last.stamp, s.calendar)
	for _, row := range span {
		e := &row.terms[target]
		e.labelled, e.exact = true, exact
		if !isBound {
			e.value += shift
		}
	}
}

func (s *seriesTotals) finish() {
	for len(s.queue) > 0 {
		s.release()
	}
	s.close()
}

// release takes the first row of the queue into its period. In an irregular log it may reach into later ones.
func (s *seriesTotals) release() {
	row := &s.queue[0]
	s.queue = s.queue[1:]
	s.measure(row)
	at, left := row.stamp, s.steps
	for first := true; first || left > 0 && s.listed <= mostPeriods; first = false {
		s.enter(at)
		steps, next := left, s.current.end-at.offset
		if !s.steady && s.per.isTimed() && len(s.queue) > 0 && next < s.queue[0].instant {
			steps = min(left, float64(next-at.instant)/s.Model.Plan.Step)
		}
		s.add(row, at, steps, first)
		left -= steps
		at.instant = next
	}
}

// measure finds the steps that a row stands for. The last row stands for as many as the one before.
func (s *seriesTotals) measure(row *pending) {
	own := row.gap - s.dropped
	if own >= len(s.gaps) {
		return
	}
	old := max(0, own-paceRows+1)
	s.gaps, s.dropped, own = s.gaps[old:], s.dropped+old, own-old
	s.steps = standsFor(s.gaps[:min(len(s.gaps), own+paceRows)], own, s.steady)
	if s.queue[0].gap > row.gap {
		s.absent += s.gaps[own] - s.steps
	}
}

// enter makes the period of a moment the current one.
func (s *seriesTotals) enter(at stamp) {
	now := s.per.of(at, s.calendar)
	if s.sums != nil && now == s.current {
		return
	}
	s.close()
	for k := len(s.sums); k < len(s.targets); k++ {
		s.sums = append(s.sums, runningSum{errors: s.persistence[k].newSum()})
	}
	s.current = now
	s.listed++
	p := Period{Group: s.name, First: at.row + 1, Targets: make([]Total, len(s.targets))}
	if s.per.isTimed() {
		at.instant = now.start - at.offset
	}
	p.Start = s.timeOf(at)
	s.periods = append(s.periods, p)
}

func (s *seriesTotals) timeOf(at stamp) time.Time {
	if !s.hasTime {
		return time.Time{}
	}
	return at.inZone()
}

// add takes so many steps of a row, from a moment on, into the current period. Only the row's first part counts as a row.
func (s *seriesTotals) add(row *pending, at stamp, steps float64, first bool) {
	p := &s.periods[len(s.periods)-1]
	p.Last = row.row + 1
	if s.per.isTimed() {
		at.instant = s.current.end - at.offset
	} else if s.paced {
		at.instant += int64(math.Round(steps * s.Model.Plan.Step))
	}
	p.End = s.timeOf(at)
	if math.IsNaN(row.factor) {
		p.Absent += steps
		return
	}
	p.Steps += steps
	for k, e := range row.terms {
		s.sums[k].add(e, row.time, steps*row.factor, s.targets[k].Floor, s.targets[k].Ceiling)
		p.Targets[k].Labelled += count(first && e.labelled)
	}
	p.Rows += count(first)
	p.Labelled += count(first && slices.ContainsFunc(row.terms, func(e term) bool { return e.labelled }))
}

func count(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (r *runningSum) add(e term, time, weight, floor, ceiling float64) {
	r.sum += weight * e.value
	switch {
	case r.errors == nil:
	case e.exact:
		r.errors.label(time)
		floor, ceiling = e.value, e.value
	default:
		r.errors.add(time, weight*e.spread)
	}
	r.lower += min(0, weight*e.instead)
	r.higher += max(0, weight*e.instead)
	r.least += min(weight*floor, weight*ceiling)
	r.most += max(weight*floor, weight*ceiling)
}

// close finishes the current period, if there is one.
func (s *seriesTotals) close() {
	if s.sums == nil {
		return
	}
	p := &s.periods[len(s.periods)-1]
	if s.paced {
		const rounding = 1e6 // to a millionth of a step
		p.Absent = max(0, math.Round(rounding*(float64(p.End.Sub(p.Start))/s.Model.Plan.Step-p.Steps))/rounding)
	}
	for k := range s.sums {
		r, total := &s.sums[k], &p.Targets[k]
		total.Sum, total.SumLow, total.SumHigh = r.sum, math.NaN(), math.NaN()
		if r.errors != nil {
			reach := s.reach * s.targets[k].Scale * r.errors.close()
			total.SumLow = min(r.sum, max(r.sum-reach, r.least)) + r.lower
			total.SumHigh = max(r.sum, min(r.sum+reach, r.most)) + r.higher
		}
		if p.Steps == 0 { // nothing is known, which is no sum of 0
			total.Sum, total.SumLow, total.SumHigh = math.NaN(), math.NaN(), math.NaN()
		}
		total.Mean, total.MeanLow, total.MeanHigh = total.Sum/p.Steps, total.SumLow/p.Steps, total.SumHigh/p.Steps
		*r = runningSum{errors: r.errors}
	}
}
