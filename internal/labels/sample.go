package labels

import (
	"fmt"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/note"
)

// Limits on the rows that are held in memory. Beyond them the rows are summed as they pass.
const (
	mostHeldRows, mostHeldCells = 1 << 19, 1 << 26
	// bytesPerCell allows for four copies of each row, in half of the memory.
	bytesPerCell = 64
	leastHeld    = 16
	// mostBlanks is how many unlabelled rows are kept to show where the gaps are, and as centres.
	mostBlanks = 4096
)

// A Source is the log of a first fit.
type Source struct {
	*job.Job
	Survey  *survey.Survey
	Policy  Policy
	Scaling Scaling
	Solver  string
	Centres int // that the user has asked for
}

func rowsThatFit(memory int64, width int) int64 {
	return max(leastHeld, memory/int64(bytesPerCell*width))
}

// NeedsAllRows reports a solver that cannot work on sums.
func NeedsAllRows(solver string) bool { return solver == solve.Exact || solver == solve.Iterative }

// MostHeld is the most rows of a width that a store holds, unless its solver needs all.
func MostHeld(memory int64, width int) int64 {
	return min(rowsThatFit(memory, width), mostHeldRows, mostHeldCells/int64(width))
}

// manyCentres is the number from which an iteration over rows in memory takes a small share of the time of their sums.
const manyCentres = 8192

// mostHeld is MostHeld, but as many rows as fit in memory if a GPU is to solve on many centres.
func (s Source) mostHeld(width int) int64 {
	if s.Centres >= manyCentres && s.Accelerated() {
		return rowsThatFit(s.Memory(), width)
	}
	return MostHeld(s.Memory(), width)
}

// A Design says which rows to hold for targets that are labelled on the same ones.
type Design struct {
	Targets []string
	Labels  int64 // that the log has
	// One row in so many is kept. The last labels are all kept.
	LabelStride, BlankStride int64
	Thinned                  bool // some rows that are to be trained on are not kept
	// Visit, if set, is called for each label of a single row that is kept, while the reader is on its row.
	Visit func(r *features.Reader, label int)
}

// Designs returns a design for each set of targets that share their rows, of about so many columns.
func (s Source) Designs(width int) ([]Design, error) {
	type pattern struct {
		hash  uint64
		count int64
	}
	var designs []Design
	known := map[pattern]int{}
	for _, t := range s.Survey.Targets {
		key := pattern{t.Pattern, t.Labelled}
		if i, shared := known[key]; shared {
			designs[i].Targets = append(designs[i].Targets, t.Name)
			continue
		}
		design, err := s.design(t, width)
		if err != nil {
			return nil, err
		}
		known[key] = len(designs)
		designs = append(designs, design)
	}
	return designs, nil
}

func (s Source) design(t survey.Target, width int) (Design, error) {
	blanks := s.Survey.Rows - s.Survey.Excluded - t.Labelled
	d := Design{Targets: []string{t.Name}, Labels: t.Labelled, LabelStride: 1, BlankStride: 1 + blanks/mostBlanks}
	needed, fits := t.Labelled, rowsThatFit(s.Memory(), width)
	if s.Policy.Blanks {
		needed += blanks
	}
	switch whole := NeedsAllRows(s.Solver); {
	case whole && needed > fits:
		what := fmt.Sprintf("the %s solver on %d rows", s.Solver, needed)
		return d, &solve.MemoryError{What: what, Need: solve.Needs(s.Solver, needed, width), Have: float64(s.Memory())}
	case !whole && needed > s.mostHeld(width):
		d.LabelStride = 1 + t.Labelled/min(fits, mostSampled)
		d.Thinned = true
	case s.Policy.Blanks:
		d.BlankStride = 1
	}
	return d, nil
}

// A Reading is the log under a plan.
type Reading struct {
	Plan    *features.Plan // with the ranges of the labelled rows
	Memory  *features.Memory
	Tail    *features.Tail
	Filled  []int64 // for each input, the rows where it was blank
	Samples []*Sample
}

// A Sample is the rows that a design has kept, with their labels and weights as the user gave them.
type Sample struct {
	Design
	source   Source
	plan     *features.Plan
	columns  *Columns
	gate     *Gate
	rows     Chunk
	unknown  Unknowns             // of those rows
	blanks   linalg.Rows[float64] // a sample of the unlabelled ones among them
	sides    map[int][]Side       // of those that have bounds
	visited  int
	spanned  int         // the rows, beyond one each, of the composites among them
	extremes []*extremes // of each target, among the labels that are not kept
}

