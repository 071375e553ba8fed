package ensemble

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// Plausible returns the standardised values beyond which auto takes a new label for a slip.
func (e *Ensemble) Plausible() (low, high float64) {
	if e.Method != Auto || e.X.Count < 20 {
		return math.Inf(-1), math.Inf(1)
	}
	low, high = slices.Min(e.Y.Row(0)), slices.Max(e.Y.Row(0))
	if low == high {
		return math.Inf(-1), math.Inf(1)
	}
	return low - 20*(high-low), high + 20*(high-low)
}

// An Intake collects rows for an ensemble. If that is sampled, it keeps only some labels.
type Intake struct {
	e *Ensemble
	Chunk
}

// Intake starts from the ensemble's rows, or from none.
func (e *Ensemble) Intake(keep bool) *Intake {
	if !keep || e.X.Count == 0 {
		return &Intake{e: e}
	}
	return &Intake{e, Chunk{e.X.Pick(linalg.Count(e.X.Count)), e.Y.Transposed(), slices.Clone(e.Weights)}}
}

// Add copies rows.
func (in *Intake) Add(c Chunk) {
	for i := range c.X.Count {
		if !in.e.Sampled || !math.IsNaN(c.Y.Row(i)[0]) {
			in.X.Append(c.X.Row(i))
			in.Y.Append(c.Y.Row(i))
			in.Weights = append(in.Weights, c.Weights[i])
		}
	}
	if in.e.Sampled && in.X.Count > 2*in.most() {
		in.arrange()
	}
}

// most is how many labels a sampled ensemble keeps.
func (in *Intake) most() int {
	return max(2*features.RecentLabels, min(1<<16, (1<<22)/max(1, in.X.Length)))
}

// arrange sorts the rows by time. A sampled ensemble then keeps its last labels, and those whose
// time has a hash that ends in Thinning zeros, for the least Thinning that leaves few enough. So
// the outcome does not depend on how the rows were cut into parts.
func (in *Intake) arrange() {
	time := func(i int) float64 { return in.X.Row(i)[drift.TimeColumn] }
	order := linalg.Count(in.X.Count)
	slices.SortStableFunc(order, func(a, b int) int {
		if !in.e.Sampled || time(a) != time(b) {
			return cmp.Compare(time(a), time(b))
		}
		return cmp.Compare(in.X.Row(a)[drift.GroupColumn], in.X.Row(b)[drift.GroupColumn])
	})
	if in.widen(); in.e.Sampled {
		level := func(i int) int {
			hash := (math.Float64bits(math.Floor(time(i)/4)) ^ 0x5851f42d4c957f2d) * 0x9e3779b97f4a7c15
			return bits.LeadingZeros64((hash ^ hash>>29) * 0xbf58476d1ce4e5b9)
		}
		var atLeast [66]int
		for _, i := range order {
			for l := range level(i) + 1 {
				atLeast[l]++
			}
		}
		for in.e.Thinning = min(max(in.e.Thinning, 0), 65); atLeast[in.e.Thinning] > in.most(); {
			in.e.Thinning++
		}
		recent := max(0, len(order)-features.RecentLabels)
		order = append(slices.DeleteFunc(slices.Clone(order[:recent]), func(i int) bool { return level(i) < in.e.Thinning }), order[recent:]...)
	}
	in.Chunk = Chunk{in.X.Pick(order), in.Y.Pick(order), linalg.Pick(in.Weights, order)}
}

// widen moves the bounds at which labels had piled up, so that they hold the new ones too.
func (in *Intake) widen() {
	for t := range in.e.Targets {
		target := &in.e.Targets[t]
		for i := 0; target.Piled && i < in.Y.Count; i++ {
			if z := in.Y.Row(i)[t]; math.Abs(target.Held(z)-z) > 1e-9 {
				y := target.Centre + target.Scale*z
				target.Floor, target.Ceiling = min(target.Floor, y), max(target.Ceiling, y)
			}
		}
	}
}

// Close makes the rows the ensemble's, which must then be trained again.
func (in *Intake) Close() {
	in.arrange()
	in.e.X, in.e.Y, in.e.Weights = in.X, in.Y.Transposed(), in.Weights
}

// Relabel gives rows that the log already had their labels. A row that the intake holds at the same
// time and in the same series takes the new label, and any other is added. If times repeat, the features
// must agree too. It counts the changes.
func (in *Intake) Relabel(c Chunk, repeats bool) (added, changed int) {
	type place struct{ time, series float64 }
	placeOf := func(row []float64) place { return place{row[drift.TimeColumn], row[drift.GroupColumn]} }
	held := map[place][]int{}
	for i := range in.X.Count {
		held[placeOf(in.X.Row(i))] = append(held[placeOf(in.X.Row(i))], i)
	}
	for i := range c.X.Count {
		at := placeOf(c.X.Row(i))
		// Among rows of one time, the one with the same features is meant.
		k := slices.IndexFunc(held[at], func(row int) bool {
			return floats.EqualApprox(in.X.Row(row)[features.Column(0):], c.X.Row(i)[features.Column(0):], 1e-3)
		})
		if k < 0 && len(held[at]) > 0 && !repeats {
			k = 0
		}
		if k < 0 {
			in.Add(Chunk{c.X.Slice(i, i+1), c.Y.Slice(i, i+1), c.Weights[i:]})
			added++
			continue
		}
		row := held[at][k]
		if held[at] = slices.Delete(held[at], k, k+1); slices.Equal(in.Y.Row(row), c.Y.Row(i)) {
			continue
		}
		if math.IsNaN(in.Y.Row(row)[0]) {
			added++
		} else {
			changed++
		}
		copy(in.Y.Row(row), c.Y.Row(i))
		in.Weights[row] = c.Weights[i]
	}
	return added, changed
}
