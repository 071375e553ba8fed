package adapt

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/oracle"
)

func TestAFilterForeseesWhatItsGaussianProcessDoes(t *testing.T) {
	const scale, n = 0.3, 9
	random := rand.New(rand.NewPCG(1, 1))
	for k := range rivals {
		r := rivals[k]
		if r.holds || r.share == 0 {
			continue
		}
		r.creep, r.lean = 0, scale
		times, bases, misses := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range n {
			times[i], bases[i], misses[i] = float64(i)+random.Float64()/2, random.NormFloat64(), random.NormFloat64()
		}
		covariance := func(i, j int) float64 {
			gap := math.Abs(times[i] - times[j])
			u := gap / paces[r.pace].reach
			wave := math.Exp(-u)
			if paces[r.pace].smooth {
				wave = (1 + math.Sqrt(3)*u) * math.Exp(-math.Sqrt(3)*u)
			}
			return scale * (r.share*wave + bases[i]*bases[j]*math.Exp(-gap/slopeReach))
		}
		gram, cross := mat.NewDense(n-1, n-1, nil), mat.NewVecDense(n-1, nil)
		for i := range n - 1 {
			for j := range n - 1 {
				gram.Set(i, j, covariance(i, j))
			}
			gram.Set(i, i, covariance(i, i)+scale*(1-r.share))
			cross.SetVec(i, covariance(i, n-1))
		}
		var weights mat.VecDense
		if err := weights.SolveVec(gram, cross); err != nil {
			t.Fatal(err)
		}
		want := covariance(n-1, n-1) + scale*(1-r.share) - mat.Dot(&weights, cross)

		f, l := newFilter(&r, scale), new(lapse)
		for i := range n - 1 {
			l.set(times[i] - times[max(0, i-1)])
			s := f.meet(&row{base: bases[i], loudness: 1, rootLoudness: 1}, l, bases[i]+misses[i])
			f.update(&s, &account{chances: [causes]float64{usual: 1}, variances: [causes]float64{usual: s.variance}})
		}
		l.set(times[n-1] - times[n-2])
		mean, variance := f.foresee(&row{base: bases[n-1], loudness: 1, rootLoudness: 1}, l)
		oracle.Close(t, "the mean", []float64{mean - bases[n-1]}, []float64{mat.Dot(&weights, mat.NewVecDense(n-1, misses[:n-1]))}, 1e-9)
		oracle.Close(t, "the variance", []float64{variance / want}, []float64{1}, 1e-9)
	}
}

// A trial gives a bank a label at each step, and keeps what it said of each beforehand.
type trial struct {
	*Bank
	random *rand.Rand
	time   float64
}

const noise = 0.1

func newTrial() *trial {
	prior := Prior{Variance: noise * noise, Spacing: 1}
	return &trial{Bank: New(prior, NewRecord(prior)), random: rand.New(rand.NewPCG(2, 2))}
}

// step returns how far the bank's prediction lay from the true value, and whether its 90% interval held the label.
func (tr *trial) step(p Point, truth, spread float64) (miss float64, inside bool) {
	const normal90 = 1.645
	tr.time++
	p.Time, p.Variance = tr.time, noise*noise
	label := truth + spread*tr.random.NormFloat64()
	mean, own := tr.At(p)
	inside = math.Abs(label-mean) < normal90*own
	tr.Cover(inside, 0.9, tr.time, tr.time)
	tr.Learn(p, label)
	return mean - truth, inside
}

func (tr *trial) calm() *trial {
	for range 60 {
		tr.step(Point{}, 0, noise)
	}
	return tr
}

