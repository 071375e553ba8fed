package lab

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

var testProcesses = []Process{{Kind: IID}, {Sticky, 0.8}, {AR1, -0.7}, {Renewal, 0.5}, {Window, 3}}

func take(next func() float64, n int) []float64 {
	return each(make([]float64, n), func(float64) float64 { return next() })
}

func each(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, value := range values {
		out[i] = f(value)
	}
	return out
}

func apply(a mat.Matrix, v []float64) []float64 {
	var product mat.VecDense
	product.MulVec(a, mat.NewVecDense(len(v), v))
	return product.RawVector().Data
}

// draw returns the inputs of all rows and the labels of the first m.
func draw(f *target, process Process, seed uint64, m, rows int) (x, y []float64) {
	input, noise := Problem{Process: process, Noise: 0.5}.paths(seed, 0)
	x, y = take(input, rows), take(noise, m)
	floats.Add(y, f.atEach(x[:m]))
	return x, y
}

func denseFit(t *testing.T, kernel circle, x, y []float64, lambda float64) []float64 {
	t.Helper()
	p, err := labelMap(gram(kernel, x), len(y), lambda)
	must(t, err)
	return apply(p, y)
}

// exactErrors returns the squared errors of Σ cᵢK(xᵢ, ·) in L2 and in the kernel's norm.
func exactErrors(f *target, x, c []float64) (l2, rkhs float64) {
	return f.error2(x, c, floats.Dot(c, apply(gram(f.kernel.squared(), x), c))),
		floats.Dot(c, apply(gram(f.kernel, x), c)) - 2*floats.Dot(c, f.atEach(x)) + f.powerNorm2(0.5)
}

func expansion(kernel circle, x, c []float64) func(float64) float64 {
	k := kernel.function()
	return func(at float64) float64 {
		return floats.Dot(c, each(x, func(point float64) float64 { return k(point - at) }))
	}
}

func wantClose(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !scalar.EqualWithinRel(got, want, tolerance) {
		t.Errorf("%s = %.12g, want %.12g", name, got, want)
	}
}

func TestEstimatorsSolveTheirEquationsInAnyOrder(t *testing.T) {
	const m, lambda = 25, 0.01
	f := newTarget(circle{decay: 2}, 0.5, 0, 64)
	for _, rows := range []int{m, 60} {
		x, y := draw(f, Process{Sticky, 0.5}, 1, m, rows)
		c := denseFit(t, f.kernel, x, y, lambda)
		scaled := make([]float64, rows) // y itself without unlabelled rows, which is ridge
		floats.AddScaled(scaled[:m], float64(rows)/m, y)
		left := apply(gram(f.kernel, x), c)
		if floats.AddScaled(left, float64(rows)*lambda, c); !floats.EqualApprox(left, scaled, 1e-9) {
			t.Errorf("%d rows: Kc + nλc = %v, want %v", rows, left, scaled)
		}
		want := expansion(f.kernel, x, c)(0.3)
		x = slices.Clone(x)
		slices.Reverse(x[:m])
		slices.Reverse(x[m:])
		slices.Reverse(y)
		wantClose(t, "prediction from reversed rows", expansion(f.kernel, x, denseFit(t, f.kernel, x, y, lambda))(0.3), want, 1e-9)
	}
}

func TestKernelsMatchTheirSeries(t *testing.T) {
	const terms = 300
	for s := 2.0; s <= 12; s += 2 {
		endless, cut := circle{s, 0}.function(), circle{s, terms}.function()
		for _, u := range []float64{0, 0.013, 0.5, 0.999, -0.3} {
			want := 1.0
			for k := 1.0; k <= terms; k++ {
				want += 2 * math.Pow(k, -s) * math.Cos(2*math.Pi*k*u)
			}
			if !scalar.EqualWithinAbs(endless(u), want, 2*math.Pow(terms, 1-s)/(s-1)+1e-12) || !scalar.EqualWithinAbs(cut(u), want, 1e-10) {
				t.Errorf("s = %g, u = %g: endless %.15g and cut %.15g, want %.15g", s, u, endless(u), cut(u), want)
			}
		}
	}
}

func TestExactErrorMatchesQuadrature(t *testing.T) {
	const points = 40_000
	f := newTarget(circle{decay: 2}, 0.25, 0.3, 64)
	x, y := draw(f, Process{Kind: IID}, 2, 30, 30)
	c := denseFit(t, f.kernel, x, y, 0.01)
	fit, sum := expansion(f.kernel, x, c), 0.0
	for i := range points {
		at := (float64(i) + 0.5) / points
		sum += math.Pow(fit(at)-f.at(at), 2)
	}
	l2, rkhs := exactErrors(f, x, c)
	wantClose(t, "squared error", l2, sum/points, 1e-6)
	if l2 > rkhs {
		t.Errorf("the L2 error %g exceeds the kernel norm's %g", l2, rkhs)
	}
}

