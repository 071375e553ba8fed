package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
)

var names = (&features.Plan{Features: []features.Feature{{Name: "a"}, {Name: "b"}}}).Names()

const (
	labelCount = 40
	warmAge    = 1e6
)

// labelledRows has one on each of the first steps, with normal inputs.
func labelledRows() (x [][]float64) {
	for i, inputs := range oracle.Normal(rand.New(rand.NewPCG(1, 1)), labelCount, 2) {
		x = append(x, append([]float64{float64(i), 0, warmAge}, inputs...))
	}
	return x
}

func ensembleOf(members ...Member) *Ensemble {
	set := &labels.Set{X: linalg.Stack(labelledRows()...), Y: linalg.NewRows[float64](1, labelCount), Weights: linalg.Filled(labelCount, 1.0)}
	target := Target{Target: labels.Target{Scale: 1, Floor: -math.MaxFloat64, Ceiling: math.MaxFloat64}}
	return &Ensemble{Estimator: Auto, Targets: []Target{target}, Members: members, Store: labels.Holding(set), GapScale: 10}
}

// constant is a member that always predicts one value.
func constant(value, gaps, later float64) Member {
	return Member{Kernel: kernel.Constant(), Coefficients: linalg.Stack(linalg.Filled(labelCount, value/labelCount)), Gaps: gaps, Later: later}
}

func predicted(e *Ensemble, intervals bool, flags features.Flags, x ...[]float64) Result {
	results := []Result{NewResult(len(x), intervals)}
	oracle.Must(NewPredictor(e, names)).Predict(results, Rows{X: linalg.Stack(x...), Flags: linalg.Filled(len(x), flags)}, 0.9, new(Scratch))
	return results[0]
}

func rowAt(time, age float64) []float64 { return []float64{time, 0, age, 0, 0} }

func TestLinearTermsAreFoldedWithoutChangingAPrediction(t *testing.T) {
	linear := kernel.Linear().On("a", "b")
	linear.Lengthscales = []float64{2, 0.5}
	curved := kernel.Matern32(1.5).On("a", "b")
	at := [][]float64{{5, 0, warmAge, 0.3, -1}, {50, 0, warmAge, -4, 2}}
	coefficients := oracle.Normal(rand.New(rand.NewPCG(2, 2)), 1, labelCount)[0]
	for _, test := range []struct {
		kernel kernel.Kernel
		left   int
	}{
		{linear.Scaled(3), 0},
		{kernel.Sum(curved, kernel.Product(linear.Scaled(2)).Scaled(0.7), kernel.Linear().On("b")).Scaled(5), 1},
		{kernel.Sum(kernel.Product(linear, curved), linear), 1},
	} {
		e := ensembleOf(Member{Kernel: test.kernel, Coefficients: linalg.Stack(coefficients), Gaps: 1, Later: 1})
		var want mat.VecDense
		want.MulVec(oracle.Gram(test.kernel, names, at, labelledRows()), mat.NewVecDense(labelCount, coefficients))
		oracle.Close(t, test.kernel.String(), predicted(e, false, 0, at...).Value, want.RawVector().Data, 1e-9)
		if rest, _ := e.foldLinear(e.Members[0], names); len(rest.Kernel.Parts) != test.left {
			t.Errorf("of %s, %s is left", test.kernel, rest.Kernel)
		}
	}
}

func TestAMemberHandsOverItsWeightWhileWarmingUp(t *testing.T) {
	remembering := constant(1, 0.4, 0.4)
	remembering.Reach = 100
	e := ensembleOf(remembering, constant(-1, 0.4, 0.4))
	// At half of its reach it keeps a quarter, so the two share their 0.8 as 1 to 4.
	got := predicted(e, false, 0, rowAt(5, 0), rowAt(5, 50), rowAt(5, 100)).Value
	oracle.Close(t, "by age", got, []float64{-0.8, 0.8 * (1 - 4) / 5, 0}, 1e-3)
}

func TestWeightsPassFromGapsToLaterRows(t *testing.T) {
	e := ensembleOf(constant(0, 1, 0), constant(1, 0, 1))
	got := predicted(e, false, 0, rowAt(5.5, warmAge), rowAt(labelCount-1+e.GapScale, warmAge), rowAt(1e4, warmAge)).Value
	oracle.Close(t, "by time", got, []float64{0, 1 - 1/math.E, 1}, 1e-9)
}

