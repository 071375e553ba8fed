package labels

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/kernel"
)

var names = (&features.Plan{Features: []features.Feature{{Name: "x"}}}).Names()

func inputAt(i int) float64  { return math.Sin(float64(i)) }
func weightAt(i int) float64 { return float64(1 + i%3) }
func honest(i int) float64   { return 2*inputAt(i) + math.Cos(float64(7*i))/10 }

// rowsFrom returns the rows of the steps lo to hi−1.
func rowsFrom(lo, hi int, label func(i int) float64) (c Chunk) {
	for i := lo; i < hi; i++ {
		c.Append([]float64{float64(i), 0, 0, inputAt(i)}, []float64{label(i)}, weightAt(i))
	}
	return c
}

func setOf(c Chunk) *Set { return c.set(linalg.Count(c.len())) }

// A line is ridge through the origin, whose one centre has x = 1. Its coefficient is then its slope.
type line struct{ targets int }

const penalty = 0.5

func (l line) System(set *Set, _ Totals) solve.System {
	y := set.Y
	if set.Len() == 0 {
		y = linalg.NewRows[float64](l.targets, 0)
	}
	centre := linalg.Stack([]float64{0, 0, 0, 1})
	return solve.System{Kernel: kernel.Linear().On("x"), Names: names, X: set.X, Y: y, Weights: set.Weights, Noise: penalty, Centres: centre}
}

func (line) Sides(y rows, _ []uint64) rows { return y }

func problem(t *testing.T, targets int) Problem {
	options := solve.Options{Team: parallel.NewTeam(t.Context(), 1), Solver: solve.Nystrom, Memory: 1 << 30, Available: func() float64 { return 1 << 30 }}
	return Problem{Options: options, Policy: Policy{Screens: true}, Targets: targets, Equations: []Equation{line{targets}}}
}

// wantSlope compares a store's solution with Σwxy/(Σwx² + penalty) over the first rows, but for one.
func wantSlope(t *testing.T, store Store, count int, label func(i int) float64, leftOut int) {
	t.Helper()
	var fit, size float64
	for i := range count {
		if i != leftOut {
			fit += weightAt(i) * inputAt(i) * label(i)
			size += weightAt(i) * inputAt(i) * inputAt(i)
		}
	}
	solution := oracle.Must(store.Solve(problem(t, 1))).Solutions[0]
	var slope float64
	for i, c := range solution.Coefficients.Row(0) {
		slope += c * solution.Centres.Row(i)[features.Column(0)]
	}
	oracle.Close(t, "slope", []float64{slope}, []float64{fit / (size + penalty)}, 1e-6)
}

func added(t *testing.T, store Store, c Chunk) Store {
	t.Helper()
	intake := oracle.Must(store.Open(problem(t, c.Y.Length)))
	if err := intake.Add(c); err != nil {
		t.Fatal(err)
	}
	return oracle.Must(intake.Close(setOf(c).Totals(), 1))
}

const none = -1

// slipAt returns the honest labels but for one, and that one.
func slipAt(row int) (func(i int) float64, Slip) {
	const value = 500
	return func(i int) float64 {
		if i == row {
			return value
		}
		return honest(i)
	}, Slip{features.Place{Time: float64(row)}, value}
}

func TestEveryStore(t *testing.T) {
	stores := map[string]func(Chunk) Store{
		"held":        func(c Chunk) Store { return Holding(setOf(c)) },
		"sums":        func(c Chunk) Store { return oracle.Must(Summed(setOf(c), setOf(c).Totals(), problem(t, c.Y.Length))) },
		"orthonormal": func(c Chunk) Store { return added(t, EmptySums(1), c) },
	}
	slipped, slip := slipAt(20)
	for name, storeOf := range stores {
		t.Run(name+" takes more rows, and stays as it was", func(t *testing.T) {
			first := storeOf(rowsFrom(0, 30, honest))
			both := added(t, first, rowsFrom(30, 90, honest))
			wantSlope(t, both, 90, honest, none)
			wantSlope(t, first, 30, honest, none)
			if got := both.Totals(); got != (Totals{Labels: 90, LabelWeight: 180}) || both.Set().Len() != 90 {
				t.Errorf("the totals are %+v, of %d rows", got, both.Set().Len())
			}
		})
		t.Run(name+" doubts a label, and takes that back", func(t *testing.T) {
			doubting := storeOf(rowsFrom(0, 90, slipped)).Doubting([]Slip{slip})
			wantSlope(t, doubting, 90, slipped, 20)
			wantSlope(t, doubting.Doubting([]Slip{slip}), 90, slipped, 20)
			wantSlope(t, doubting.Doubting(nil), 90, slipped, none)
			wantSlope(t, added(t, doubting, rowsFrom(90, 99, slipped)), 99, slipped, none)
			oracle.Close(t, "the suspects' weights", doubting.Suspects().Weights, rowsFrom(0, 90, slipped).Weights, 0)
		})
		t.Run(name+" keeps one of two targets", func(t *testing.T) {
			c := rowsFrom(0, 30, honest)
			c.Y = linalg.Stack(c.Y.Data, rowsFrom(0, 30, slipped).Y.Data).Transposed()
			wantSlope(t, storeOf(c).Keeping(Selection{Targets: []int{1}}), 30, slipped, none)
		})
	}
}

