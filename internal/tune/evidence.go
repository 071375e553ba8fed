package tune

import (
	"cmp"
	"errors"
	"math"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/kernel"
)

// A Block is rows that are tuned on together. Blocks count as independent of each other.
type Block struct {
	X          linalg.Rows[float64]
	Y, Weights []float64
}

// Evidence is the negative log marginal likelihood, less its constant, and what comes with it. For
// A = K + diag(noise) and c = A⁻¹y,
//
//	loss = ½yᵀc + ½ ln det A,    ∂loss/∂θ = ½ Σᵢⱼ (A⁻¹ − ccᵀ)ᵢⱼ · ∂Aᵢⱼ/∂θ.
type Evidence struct {
	Loss float64
	// Gradient is by the parameters of [device.Derivatives], and last by the logarithm of a factor on the noise.
	Gradient []float64
	// Information approximates the Hessian by the same parameters. Where they far outnumber the rows,
	// it is left empty, and is Root·Rootᵀ.
	Information, Root linalg.Rows[float64]
	Coefficients      []float64 // c
}

// A Tuner holds the memory for one tuning at a time. The zero value is ready, and works on the processors.
// One with a Device must be closed.
type Tuner struct {
	Device device.Device

	work   device.Workspace
	single *likelihood[float32]
	double *likelihood[float64]
}

// Close frees the tuner's memory. It may be used again.
func (t *Tuner) Close() {
	if t.work != nil {
		t.work.Close()
	}
	*t = Tuner{Device: t.Device}
}

// When float32 serves: from so many rows it saves time, and with this margin its gradients are good enough.
const singleRows, singleMargin = 256, 30

// Evidence evaluates a process on a block, in float32 where that is accurate enough and saves time.
// The tuner remembers the block's rows, so they must not change, nor come with another process.
// It gives only the loss and the coefficients.
func (t *Tuner) Evidence(team parallel.Team, p *Process, names []string, b Block) (Evidence, error) {
	return t.evidence(team, p, names, b, toLoss)
}

// A depth is how much of the evidence is wanted. Each includes the loss, and the last two the gradient.
type depth int

const (
	toLoss depth = iota
	toInformation
	toRoot
)

func (t *Tuner) evidence(team parallel.Team, p *Process, names []string, b Block, wanted depth) (Evidence, error) {
	if t.work == nil {
		t.work = cpu.Or(t.Device).Open()
		t.single, t.double = newLikelihood(t.work.Single()), newLikelihood(t.work.Double())
	}
	noises := linalg.Filled(len(b.Y), p.Noise())
	for i, w := range b.Weights {
		noises[i] /= w
	}
	terms := p.Terms()
	peak := 1.0
	for _, term := range terms {
		peak += term.Factor()
	}
	k := device.Bind(kernel.Sum(append(terms, kernel.Constant())...), names, b.X.Row(b.X.Count/2))
	if len(b.Y) > singleRows && solve.SuitsFloat32(noises, peak, singleMargin) {
		e, err := t.single.evaluate(team, k, b, noises, wanted)
		if !errors.Is(err, linalg.ErrIndefinite) {
			return e, err
		}
	}
	return t.double.evaluate(team, k, b, noises, wanted)
}

// A likelihood keeps its memory from one evaluation to the next.
type likelihood[T linalg.Float] struct {
	derivatives               device.Derivatives[T]
	factor, scratch, products device.Matrix[T]
	directions                linalg.Matrix[T]
}

func newLikelihood[T linalg.Float](a device.Algebra[T]) *likelihood[T] {
	empty := func() device.Matrix[T] { return a.Matrix(linalg.Full, 0, 0) }
	return &likelihood[T]{derivatives: a.Derivatives(), factor: empty(), scratch: empty(), products: empty()}
}

func (l *likelihood[T]) evaluate(team parallel.Team, k *device.Kernel, b Block, noises []float64, wanted depth) (e Evidence, err error) {
	if err := l.derivatives.Factor(team, l.factor, k, b.X, noises); err != nil {
		return e, err
	}
	c := linalg.NewRows[T](1, linalg.Padded[T](b.X.Count))
	linalg.Convert(c.Data, b.Y)
	if e.Loss, err = l.solve(c); err != nil {
		return e, err
	}
	e.Coefficients = make([]float64, b.X.Count)
	linalg.Convert(e.Coefficients, c.Data[:b.X.Count])
	if wanted == toLoss {
		return e, nil
	}
	if err := l.curvature(team, &e, c.Data, noises, wanted); err != nil {
		return e, err
	}
	e.Gradient, err = l.gradient(team, c.Data, noises)
	return e, err
}