// Read goes through the log, and takes a sample for each design.
func (s Source) Read(plan *features.Plan, designs []Design) (*Reading, error) {
	data := s.Survey.Data
	r := &Reading{Plan: plan.Clone(), Memory: new(features.Memory), Tail: features.NewTail(plan)}
	decoder, err := features.NewDecoder(r.Plan, r.Memory, data.Schema(), s.Survey.Roles.Exclude)
	if err != nil {
		return nil, err
	}
	for _, design := range designs {
		sample, err := s.newSample(r.Plan, design)
		if err != nil {
			return nil, err
		}
		r.Samples = append(r.Samples, sample)
	}
	x := make([]float64, plan.Width())
	err = s.Scan("reading", data, decoder.Each(func(row features.Row) error {
		r.Tail.Add(row.Raw)
		for _, sample := range r.Samples {
			if err := sample.take(decoder.Reader, row, x); err != nil {
				return err
			}
		}
		return nil
	}))
	if err != nil {
		return nil, err
	}
	for _, sample := range r.Samples {
		if tally := sample.gate.Tally; tally.Labels == 0 {
			return nil, note.Fail(note.BadData, "none of the labels of {target:quoted} can be used: {stale} have a stale input and {weightless} a weight of 0; check those columns, or name them in {@Ignore}",
				sample.Targets[0], tally.Stale, tally.Weightless)
		}
	}
	r.Tail.Trim()
	r.Filled = decoder.Filled
	return r, nil
}

func (s Source) newSample(plan *features.Plan, d Design) (*Sample, error) {
	columns, err := Bind(s.Survey.Data.Schema(), d.Targets, plan.Weight)
	if err != nil {
		return nil, err
	}
	// No scale or range is known until the labels have been seen.
	gate := NewGate(linalg.Filled(len(d.Targets), Target{Scale: 1}), Unlimited)
	gate.Lenient = s.Policy.Lenient
	labels := min(d.Labels, d.Labels/d.LabelStride+2*recentLabels)
	room := int(labels + (s.Survey.Rows-d.Labels)/d.BlankStride + 1)
	sample := &Sample{Design: d, source: s, plan: plan, columns: columns, gate: gate, sides: map[int][]Side{}}
	for range d.Targets {
		sample.extremes = append(sample.extremes, newExtremes(s.Policy))
	}
	sample.rows.X.Data = linalg.Allocate[float64](room * plan.Width())[:0]
	sample.rows.Y.Data = linalg.Allocate[float64](room * len(d.Targets))[:0]
	sample.rows.Weights = make([]float64, 0, room)
	return sample, nil
}

// take offers the row that the reader is on. x is room for its features.
func (s *Sample) take(r *features.Reader, row features.Row, x []float64) error {
	before := s.gate.Tally
	verdict, offer, err := s.columns.take(s.gate, s.source.Policy, r, row)
	if err != nil {
		return err
	}
	y, isMean := s.gate.Standard, s.columns.closed != nil
	if verdict == Admitted {
		r.Cover()
	}
	switch {
	case verdict == Blank && before.blanks%s.BlankStride == s.BlankStride/2:
		s.keep(r, x, offer)
	case verdict == Admitted && s.keepsLabel(before):
		s.keep(r, x, offer)
		if isMean {
			s.spanned += s.columns.closed.Rows - 1
		} else if s.Visit != nil {
			s.Visit(r, s.visited)
		}
		s.visited++
	case verdict == Admitted && s.source.Policy.Screens && r.Unknown() == nil && offer.Sides == nil: // whose weight will not change
		for t, extremes := range s.extremes {
			if extremes.wants(y[t]) {
				s.columns.features(r, x)
				extremes.offer(x, y[t:t+1], offer.Weight)
			}
		}
	}
	return nil
}

func (s *Sample) keep(r *features.Reader, x []float64, offer Offer) {
	s.unknown = append(s.unknown, slices.Clone(s.columns.features(r, x)))
	if offer.Sides != nil {
		s.sides[s.rows.len()] = slices.Clone(offer.Sides)
	}
	s.rows.Append(x, s.gate.Standard, offer.Weight)
}

// sidesOf returns the side of a target's label on each row, or nil if no label is a bound.
func (s *Sample) sidesOf(target int) []Side {
	if len(s.sides) == 0 {
		return nil
	}
	sides := make([]Side, s.rows.len())
	for i, row := range s.sides {
		sides[i] = row[target]
	}
	return sides
}

func (s *Sample) keepsLabel(before Tally) bool {
	recent := before.Labels+before.Stale+before.Weightless >= s.Labels-recentLabels
	return recent || before.Labels/runLength%s.LabelStride == 0
}