func TestAShiftIsFollowedWithinAFewLabelsAndASlipIsNot(t *testing.T) {
	for _, size := range []float64{1, -3, 30} {
		shifted := newTrial().calm()
		shifted.step(Point{}, size, noise)
		shifted.step(Point{}, size, noise)
		if miss, _ := shifted.step(Point{}, size, noise); !(math.Abs(miss) < 0.3) {
			t.Errorf("two labels after a shift of %g, the miss is %g", size, miss)
		}
		slipped := newTrial().calm()
		slipped.step(Point{}, size, noise)
		next, _ := slipped.step(Point{}, 0, noise)
		after, _ := slipped.step(Point{}, 0, noise)
		if math.Abs(size) > 1 && !(math.Abs(next) < 0.3) || !(math.Abs(after) < 0.2) {
			t.Errorf("after a slip of %g, the misses are %g and %g", size, next, after)
		}
	}
}

func TestTheErrorBesideItsRivals(t *testing.T) {
	for name, c := range map[string]struct {
		row    func(i int, r *rand.Rand) (base, truth float64)
		spread float64
		most   float64
	}{
		"a sound model is left alone":                          {func(_ int, r *rand.Rand) (x, _ float64) { x = r.NormFloat64(); return x, x }, noise, 0.3 * noise},
		"a useless model gives way to the last label":          {func(i int, r *rand.Rand) (_, _ float64) { return r.NormFloat64(), float64(i/50) / 10 }, noise, math.Sqrt2 * noise},
		"dense labels of a smooth signal carry its trend on":   {func(i int, _ *rand.Rand) (_, _ float64) { return 0, math.Sin(float64(i) / 10) }, 0, 0.3 * 0.07}, // holding gives 0.07
		"a model whose moves are twice too large is made good": {func(_ int, r *rand.Rand) (x, _ float64) { x = r.NormFloat64(); return 2 * x, x }, noise, 2 * noise},
	} {
		const settling, count = 100, 400
		tr, square := newTrial(), 0.0
		for i := range settling + count {
			base, truth := c.row(i, tr.random)
			if miss, _ := tr.step(Point{Base: base}, truth, c.spread); i >= settling {
				square += miss * miss / count
			}
		}
		if !(math.Sqrt(square) < c.most) {
			t.Errorf("%s: the error is %g", name, math.Sqrt(square))
		}
	}
}

func TestIntervalsKeepTheirLevelThroughAChange(t *testing.T) {
	const count = 300
	tr := newTrial().calm()
	for _, spread := range []float64{5 * noise, noise / 5} {
		covered := 0.0
		for range count {
			if _, inside := tr.step(Point{}, 0, spread); inside {
				covered += 1.0 / count
			}
		}
		if math.Abs(covered-0.9) > 0.04 {
			t.Errorf("with noise of %g, the intervals held %g", spread, covered)
		}
	}
}

func TestAnIntervalWidensWithTheAgeOfTheLastLabel(t *testing.T) {
	tr, drift := newTrial(), 0.0
	for range 100 {
		drift = 0.9*drift + 0.2*tr.random.NormFloat64()
		tr.step(Point{}, drift, noise/5)
	}
	var last float64
	for _, age := range []float64{0.1, 1, 10} {
		_, spread := tr.At(Point{Time: tr.time + age, Variance: noise * noise})
		if !(spread > 1.3*last) {
			t.Errorf("at the age %g the spread is %g, and before that %g", age, spread, last)
		}
		last = spread
	}
}

func TestWhatIsLearnedWhileAnInputIsDeadGoesWhenItIsBack(t *testing.T) {
	tr := newTrial().calm()
	var miss float64
	for range 10 {
		miss, _ = tr.step(Point{Base: 1, Unknown: 1}, 0, noise)
	}
	if back, _ := tr.step(Point{}, 0, noise); math.Abs(miss) > 0.3 || math.Abs(back) > noise {
		t.Errorf("the miss is %g while it is dead, and %g when it is back", miss, back)
	}
}

func TestAfterAnInputLeapsTheLastLabelCountsForMost(t *testing.T) {
	tr := newTrial().calm()
	first, _ := tr.step(Point{Base: 4, Leapt: 1}, 0, noise)
	second, _ := tr.step(Point{Base: 4, Leapt: 2}, 0, noise)
	if math.Abs(first) > 1.5 || math.Abs(second) > 0.5 {
		t.Errorf("the misses are %g and %g", first, second)
	}
}
