package lab

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/theory"
)

// A Kind is a family of processes.
type Kind string

// The kinds of process, each with the meaning of its parameter.
const (
	IID     Kind = "iid"     // independent rows
	Sticky  Kind = "sticky"  // repeats its last value with probability q
	AR1     Kind = "ar1"     // a Gaussian autoregression with coefficient q
	Renewal Kind = "renewal" // runs of one value, which outlast k rows with probability k^(−t−1)
	Window  Kind = "window"  // a Gaussian moving sum, independent beyond d rows
)

// Limits on the parameters, set by judgement.
const (
	maxWindow          = 100_000
	minPower, maxPower = 1e-6, 100 // of a renewal process
)

// A Process is stationary from its first row and uniform on [0, 1).
type Process struct {
	Kind      Kind    `json:"kind"`
	Parameter float64 `json:"parameter"`
}

func (p Process) String() string {
	if p.Kind == IID {
		return string(IID)
	}
	return fmt.Sprintf("%s %g", p.Kind, p.Parameter)
}

func (p Process) check() error {
	v := p.Parameter
	var valid bool
	var want string
	switch p.Kind {
	case IID:
		return nil
	case Sticky:
		valid = v >= 0 && v < 1
		want = "q of at least 0 and below 1"
	case AR1:
		valid = v > -1 && v < 1
		want = "q above −1 and below 1"
	case Renewal:
		valid = v >= minPower && v <= maxPower
		want = "t between 1e-6 and 100"
	case Window:
		valid = v >= 0 && v <= maxWindow && v == math.Floor(v)
		want = fmt.Sprintf("a whole d from 0 to %d", maxWindow)
	default:
		return note.Fail(note.BadOption, "there is no process {process:quoted}; choose iid, sticky, ar1, renewal or window", p.Kind)
	}
	if !valid {
		return note.Fail(note.BadOption, "the {process} process needs {want}, not {value}", p.Kind, want, v)
	}
	return nil
}

// draws are the independent variables behind a path: u uniform on [0, 1), v on (0, 1], g normal.
type draws struct{ u, v, g func() float64 }

// newRandom returns the generator of one of the independent streams of a seed.
func newRandom(seed, stream uint64) *rand.Rand {
	// PCG's first outputs are alike for nearby seeds, so scramble them first.
	scramble := rand.NewPCG(seed, stream)
	scramble.Uint64()
	return rand.New(rand.NewPCG(scramble.Uint64(), scramble.Uint64()))
}

func randomDraws(random *rand.Rand) draws {
	return draws{u: random.Float64, v: func() float64 { return 1 - random.Float64() }, g: random.NormFloat64}
}

// path returns a function that gives the process's next value at each call.
func (p Process) path(d draws) func() float64 {
	switch p.Kind {
	case Sticky:
		return stickyPath(p.Parameter, d)
	case AR1:
		return ar1Path(p.Parameter, d)
	case Renewal:
		return renewalPath(p.Parameter, d)
	case Window:
		return windowPath(int(p.Parameter), d)
	}
	return d.u
}

func stickyPath(q float64, d draws) func() float64 {
	x := math.NaN()
	return func() float64 {
		fresh := d.u() // drawn even if it is not used, so that every row takes the same draws
		if d.v() >= q || math.IsNaN(x) {
			x = fresh
		}
		return x
	}
}

func ar1Path(q float64, d draws) func() float64 {
	var z float64
	spread := 1.0 // of the first value, which is drawn from the stationary law
	innovation := math.Sqrt(1 - q*q)
	return func() float64 {
		z = q*z + spread*d.g()
		spread = innovation
		return normalCDF(z)
	}
}

func renewalPath(t float64, d draws) func() float64 {
	x := d.u()
	threshold := d.v()
	// A stationary path starts inside a run, which has no finite mean length; so follow it row by row.
	shared := sharedRun(t)
	inFirstRun := true
	var left float64
	return func() float64 {
		inFirstRun = inFirstRun && shared() >= threshold
		if inFirstRun {
			return x
		}
		if left == 0 {
			x = d.u()
			left = math.Floor(math.Pow(d.v(), -1/(t+1)))
		}
		left--
		return x
	}
}

// sharedRun returns a function that gives w₀, w₁, …, the chances that two rows of the
// renewal process k apart share a run: w₀ = 1 and wₖ = wₖ₋₁ − k^(−t−1)/ζ(t+1).
func sharedRun(t float64) func() float64 {
	zeta := mathext.Zeta(t+1, 1)
	w := 1.0
	var k float64
	return func() float64 {
		current := w
		k++
		w -= math.Pow(k, -t-1) / zeta
		return max(current, 0)
	}
}

func windowPath(width int, d draws) func() float64 {
	window := make([]float64, width+1)
	var sum float64
	for i := 1; i <= width; i++ {
		window[i] = d.g()
		sum += window[i]
	}
	var oldest int
	scale := 1 / math.Sqrt(float64(len(window)))
	return func() float64 {
		g := d.g()
		sum += g - window[oldest]
		window[oldest] = g
		oldest = (oldest + 1) % len(window)
		return normalCDF(sum * scale)
	}
}

func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

// autocorrelation returns ρ₁, ρ₂, … up to maxLag, or to the lag at which they become negligible.
func (p Process) autocorrelation(maxLag int) []float64 {
	const negligible = 1e-10
	// Two normal variables with correlation c have this correlation once made uniform.
	uniform := func(c float64) float64 { return 6 / math.Pi * math.Asin(c/2) }
	var at func(lag float64) float64
	v := p.Parameter
	switch p.Kind {
	case Sticky:
		at = func(lag float64) float64 { return math.Pow(v, lag) }
	case AR1:
		at = func(lag float64) float64 { return uniform(math.Pow(v, lag)) }
	case Window:
		at = func(lag float64) float64 { return uniform(1 - lag/(v+1)) }
	case Renewal:
		shared := sharedRun(v)
		shared()
		at = func(float64) float64 { return shared() }
	default:
		return nil
	}
	var rho []float64
	for lag := 1; lag <= maxLag; lag++ {
		value := at(float64(lag))
		if math.Abs(value) < negligible {
			break
		}
		rho = append(rho, value)
	}
	return rho
}

// alpha returns a bound on the process's α-mixing coefficients.
func (p Process) alpha() theory.Mixing {
	if p.Kind == Renewal {
		t := p.Parameter
		return theory.Mixing{Law: theory.Polynomial, A: 1 / (t * mathext.Zeta(t+1, 1)), T: t}
	}
	return p.shortMemory(0.25) // the most that α can be
}

// phi returns a bound on the process's φ-mixing coefficients, if they fall to zero.
func (p Process) phi() (bound theory.Mixing, mixes bool) {
	if p.Kind == Renewal || p.Kind == AR1 && p.Parameter != 0 {
		return theory.Mixing{}, false
	}
	return p.shortMemory(1), true // the most that φ can be
}

func (p Process) shortMemory(scale float64) theory.Mixing {
	switch {
	case p.Kind == IID || p.Parameter == 0:
		return theory.Mixing{}
	case p.Kind == Window:
		return theory.Mixing{Law: theory.List, Values: slices.Repeat([]float64{scale}, int(p.Parameter))}
	}
	return theory.Mixing{Law: theory.Geometric, A: scale, B: -math.Log(math.Abs(p.Parameter)), T: 1}
}