// thinnedRows is more than a sample keeps.
const thinnedRows = mostSampled + 5000

func sumsOf(t *testing.T, label func(i int) float64, cuts ...int) *Sums {
	sum := added(t, EmptySums(1), rowsFrom(cuts[0], cuts[1], label)).(*Sums)
	if len(cuts) == 2 {
		return sum
	}
	return oracle.Must(sumsOf(t, label, cuts[1:]...).Plus(sum, unmoved, Policy{Screens: true}))
}

func TestThinningDoesNotDependOnTheCut(t *testing.T) {
	whole := sumsOf(t, honest, 0, thinnedRows)
	times := whole.Sample.X.Column(0)
	if len(times) > mostSampled || times[len(times)-recentLabels] != thinnedRows-recentLabels {
		t.Fatalf("%d labels are kept, of which the last start at %g", len(times), times[len(times)-recentLabels])
	}
	for _, cuts := range [][]int{{0, 3, thinnedRows}, {0, 30_001, thinnedRows - 100, thinnedRows}} {
		sum := sumsOf(t, honest, cuts...)
		if !reflect.DeepEqual(sum.Sample, whole.Sample) || !reflect.DeepEqual(sum.Extremes, whole.Extremes) || sum.Summed != whole.Summed {
			t.Errorf("cut at %v, other labels are kept", cuts)
		}
		wantSlope(t, sum, thinnedRows, honest, none)
	}
}

func TestASlipThatTheSampleLacksCanBeDoubted(t *testing.T) {
	row := 1
	for zerosOf(float64(row)) > 0 {
		row++
	}
	slipped, slip := slipAt(row)
	sums := added(t, sumsOf(t, slipped, 0, thinnedRows), rowsFrom(thinnedRows, thinnedRows+10, slipped))
	if slices.Contains(sums.Set().Y.Row(0), slip.Value) || !slices.Contains(sums.Suspects().Y.Row(0), slip.Value) {
		t.Fatal("the slip is in the sample, or is no suspect")
	}
	doubting := sums.Doubting([]Slip{slip})
	wantSlope(t, doubting, thinnedRows+10, slipped, row)
	wantSlope(t, doubting.Doubting(nil), thinnedRows+10, slipped, none)
}

func TestExtremesAreTheEndsOfTheSortedLabels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, stride := rapid.IntRange(1, 1000).Draw(t, "count"), rapid.IntRange(1, 500).Draw(t, "stride")
		c := rowsFrom(0, count, func(i int) float64 { return float64(i*stride%401 - 100) })
		kept := newExtremes(Policy{Screens: true})
		kept.offerAll(c)
		want := slices.Sorted(slices.Values(c.Y.Data))
		if count > 2*mostExtremes {
			want = slices.Delete(want, mostExtremes, count-mostExtremes)
		}
		if got := slices.Sorted(slices.Values(kept.set().Y.Row(0))); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAThinnedSetKeepsTheBalanceOfItsWeights(t *testing.T) {
	set := setOf(rowsFrom(0, 1000, func(i int) float64 {
		if i%10 == 0 {
			return 1
		}
		return nan
	}))
	set.Weights = linalg.Filled(1000, 1.0)
	got := set.Thinned(100).Totals()
	oracle.Close(t, "totals", []float64{got.LabelWeight, got.BlankWeight}, []float64{50, 450}, 1e-12)
}

func TestALateLabelReplacesOrJoins(t *testing.T) {
	held := Holding(setOf(rowsFrom(1, 4, func(i int) float64 { return []float64{0, 1, 2, nan}[i] })))
	otherInputs := rowsFrom(2, 3, func(int) float64 { return 9 })
	otherInputs.X.Row(0)[features.Column(0)]++
	for name, test := range map[string]struct {
		late Chunk
		tied bool
		want string
	}{
		"new, same, changed and first": {rowsFrom(0, 4, func(i int) float64 { return float64(i * i) }), false, "[0 1 4 9], 2 added, 1 changed"},
		"known by its time":            {otherInputs, false, "[1 9 NaN], 0 added, 1 changed"},
		"another row of that time":     {otherInputs, true, "[1 2 9 NaN], 1 added, 0 changed"},
	} {
		store, joined, changed := held.Relabelled(test.late, test.tied)
		if got := fmt.Sprintf("%v, %d added, %d changed", store.Set().Y.Row(0), joined, changed); got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}
