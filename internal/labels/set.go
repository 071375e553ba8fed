package labels

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// A Set is training rows in time order. It never changes.
type Set struct {
	X       rows
	Y       rows      // a row for each target, standardised; NaN on an unlabelled row
	Weights []float64 // about 1, and far less for a doubted label
	Doubted []Slip
	Bounds  []Bound // for each row of a single target, or nil if all its labels are values
}

// A Slip is a label that the others contradict.
type Slip struct {
	features.Place
	Value float64 // standardised
}

// DoubtedShare is what remains of such a label's weight. A power of two can be undone exactly.
const DoubtedShare = 0x1p-24

// Len is the number of rows.
func (s *Set) Len() int { return s.X.Count }

// Labelled lists the rows that have labels.
func (s *Set) Labelled() []int {
	return slices.DeleteFunc(linalg.Count(s.Len()), func(i int) bool { return !s.has(i) })
}

func (s *Set) has(i int) bool { return !math.IsNaN(s.Y.Row(0)[i]) }

// Places returns the labelled rows' times and series.
func (s *Set) Places() linalg.Rows[float64] {
	if s.Len() == 0 {
		return rows{}
	}
	return s.X.Columns(0, features.AgeColumn).Pick(s.Labelled())
}

// Totals sums over the rows.
func (s *Set) Totals() (t Totals) {
	for i, w := range s.Weights {
		if s.has(i) {
			t.Labels++
			t.LabelWeight += w
		} else {
			t.BlankWeight += w
		}
	}
	return t
}

// Pick returns some of the rows, which must ascend.
func (s *Set) Pick(which []int) *Set {
	if len(which) == s.Len() {
		return s
	}
	return &Set{X: s.X.Pick(which), Y: s.Y.PickColumns(which), Weights: linalg.Pick(s.Weights, which), Bounds: linalg.Pick(s.Bounds, which)}
}

// Thinned returns about so many rows, evenly spread. If rows without labels abound, half are labels,
// and the weights restore the balance.
func (s *Set) Thinned(count int) *Set {
	labelled := s.Labelled()
	blank := slices.DeleteFunc(linalg.Count(s.Len()), s.has)
	labels := linalg.Pick(labelled, linalg.Spread(len(labelled), max(count/2, count-len(blank))))
	blanks := linalg.Pick(blank, linalg.Spread(len(blank), count-len(labels)))
	part := *s.Pick(slices.Sorted(slices.Values(slices.Concat(labels, blanks))))
	part.Weights = slices.Clone(part.Weights)
	for i := range part.Weights {
		if !part.has(i) {
			part.Weights[i] *= float64(len(blank)) / float64(len(blanks)) * float64(len(labels)) / float64(len(labelled))
		}
	}
	return &part
}

// Slip returns a row's place and its label as that was given, which for a bound is its limit.
func (s *Set) Slip(i int) Slip {
	if s.IsBound(i) {
		return Slip{features.PlaceOf(s.X.Row(i)), s.Bounds[i].Limit}
	}
	return Slip{features.PlaceOf(s.X.Row(i)), s.Y.Row(0)[i]}
}

// find returns the rows that have those of the slips that are in the set.
func (s *Set) find(slips []Slip) (found []int) {
	wanted := map[Slip]int{}
	for _, slip := range slips {
		wanted[slip]++
	}
	for i := 0; i < s.Len() && len(found) < len(slips); i++ {
		if slip := s.Slip(i); wanted[slip] > 0 {
			wanted[slip]--
			found = append(found, i)
		}
	}
	return found
}

// doubting returns the set with these labels doubted, and every other at its full weight.
func (s *Set) doubting(slips []Slip) *Set {
	if len(slips)+len(s.Doubted) == 0 {
		return s
	}
	weights := slices.Clone(s.Weights)
	for _, i := range s.find(s.Doubted) {
		weights[i] /= DoubtedShare
	}
	for _, i := range s.find(slips) {
		weights[i] *= DoubtedShare
	}
	return &Set{s.X, s.Y, weights, slips, s.Bounds}
}

func (s *Set) keeping(k Selection) *Set {
	kept := *s
	if k.Targets != nil {
		kept.Y = s.Y.Pick(k.Targets)
	}
	if k.Columns != nil {
		kept.X = s.X.PickColumns(k.Columns)
	}
	return &kept
}

// chunk returns the labels as they were given: at their full weights, and bounds at their limits. Its X is the set's own.
func (s *Set) chunk() Chunk {
	c := Chunk{X: s.X, Y: s.Y.Transposed(), Weights: s.doubting(nil).Weights}
	if s.Bounds == nil {
		return c
	}
	c.Y.Data, c.Weights = slices.Clone(c.Y.Data), slices.Clone(c.Weights)
	for i, b := range s.Bounds {
		if b.Side != At {
			c.Y.Row(i)[0], c.Weights[i] = b.Limit, b.Weight
			c.SetSide(i, b.Side)
		}
	}
	return c
}

// A Chunk is training rows on their way into a store. Y has a row for each of them.
type Chunk struct {
	X, Y    rows
	Weights []float64
	Sides   []Side // for each row of a single target, or nil if all are At
}

// Append copies a row.
func (c *Chunk) Append(x, y []float64, weight float64) {
	c.X.Append(x)
	c.Y.Append(y)
	c.Weights = append(c.Weights, weight)
	if c.Sides != nil {
		c.Sides = append(c.Sides, At)
	}
}

// SetSide says where a row's true value lies.
func (c *Chunk) SetSide(i int, side Side) {
	if c.Sides == nil && side != At {
		c.Sides = make([]Side, c.len())
	}
	if c.Sides != nil {
		c.Sides[i] = side
	}
}

func (c *Chunk) side(i int) Side {
	if c.Sides == nil {
		return At
	}
	return c.Sides[i]
}

func (c *Chunk) appendAll(other Chunk) {
	for i, weight := range other.Weights {
		c.Append(other.X.Row(i), other.Y.Row(i), weight)
		c.SetSide(c.len()-1, other.side(i))
	}
}

func (c *Chunk) len() int                   { return len(c.Weights) }
func (c *Chunk) place(i int) features.Place { return features.PlaceOf(c.X.Row(i)) }
func (c *Chunk) has(i int) bool             { return !math.IsNaN(c.Y.Row(i)[0]) }

func (c *Chunk) pick(which []int) Chunk {
	return Chunk{c.X.Pick(which), c.Y.Pick(which), linalg.Pick(c.Weights, which), linalg.Pick(c.Sides, which)}
}

// sorted lists the rows in an order of their places, and otherwise as they came.
func (c *Chunk) sorted(compare func(a, b features.Place) int) []int {
	order := linalg.Count(c.len())
	slices.SortStableFunc(order, func(a, b int) int { return compare(c.place(a), c.place(b)) })
	return order
}

func byTime(a, b features.Place) int { return cmp.Compare(a.Time, b.Time) }

func byTimeAndSeries(a, b features.Place) int {
	return cmp.Or(byTime(a, b), cmp.Compare(a.Series, b.Series))
}

// set returns some of the rows as a [Set].
func (c *Chunk) set(which []int) *Set {
	picked := c.pick(which)
	set := &Set{X: picked.X, Y: picked.Y.Transposed(), Weights: picked.Weights}
	if picked.Sides != nil {
		set.Bounds = boundsOf(picked.Sides, set.Y.Row(0), set.Weights)
	}
	return set
}
