package features

import (
	"cmp"
	"math"
	"slices"
)

// A Landmark is a row of the training log, by which that log is told from another run whose elapsed time starts again.
type Landmark struct {
	Place
	Inputs []int
	Values []float64 // of those inputs
}

// Compare orders places by their series, and then by their times.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Series, other.Series), cmp.Compare(p.Time, other.Time))
}

// A Run says what the landmarks have shown of a series' rows. Until they show anything, the rows count as the training log's.
type Run uint8

// The runs.
const (
	Untold Run = iota
	SameRun
	OtherRun
)

// tellRun compares the last row with the landmark that it is on, or has just passed.
func (r *Reader) tellRun() {
	s, landmarks := r.current, r.Plan.Landmarks
	i, on := slices.BinarySearchFunc(landmarks, r.raw.Place, Landmark.Compare)
	passed := s.Started && i > 0 && landmarks[i-1].Series == r.raw.Series && landmarks[i-1].Time > s.Time
	switch tied := s.Started && s.Time == r.raw.Time; {
	case on && !tied:
		s.Run = cmp.Or(landmarks[i].runOf(r.raw.Inputs), s.Run)
	case passed && s.Run == Untold:
		s.Run = OtherRun
	}
	if s.Run == OtherRun {
		r.Foreign++
	}
}

// runOf takes a row for the landmark's own if half of their values agree, so that one input may be changed or rounded.
func (l *Landmark) runOf(inputs []float64) Run {
	const rounding = 1e-6 // that of float32, and a little more
	var same, other int
	for k, j := range l.Inputs {
		if gap := math.Abs(inputs[j] - l.Values[k]); gap <= rounding*math.Abs(l.Values[k]) {
			same++
		} else if !math.IsNaN(gap) {
			other++
		}
	}
	switch {
	case same+other == 0:
		return Untold
	case same >= other:
		return SameRun
	}
	return OtherRun
}

// place returns the last row's among the labels. Another run has none.
func (r *Reader) place() Place {
	if r.current.Run == OtherRun {
		return Place{r.raw.Time + Unplaced, r.raw.Series}
	}
	return r.raw.Place
}

// fits reports whether a landmark, read from a file, belongs to a plan.
func (l *Landmark) fits(p *Plan) bool {
	return len(l.Values) == len(l.Inputs) && !slices.ContainsFunc(l.Inputs, func(j int) bool { return j < 0 || j >= len(p.Inputs) })
}