func TestDriftFadesAwayFromItsLabel(t *testing.T) {
	m := constant(0, 1, 1)
	m.Drift = drift.Terms{{Variance: 2, Scale: 5}}
	m.DriftCoefficients = linalg.NewRows[float64](1, labelCount)
	m.DriftCoefficients.Row(0)[20] = 3
	got := predicted(ensembleOf(m), false, 0, rowAt(20, warmAge), rowAt(15, warmAge), rowAt(45, warmAge)).Value
	oracle.Close(t, "drift", got, []float64{6, 6 / math.E, 6 * math.Exp(-5)}, 1e-9)
}

func TestAPredictionIsUnwarpedTemperedAndBounded(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*Ensemble)
		want   float64
	}{
		"in its units": {func(*Ensemble) {}, 10 + 2*3},
		"unwarped":     {func(e *Ensemble) { e.Members[0].Warp = &Warp{Sign: 1, Scale: 1, Low: 0.1, High: 99} }, 10 + 2*math.Exp(3)},
		"tempered":     {func(e *Ensemble) { e.Targets[0].Knees[1] = 2 }, 10 + 2*2.5},
		"bounded":      {func(e *Ensemble) { e.Targets[0].Ceiling = 11 }, 11},
	} {
		e := ensembleOf(constant(3, 1, 1))
		e.Targets[0].Centre = 10
		e.Targets[0].Scale = 2
		test.change(e)
		oracle.Close(t, name, predicted(e, false, 0, rowAt(5, warmAge)).Value, []float64{test.want}, 1e-9)
	}
}

func TestAWarpHasAnInverseEvenBeyondItsEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &Warp{
			Sign: rapid.SampledFrom([]float64{1, -1}).Draw(t, "sign"), Power: rapid.SampledFrom([]float64{0, 0.25, 0.5}).Draw(t, "power"),
			Shift: 2, Centre: 0.3, Scale: 1.7, Low: 0.5, High: 6,
		}
		z := rapid.Float64Range(-20, 20).Draw(t, "z")
		if back := w.Inverse().Mean(w.Apply(z), 0); !(math.Abs(back-z) < 1e-9) {
			t.Fatalf("%g comes back as %g", z, back)
		}
	})
}

func TestAnUnwarpedPredictionIsALognormalMean(t *testing.T) {
	w := &Warp{Sign: 1, Scale: 1, Low: 1e-3, High: 1e3, Gaps: 0.2, Later: 0.4}
	got := []float64{w.Inverse().Mean(1, 0), w.Inverse().Mean(1, 1)}
	oracle.Close(t, "mean", got, []float64{math.Exp(1 + 0.2*0.2/2), math.Exp(1 + 0.4*0.4/2)}, 1e-4)
}

