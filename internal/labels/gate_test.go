package labels

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/oracle"
)

var nan = math.NaN()

// quantiles returns a sample of a distribution that owes nothing to chance.
func quantiles(n int, quantile func(p float64) float64) (values []float64) {
	for i := range n {
		values = append(values, quantile((float64(i)+0.5)/float64(n)))
	}
	return values
}

func normal(n int) []float64 { return quantiles(n, distuv.UnitNormal.Quantile) }

func TestEachVerdictAndItsCount(t *testing.T) {
	for name, test := range map[string]struct {
		value, weight float64
		flags         features.Flags
		verdict       Verdict
		tally         Tally
	}{
		"a label":           {14, 3, 0, Admitted, Tally{Totals: Totals{Labels: 1, LabelWeight: 3}}},
		"with a new input":  {14, 3, features.Outside, Admitted, Tally{Totals: Totals{Labels: 1, LabelWeight: 3}}},
		"a blank":           {nan, 3, 0, Blank, Tally{Totals: Totals{BlankWeight: 3}, Unlabelled: 1, blanks: 1}},
		"a stale blank":     {nan, 3, features.Stale, Stale, Tally{Unlabelled: 1}},
		"an excluded label": {14, 3, features.Excluded, Excluded, Tally{}},
		"without weight":    {14, 0, 0, Weightless, Tally{Unused: Unused{Weightless: 1}}},
		"a stale label":     {14, 3, features.Stale, Stale, Tally{Unused: Unused{Stale: 1}}},
		"a wild label":      {17, 3, 0, Wild, Tally{Unused: Unused{Wild: 1}}},
	} {
		gate := NewGate([]Target{{Centre: 10, Scale: 2}}, Range{-3, 3})
		verdict, err := gate.Judge(Offer{Values: []float64{test.value}, Weight: test.weight, Flags: test.flags})
		if err != nil || verdict != test.verdict || gate.Tally != test.tally || verdict == Admitted && gate.Standard[0] != 2 {
			t.Errorf("%s: verdict %d on %v, with %+v: %v", name, verdict, gate.Standard, gate.Tally, err)
		}
	}
	shared := NewGate([]Target{{Scale: 1}, {Scale: 1}}, Unlimited)
	if _, err := shared.Judge(Offer{Values: []float64{1, nan}, Weight: 1}); !errors.Is(err, ErrUnshared) {
		t.Errorf("a label for one of two targets gave %v", err)
	}
}

func TestWhichFirstLabelsAreWild(t *testing.T) {
	for name, test := range map[string]struct {
		others, far []float64
		wild        bool
	}{
		"a slip":          {normal(300), []float64{100}, true},
		"a low slip":      {normal(300), []float64{-100}, true},
		"a repeated code": {normal(300), []float64{999, 999, 999}, true},
		"unrelated slips": {normal(300), []float64{100, 2000, 50_000}, true},
		"an event":        {normal(300), []float64{100, 120, 140}, false},
		"a low event":     {normal(300), []float64{-100, -120, -140}, false},
		"a heavy tail":    {normal(300), []float64{20, 100, 500}, false},
		"among few":       {normal(10), []float64{100}, false},
		"among zeros":     {make([]float64, 300), []float64{100}, false},
	} {
		rapid.Check(t, func(t *rapid.T) {
			unit, origin := rapid.Float64Range(1e-3, 1e3).Draw(t, "unit"), rapid.Float64Range(-1e3, 1e3).Draw(t, "origin")
			y := slices.Concat(test.far, test.others)
			for i := range y {
				y[i] = origin + unit*y[i]
			}
			plausible := plausibleAmong(y)
			for i, v := range y {
				if wild := test.wild && i < len(test.far); plausible.Holds(v) == wild {
					t.Fatalf("%s: label %d is %g, and the range %v", name, i, v, plausible)
				}
			}
		})
	}
}

func TestALaterLabelMayLieTwentyRangesAway(t *testing.T) {
	set := setOf(rowsFrom(0, 30, func(i int) float64 { return float64(i % 3) }))
	if got := (Policy{Screens: true}).Plausible(set); got != (Range{-40, 42}) {
		t.Errorf("the range is %v", got)
	}
	if got := (Policy{}).Plausible(set); !got.Holds(1e50) || got.Holds(1e200) {
		t.Errorf("without screening, the range is %v", got)
	}
}

func TestBoundsAreWhereLabelsPileUp(t *testing.T) {
	exponential := quantiles(200, distuv.Exponential{Rate: 1}.Quantile)
	mirrored := quantiles(200, math.Log)
	saturated := quantiles(200, func(p float64) float64 { return min(max(p, 0.05), 0.95) })
	for name, test := range map[string]struct {
		y    []float64
		want Range
	}{
		"normal":      {normal(200), Unlimited},
		"uniform":     {quantiles(200, func(p float64) float64 { return p }), Unlimited},
		"exponential": {exponential, Range{exponential[0], Unlimited.High}},
		"mirrored":    {mirrored, Range{Unlimited.Low, mirrored[199]}},
		"saturated":   {saturated, Range{0.05, 0.95}},
	} {
		if got := piles(test.y); got != test.want {
			t.Errorf("%s: %v, want %v", name, got, test.want)
		}
	}
}

func TestOnlyPiledBoundsMove(t *testing.T) {
	target := Target{Centre: 10, Scale: 2, Floor: 8, Ceiling: 12}
	if got := target.Holding(-3); got.Value(-9) != 8 || got.Held(9) != 1 {
		t.Errorf("a user's bounds became %+v", got)
	}
	target.Piled = true
	if got := target.Holding(-3); got.Value(-9) != 4 || got.Value(9) != 12 {
		t.Errorf("piled bounds became %+v", got)
	}
}

func TestPredictionsCountHalfBeyondTheKnees(t *testing.T) {
	if got := knees(normal(200)); got != [2]float64{} {
		t.Errorf("normal labels have the knees %v", got)
	}
	z := append(normal(200), -9, -8, -3, 4, 10, 11)
	target := Target{Knees: knees(z)}
	var got []float64
	for _, predicted := range []float64{-7, -3, 1, 4, 10} {
		got = append(got, target.Tempered(predicted))
	}
	oracle.Close(t, "tempered", got, []float64{-5, -3, 1, 4, 7}, 0)
}

func TestATargetIsStandardisedByItsWeightedMoments(t *testing.T) {
	for _, unit := range []float64{1, 1e-200, 1e200} {
		target := newTarget("y", []float64{unit, 5 * unit}, nil, []float64{3, 1}, Scaling{}, Policy{})
		oracle.Close(t, "moments", []float64{target.Centre / unit, target.Scale / unit}, []float64{2, math.Sqrt(3)}, 1e-12)
	}
}
