package views

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
)

// through returns y(t) = Σ feedback[k]·y(t−1−k) + x(t), scaled to the spread 1.
func through(x []float64, feedback ...float64) []float64 {
	y := slices.Clone(x)
	for i := range y {
		for k, weight := range feedback[:min(i, len(feedback))] {
			y[i] += weight * y[i-1-k]
		}
	}
	linalg.Scale(y, 1/stat.StdDev(y, nil))
	return y
}

func TestTheSearchFindsLagsInSeries(t *testing.T) {
	a, b := inputs(0.5)
	kept := math.Exp2(-1.0 / 6)
	y := through(through(through(a, kept), kept), kept)
	s := begun(t, a, b, func(i int) float64 { return y[i] })
	if lag := s.Lags()[0]; lag.Delay != 0 || lag.Repeats != 2 || math.Abs(lag.HalfLife-6) > 0.7 {
		t.Errorf("the lags are %+v", s.lags)
	}
}

func TestTheSearchFindsARing(t *testing.T) {
	a, b := inputs(0.5)
	kept := math.Exp2(-1.0 / 25)
	y := through(b, 2*kept*math.Cos(2*math.Pi/19), -kept*kept)
	s := begun(t, a, b, func(i int) float64 { return y[i] })
	if ring := s.Lags()[1]; math.Abs(ring.Period-19) > 0.5 || math.Abs(ring.HalfLife-25) > 8 {
		t.Errorf("the lags are %+v", s.lags)
	}
}

func TestAFeatureIsTrustedLessWhereItsRemainderPersists(t *testing.T) {
	white, z := inputs(0)
	for _, persistence := range []float64{0, 0.8} {
		left := through(white, persistence)
		rho := max(0, stat.Correlation(left[1:], left[:logRows-1], nil))
		r, picked := remainder{residual: make([]float32, logRows), labels: logRows}, make([]float32, logRows)
		linalg.Convert(r.residual, left)
		linalg.Convert(picked, z)
		oracle.Close(t, "the trust", []float64{r.trust(vectors{picked})}, []float64{(1 - rho) / (1 + rho)}, 0.01)
	}
}

func TestThresholdsAreFoundOnlyWhereTheTargetJumps(t *testing.T) {
	a, b := inputs(0)
	for jump, want := range map[float64]int{0: 0, 1: 1} {
		s := begun(t, a, b, func(i int) float64 { return math.Sin(a[i]) + jump*math.Copysign(0.5, b[i]-0.4) })
		steps := s.bank.named(stepPrefix)
		if len(steps) != want || hasView(s.pending, steppedName) != (want > 0) {
			t.Fatalf("a jump of %g gives %v", jump, steps)
		}
		for _, name := range steps {
			f := s.bank.byName[name]
			channel := s.bank.Plan.Channels[f.A]
			oracle.Close(t, "the threshold", []float64{channel.Centre + f.Phase*channel.Scale}, []float64{0.4}, 0.05)
		}
	}
}

func TestABendUndoesSkewAndHeavyTails(t *testing.T) {
	normal, _ := inputs(0)
	for name, distort := range map[string]func(float64) float64{
		"log-normal": func(u float64) float64 { return math.Exp(2 * u) },
		"mirrored":   func(u float64) float64 { return 3 - math.Exp(1.5*u) },
		"heavy":      func(u float64) float64 { return math.Sinh(2.5 * u) },
	} {
		var values, bent []float64
		for _, u := range normal {
			values = append(values, distort(u))
		}
		f, worth := bendOf(0, values)
		for i := range values {
			bent = append(bent, f.Shaped(f.Of(values[i:])))
		}
		if r := stat.Correlation(bent, normal, nil); !worth || !(math.Abs(r) > 0.99) {
			t.Errorf("%s: %+v leaves the correlation %g", name, f, r)
		}
	}
	if f, worth := bendOf(0, normal); worth {
		t.Errorf("normal values get %+v", f)
	}
}

func TestPrincipalDirectionsAreTheSingularVectors(t *testing.T) {
	const channels, rows, rank = 60, 90, 12
	random := rand.New(rand.NewPCG(4, 4))
	x := linalg.NewRows[float64](channels, rows)
	loadings, scores := oracle.Normal(random, rank, channels), oracle.Normal(random, rank, rows)
	for k := range rank {
		for c := range channels {
			linalg.Axpy(x.Row(c), loadings[k][c]*math.Pow(0.3, float64(k)), scores[k])
		}
	}
	var svd mat.SVD
	var u mat.Dense
	svd.Factorize(mat.NewDense(channels, rows, x.Data), mat.SVDThinU)
	svd.UTo(&u)
	directions, sizes, err := principal(parallel.NewTeam(t.Context(), 2), x, 10)
	if err != nil {
		t.Fatal(err)
	}
	for k, size := range sizes {
		along := math.Abs(linalg.Dot(directions.Row(k), mat.Col(nil, k, &u)))
		oracle.Close(t, "a size and a direction", []float64{size / svd.Values(nil)[k], along}, []float64{1, 1}, 1e-6)
	}
}

func TestWhichLabelsAreCrowded(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for name, c := range map[string]struct {
		spacing func(i int) float64
		crowded bool
	}{
		"every step":      {func(int) float64 { return 1 }, true},
		"every tenth":     {func(int) float64 { return 10 }, false},
		"at random":       {func(int) float64 { return 1 + 20*random.ExpFloat64() }, false},
		"loose campaigns": {func(i int) float64 { return float64(4 + 2000*(i%50/49)) }, true},
	} {
		set := &labels.Set{X: linalg.NewRows[float64](200, features.Column(0)), Y: linalg.NewRows[float64](1, 200)}
		var now float64
		for i := range set.Len() {
			now += c.spacing(i)
			features.Place{Time: now}.Put(set.X.Row(i))
		}
		if areCrowded(set) != c.crowded {
			t.Errorf("%s: crowded is not %v", name, c.crowded)
		}
	}
}

func TestDirectionsOfMereNoiseLieUnderTheEdge(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	x, signal := linalg.Stack(oracle.Normal(random, 200, 120)...), oracle.Normal(random, 1, 120)[0]
	for c := range x.Count {
		linalg.Axpy(x.Row(c), 0.3, signal)
	}
	_, sizes, err := principal(parallel.NewTeam(t.Context(), 1), x, 10)
	if edge := noiseEdge(x, sizes); err != nil || sizes[0] < edge || sizes[1] > edge {
		t.Errorf("the sizes are %.3g, and the edge %.3g: %v", sizes, edge, err)
	}
}

func TestAViewThatLeavesLittleStartsWithLittleNoise(t *testing.T) {
	a, b := inputs(0.5)
	s := begun(t, a, b, func(i int) float64 { return a[i] })
	m := s.bank.member(s.candidate(view{inputs: s.bank.plain, left: 1e-4}))
	if m.Noise > 2e-4 || m.Drift.Variance() > 1e-3 {
		t.Errorf("it starts with the noise %g and the drift %v", m.Noise, m.Drift)
	}
}
