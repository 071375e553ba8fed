package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
)

const labelCount = 100

func threeInputs() *features.Plan {
	plan := new(features.Plan)
	for j, name := range []string{"a", "b", "c"} {
		plan.Inputs = append(plan.Inputs, features.Input{Name: name})
		plan.Channels = append(plan.Channels, features.Channel{Name: name, Input: j})
		plan.Features = append(plan.Features, features.Feature{Name: name, Kind: features.Signal, A: j, B: -1})
	}
	return plan
}

// setOf labels rows of three normal inputs, given those and a normal noise.
func setOf(label func(a, b, noise float64) float64) *labels.Set {
	set := &labels.Set{Y: linalg.NewRows[float64](1, labelCount), Weights: linalg.Filled(labelCount, 1.0)}
	for i, v := range oracle.Normal(rand.New(rand.NewPCG(1, 1)), labelCount, 4) {
		set.X.Append([]float64{float64(i), 0, 0, v[0], v[1], v[2]})
		set.Y.Row(0)[i] = label(v[0], v[1], v[3])
	}
	return set
}

func noisyLine(a, _, noise float64) float64 { return a + noise/10 }

func lineMember() model.Member {
	return model.Member{Kernel: kernel.Linear().On("a", "b", "c"), Noise: 0.01, Gaps: 1, Later: 1}
}

func TestOnlyALoneContradictedLabelIsDoubted(t *testing.T) {
	for name, test := range map[string]struct {
		changes map[int]float64
		want    []float64
	}{
		"honest labels": {nil, nil},
		"a large miss":  {map[int]float64{30: 0.4}, nil},
		"a slip":        {map[int]float64{30: 3}, []float64{30}},
		"two slips":     {map[int]float64{30: 3, 99: -4}, []float64{30, 99}},
		"an event":      {map[int]float64{30: 3, 31: 3}, nil},
		"a heavy tail":  {map[int]float64{10: 2, 20: -2, 30: 2, 40: -2, 50: 2, 60: -2, 70: 3}, nil},
	} {
		set := setOf(noisyLine)
		for i, by := range test.changes {
			set.Y.Row(0)[i] += by
		}
		mistaken := labels.Holding(set).Doubting([]labels.Slip{set.Slip(5)})
		judged := oracle.Must(doubt(parallel.NewTeam(t.Context(), 1), mistaken, lineMember(), threeInputs().Names())).Set()
		var got []float64
		for i, weight := range judged.Weights {
			if weight != 1 {
				got = append(got, float64(i))
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the labels at %v are doubted, want %v", name, got, test.want)
		}
	}
}

func TestGiveawaysAreOneOrTwoInputs(t *testing.T) {
	for name, test := range map[string]struct {
		label func(a, b, noise float64) float64
		want  []int
	}{
		"a copy":       {func(_, b, noise float64) float64 { return 5 - 2*b + noise/100 }, []int{1}},
		"a difference": {func(a, b, noise float64) float64 { return a - b + noise/100 }, []int{0, 1}},
		"a good input": {func(a, _, noise float64) float64 { return a + noise/5 }, nil},
	} {
		if got := giveaways(setOf(test.label), threeInputs()); !slices.Equal(got, test.want) {
			t.Errorf("%s: %v, want %v", name, got, test.want)
		}
	}
}

// missing returns a fit whose members miss every held-out label by so much.
func missing(misses ...float64) fit {
	set := setOf(func(a, _, _ float64) float64 { return a })
	target := model.Target{Target: labels.Target{Scale: 1, Floor: -math.MaxFloat64, Ceiling: math.MaxFloat64}}
	f := fit{plan: validate.NewPlan(validate.Layout{Labels: set.Places(), Independent: true})}
	f.Ensemble = model.Ensemble{Targets: []model.Target{target}, Members: make([]model.Member, len(misses)), Store: labels.Holding(set)}
	for _, miss := range misses {
		predicted := linalg.Pick(set.Y.Row(0), f.plan.Rows)
		floats.AddConst(miss, predicted)
		f.outcomes = append(f.outcomes, outcome{heldOut: linalg.Stack(predicted)})
	}
	return f
}

func TestWeightGoesAsAPowerOfTheHeldOutError(t *testing.T) {
	f := missing(0.11, 0.1, 0.2).weighed(nil).pruned()
	if len(f.Members) != 2 {
		t.Fatalf("%d members are kept", len(f.Members))
	}
	worseShare := func(power float64) float64 {
		worse := math.Pow(1.1*1.1, -power) - weightCut
		return worse / (worse + 1 - weightCut)
	}
	gaps, later := worseShare(gapsPower), worseShare(laterPower)
	got := []float64{f.Members[0].Gaps, f.Members[1].Gaps, f.Members[0].Later, f.Members[1].Later}
	oracle.Close(t, "weights", got, []float64{gaps, 1 - gaps, later, 1 - later}, 1e-9)
}

func TestTheMeanTakesTheWeightOfUselessMembers(t *testing.T) {
	f := missing(5, 6).weighed(nil).pruned()
	if len(f.Members) != 1 || f.Members[0].Weight() != 0 {
		t.Fatalf("the members are %+v", f.Members)
	}
	baseline := linalg.Filled(len(f.plan.Rows), 3.0)
	blend, _ := f.blend(0, baseline)
	oracle.Close(t, "blend", blend, baseline, 0)
	f.Targets[0].Knees[1] = 2
	blend, _ = f.blend(0, baseline)
	oracle.Close(t, "blend beyond a knee", blend[:1], []float64{2.5}, 0)
}

func TestWeightsAreSharesInTheOrderOfTheLosses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		losses := rapid.SliceOfN(rapid.Float64Range(-700, 700), 1, 9).Draw(t, "losses")
		slices.Sort(losses)
		w := weights(losses, losses, laterPower, 0)
		slices.Reverse(w)
		if !slices.IsSorted(w) || w[0] < 0 || !(math.Abs(floats.Sum(w)-1) < 1e-12) {
			t.Fatalf("from the worst on, the weights are %v", w)
		}
	})
	if w := weights([]float64{0, 0}, []float64{0, 0.1}, laterPower, borrowed); !(w[0] > w[1]) {
		t.Errorf("the other errors do not break a tie: %v", w)
	}
}