func TestSpectrumAndApproximationKeepTheirBounds(t *testing.T) {
	for _, kernel := range []circle{{2, 0}, {4, 0}, {1.5, 2000}} {
		for _, lambda := range []float64{1e-5, 1e-3, 0.1, 10} {
			n, n2 := kernel.dimensions(lambda)
			if limit := min(kernel.capacityConstant()*math.Pow(lambda, -1/kernel.decay), kernel.kappa2()/lambda); !(n2 <= n && n <= limit) {
				t.Errorf("%v, λ = %g: want N₂ %g ≤ N %g ≤ %g", kernel, lambda, n2, n, limit)
			}
			for _, r := range regimes {
				f := newTarget(kernel, r, 0.5, 256)
				if got, limit := f.approximation2(lambda), math.Pow(lambda, 2*r)*f.powerNorm2(r); !(got <= limit) {
					t.Errorf("%v, λ = %g, r = %g: approximation %g exceeds %g", kernel, lambda, r, got, limit)
				}
			}
		}
	}
}

func TestExactRiskMatchesSimulation(t *testing.T) {
	const m, draws, lambda = 40, 4000, 0.02
	f := newTarget(circle{decay: 2}, 0.5, 0, 64)
	for _, rows := range []int{m, 100} {
		for _, dependent := range []bool{false, true} {
			problem := Problem{Process: Process{Sticky, 0.8}, Noise: 0.5, DependentNoise: dependent}
			x, _ := draw(f, problem.Process, 3, m, rows)
			exact, err := denseRisk(f, x, m, lambda, problem.Noise, problem.noiseProcess().autocorrelation(m))
			must(t, err)
			c, errors2 := newChain(x, m, lambda), make([]float64, draws)
			for i := range errors2 {
				_, noise := problem.paths(4, uint64(i))
				y := take(noise, m)
				floats.Add(y, f.atEach(x[:m]))
				errors2[i] = c.error2(f, y)
			}
			if mean, spread := stat.MeanStdDev(errors2, nil); !(math.Abs(mean-exact.total()) <= 4*spread/math.Sqrt(draws)) {
				t.Errorf("%d rows, dependent %t: simulated %g, exact %g", rows, dependent, mean, exact.total())
			}
		}
	}
}

// forEachDesign tries every process with and without unlabelled rows, at a large and a small λ.
func forEachDesign(t *testing.T, f *target, check func(t *testing.T, x, y []float64, lambda float64)) {
	for seed, process := range testProcesses {
		for _, size := range [][2]int{{1, 1}, {50, 50}, {30, 90}} {
			for _, lambda := range []float64{0.5, 1e-4} {
				t.Run(fmt.Sprint(process, size, lambda), func(t *testing.T) {
					x, y := draw(f, process, uint64(seed), size[0], size[1])
					check(t, x, y, lambda)
				})
			}
		}
	}
}

func TestChainMatchesDenseSolver(t *testing.T) {
	f := newTarget(circle{decay: 2}, 0.25, 0.4, 64)
	forEachDesign(t, f, func(t *testing.T, x, y []float64, lambda float64) {
		c, rho := newChain(x, len(y), lambda), Process{AR1, 0.9}.autocorrelation(len(y))
		want, _ := exactErrors(f, x, denseFit(t, f.kernel, x, y, lambda))
		wantClose(t, "squared error", c.error2(f, y), want, 1e-6)
		exact, err := denseRisk(f, x, len(y), lambda, 0.5, rho)
		must(t, err)
		got := c.risk(f, f.atEach(x[:len(y)]), 0.5, rho)
		wantClose(t, "squared bias", got.bias2, exact.bias2, 1e-6)
		wantClose(t, "variance", got.variance, exact.variance, 1e-6)
		wantClose(t, "τ", got.tau, exact.tau, 1e-6)
	})
}

func TestFourierMatchesDenseSolver(t *testing.T) {
	f := newTarget(circle{1.5, 64}, 0.5, 0.4, 32)
	forEachDesign(t, f, func(t *testing.T, x, y []float64, lambda float64) {
		m := len(y)
		ridge := denseFit(t, f.kernel, x[:m], y, lambda)
		residuals := floats.SubTo(make([]float64, m), y, apply(gram(f.kernel, x[:m]), ridge))
		cured := denseFit(t, f.kernel, x, residuals, lambda)
		floats.Add(cured[:m], ridge)
		for method, c := range map[Method][]float64{Semi: denseFit(t, f.kernel, x, y, lambda), Residual: cured} {
			w, err := fourierFit(method, f.kernel, x[:m], y, len(x)-m, replay(x[m:], nil), lambda)
			must(t, err)
			want, _ := exactErrors(f, x, c)
			wantClose(t, string(method), f.seriesError2(w), want, 1e-4)
		}
	})
}

func TestStructuredSolversAgreeOnManyRows(t *testing.T) {
	const m, lambda = 100_000, 1e-4
	endless, cut := newTarget(circle{2, 0}, 0.5, 0, 1024), newTarget(circle{2, 4096}, 0.5, 0, 1024)
	x, y := draw(endless, Process{Sticky, 0.8}, 5, m, m)
	w, err := fourierFit(Ridge, cut.kernel, x, y, 0, nil, lambda)
	must(t, err)
	wantClose(t, "squared error", newChain(x, m, lambda).error2(endless, y), cut.seriesError2(w), 1e-3)
}