func TestEachStatusHasItsCause(t *testing.T) {
	e := ensembleOf(Member{Kernel: kernel.Gaussian(3).On("a", "b"), Noise: 0.01, Reach: 10, Coefficients: linalg.NewRows[float64](1, labelCount), Gaps: 1, Later: 1})
	e.Novelty = oracle.Must(e.MeasureNovelty(names))
	for name, test := range map[string]struct {
		row   []float64
		flags features.Flags
		want  Status
	}{
		"usual":             {rowAt(5, 10), 0, OK},
		"young":             {rowAt(5, 9), 0, WarmUp},
		"unlike the labels": {[]float64{5, 0, 10, 9, -9}, 0, Outside},
		"out of range":      {rowAt(5, 9), features.Outside, Outside},
		"stale":             {rowAt(5, 9), features.Outside | features.Stale, Stale},
		"excluded":          {rowAt(5, 9), features.Stale | features.Excluded, Excluded},
	} {
		if got := predicted(e, true, test.flags, test.row).Status[0]; got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

func TestNoveltyIsThePosteriorVarianceGivenTheAnchors(t *testing.T) {
	k := kernel.Matern32(1).On("a", "b")
	e := ensembleOf(Member{Kernel: k, Noise: 0.2, Gaps: 1})
	novelty := oracle.Must(e.MeasureNovelty(names))
	anchors := linalg.Pick(labelledRows(), e.anchors())
	const noise = 0.2 / 2 // each anchor stands for two labels
	var most float64
	for i, row := range labelledRows() {
		if slices.Contains(e.anchors(), i) {
			continue
		}
		similarities := oracle.Gram(k, names, [][]float64{row}, anchors).RawRowView(0)
		explained := oracle.Ridge(k, names, anchors, similarities, linalg.Filled(len(anchors), noise), [][]float64{row})[0]
		most = max(most, 1-explained)
	}
	oracle.Close(t, "noise and most", []float64{novelty.Noise, novelty.Most}, []float64{noise, most}, 1e-8)
}

func TestHeldOutNoveltyForgetsTheAnchorsThatAreLeftOut(t *testing.T) {
	k := kernel.Matern32(1).On("a", "b")
	e := ensembleOf(Member{Kernel: k, Noise: 0.2, Gaps: 1})
	e.Novelty = oracle.Must(e.MeasureNovelty(names))
	fold := solve.Fold{Out: linalg.Count(labelCount / 2), Scored: e.anchors()[:3]}
	anchors := linalg.Pick(labelledRows(), slices.DeleteFunc(e.anchors(), func(i int) bool { return i < labelCount/2 }))
	var want []float64
	for _, row := range linalg.Pick(labelledRows(), fold.Scored) {
		similarities := oracle.Gram(k, names, [][]float64{row}, anchors).RawRowView(0)
		want = append(want, 1-oracle.Ridge(k, names, anchors, similarities, linalg.Filled(len(anchors), e.Novelty.Noise), [][]float64{row})[0])
	}
	oracle.Close(t, "novelty", oracle.Must(e.HeldOutNovelty(parallel.NewTeam(t.Context(), 1), names, []solve.Fold{fold})), want, 1e-8)
}

func TestDoubtsAddUpWithinTheirLimits(t *testing.T) {
	e := Ensemble{Novelty: &Novelty{Unit: 2, Usual: 1}}
	target := &Target{Baseline: 3, Sensitivity: []float64{9, 9, 9, 0.5, 0.1}}
	got := []float64{
		e.Doubt(target, Signs{Novelty: 0.5}), e.Doubt(target, Signs{Novelty: 2}), e.Doubt(target, Signs{Novelty: 1e9}),
		e.Doubt(target, Signs{Dissent: 1}), e.Doubt(target, Signs{Dissent: 1e9}), e.Doubt(target, Signs{Unknown: []float64{0.5, 1}}),
	}
	oracle.Close(t, "doubts", got, []float64{0, 0.75, 12, 1, 1.5, 0.35}, 1e-12)
}

func TestIntervalsFollowTheColumnsThatAreKept(t *testing.T) {
	ramps := []validate.Ramp{{Column: 4}, {Column: validate.OnPrediction}}
	whole := Target{Calibration: &validate.Calibration{Loudness: validate.Loudness{Ramps: ramps}}, Sensitivity: []float64{0, 0, 0, 1, 2}}
	kept := whole.keeping([]int{0, 1, 2, 4})
	if got := kept.Calibration.Loudness.Ramps; got[0].Column != 3 || got[1] != ramps[1] || kept.Sensitivity[3] != 2 || !kept.reads(4) || whole.reads(4) {
		t.Errorf("the ramps are %v, and the sensitivities %v", got, kept.Sensitivity)
	}
}

func TestASmoothDriftIsNoPartOfWhatLasts(t *testing.T) {
	smooth, shape := kernel.Product(kernel.Matern32(9, 1).On(drift.Fading(1).Columns...)), kernel.Product(kernel.Matern32(1).On("a"))
	m := Member{Kernel: kernel.Sum(shape, smooth, kernel.Product(shape.Parts[0], drift.Fading(9)))}
	if lasting := m.Lasting().Kernel.String(); lasting != "matern32 + matern32 × laplacian" || len(m.Kernel.Parts) != 3 {
		t.Errorf("%s lasts of %s", lasting, m.Kernel)
	}
}

func TestARowThatLeavesAConstantColumnIsOutside(t *testing.T) {
	set := &labels.Set{X: linalg.Stack([]float64{0, 0, 0, 1.4, -2}, []float64{24, 0, 24, 1.3, 2}), Y: linalg.Stack([]float64{0, 1}), Weights: []float64{1, 1}}
	e := &Ensemble{Estimator: Auto, Store: labels.Holding(set)}
	p := &Predictor{Ensemble: e, constant: e.constancies()}
	if p.unseen([]float64{99, 0, 99, 0.6, 9}) != 0 || p.unseen([]float64{12, 0, 12, 0, 0}) != features.Outside {
		t.Errorf("the constant columns are %+v", p.constant)
	}
}