// curvature sets the evidence's information, or its root.
func (l *likelihood[T]) curvature(team parallel.Team, e *Evidence, c []T, noises []float64, wanted depth) (err error) {
	if err := l.whiten(team, c, noises); err != nil {
		return err
	}
	if wanted == toRoot {
		e.Root, err = l.root()
	} else {
		e.Information, err = l.information(team)
	}
	return err
}

// solve replaces y by c, and returns the loss.
func (l *likelihood[T]) solve(y linalg.Rows[T]) (loss float64, err error) {
	diagonal, err := l.factor.Diagonal()
	if err := cmp.Or(err, l.factor.SolveLower(y)); err != nil {
		return 0, err
	}
	var logDet float64
	for _, v := range diagonal {
		logDet += 2 * math.Log(float64(v))
	}
	loss = (float64(linalg.Dot(y.Data, y.Data)) + logDet) / 2
	return loss, l.factor.SolveUpper(y)
}

// whiten sets the scratch matrix's rows to L⁻¹vᵢ, with vᵢ = (∂A/∂θᵢ)c and A = LLᵀ.
func (l *likelihood[T]) whiten(team parallel.Team, c []T, noises []float64) error {
	byKernel, err := l.derivatives.Directions(team, c)
	if err != nil {
		return err
	}
	n, count := len(noises), byKernel.Count+1
	l.directions.Reshape(linalg.Full, count, n)
	clear(l.directions.Data())
	for i := range byKernel.Count {
		l.directions.SetRow(i, byKernel.Row(i)[:n])
	}
	for i, noise := range noises {
		*l.directions.At(count-1, i) = T(noise) * c[i]
	}
	l.scratch.Load(&l.directions)
	return l.factor.SolveRows(team, l.scratch)
}

// root returns the whitened directions over √2.
func (l *likelihood[T]) root() (root linalg.Rows[float64], err error) {
	whitened, err := l.scratch.Host()
	if err != nil {
		return root, err
	}
	root = linalg.NewRows[float64](l.directions.Rows, l.directions.Cols)
	row := make([]T, root.Length)
	for i := range root.Count {
		whitened.Row(row, i, 0)
		linalg.Convert(root.Row(i), row)
	}
	linalg.Scale(root.Data, math.Sqrt(0.5))
	return root, nil
}

// information returns the average information ½·vᵢᵀA⁻¹vⱼ. It stands in for the loss's Hessian
// (Gilmour, Thompson and Cullis 1995), is never indefinite, and needs no matrix for each parameter.
func (l *likelihood[T]) information(team parallel.Team) (information linalg.Rows[float64], err error) {
	count := l.directions.Rows
	l.products.Load(linalg.New[T](linalg.Lower, count, count))
	if err := l.products.AddProduct(team, 0.5, l.scratch, l.scratch); err != nil {
		return information, err
	}
	lower, err := l.products.Host()
	if err != nil {
		return information, err
	}
	information = linalg.NewRows[float64](count, count)
	for i := range count {
		for j := range i + 1 {
			v := float64(*lower.At(i, j))
			information.Row(i)[j], information.Row(j)[i] = v, v
		}
	}
	return information, nil
}

// gradient overwrites the factor.
func (l *likelihood[T]) gradient(team parallel.Team, c []T, noises []float64) ([]float64, error) {
	n, inverse := len(noises), l.factor
	if err := l.factor.Invert(team, inverse, l.scratch, linalg.Count(n), n); err != nil {
		return nil, err
	}
	diagonal, err := inverse.Diagonal()
	if err != nil {
		return nil, err
	}
	var byNoise float64
	for i, noise := range noises {
		byNoise += (float64(diagonal[i]) - float64(c[i])*float64(c[i])) * noise / 2
	}
	byKernel, err := l.derivatives.Gradient(team, inverse, c)
	return append(byKernel, byNoise), err
}