func TestOptimismIsAkaikes(t *testing.T) {
	f := missing(0, 0)
	f.Members = []model.Member{{View: "few", Gaps: 0.5, Later: 0.5}, {View: "many", Gaps: 0.25, Later: 0.25}}
	got := []float64{f.optimism(nil), f.optimism(map[string]float64{"few": 4, "many": 12}), f.optimism(map[string]float64{"few": 1000})}
	oracle.Close(t, "optimism", got, []float64{1, math.Exp(2 * (0.5*4 + 0.25*12) / labelCount), math.Exp(3)}, 1e-12)
}

func TestImportanceIsAnInputsShareOfTheVariance(t *testing.T) {
	m := lineMember()
	m.Centres = linalg.Stack([]float64{0, 0, 0, 1, 3, 0})
	m.Coefficients = linalg.Stack([]float64{1})
	e := missing(0).Ensemble
	e.Members[0] = m
	inputs := ranked(threeInputs(), nil, oracle.Must(measureInfluence(parallel.NewTeam(t.Context(), 1), &e, threeInputs())).byInput(threeInputs(), 0))
	if inputs[0].Name != "b" || !(math.Abs(inputs[0].Importance-0.9) < 0.05) || inputs[2].Importance != 0 {
		t.Errorf("the inputs of a + 3b rank as %+v", inputs)
	}
}

func TestAMoveGoesToTheFewestColumnsThatExplainIt(t *testing.T) {
	// The third column is the sum of the first two, and so is the move.
	changes := linalg.Stack([]float64{1, 0, 0}, []float64{0, 1, 0}, []float64{1, 1, 0})
	oracle.Close(t, "shares", attribute([]float64{2, 2, 0}, changes.Clone()), []float64{0, 0, 1}, 1e-9)
	oracle.Close(t, "shares of what none explains", attribute([]float64{0, 0, 1}, changes), linalg.Filled(3, 1.0/3), 1e-9)
}
