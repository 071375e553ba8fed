package lab

import (
	"cmp"
	"math"
	"slices"
)

// For s = 2 the kernel's norm is (∫f)² + ∫f′²/4π², so the estimators minimise
//
//	(1/n)·Σ f(xᵢ)² + ε·∫f′² + λ·(∫f)² − (2/m)·Σ yᵢf(xᵢ),  ε = λ/4π²,  with f(0) = f(1).
//
// Cut the circle at 0 and keep the first two terms: that is a ladder of resistors between the
// ordered points, each of which leaks 1/n to the ground. Its Green's function G comes from one
// sweep each way, with no subtraction, so repeated points do no harm. Closing the circle and
// penalising the mean each take one rank-one term from G. Fits and exact risks all cost O(n).

// A chain is that system for one set of inputs and one λ.
type chain struct {
	lambda float64
	x      []float64 // the nodes: 0, the inputs in order, and 1
	nodeOf []int32   // for each labelled row

	// Across the gap after node i, the response to a load further right falls by the factor
	// leftward[i], and the response to one further left by rightward[i].
	leftward, rightward []float64
	diagonal            []float64 // G(xᵢ, xᵢ)
	corrections         []spline  // the u of G − Σ u·uᵀ
}

// A spline is linear between its values at the nodes, plus bend·(x − xᵢ)(xᵢ₊₁ − x) in every gap.
type spline struct {
	values []float64
	bend   float64
}

func (s *spline) add(scale float64, other spline) {
	for i, value := range other.values {
		s.values[i] += scale * value
	}
	s.bend += scale * other.bend
}

// newChain takes the inputs of all rows, the labelled ones first.
func newChain(x []float64, labels int, lambda float64) *chain {
	type point struct {
		x   float64
		row int
	}
	points := make([]point, len(x))
	for row, value := range x {
		points[row] = point{value, row}
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	c := &chain{lambda: lambda, x: make([]float64, len(x)+2), nodeOf: make([]int32, labels)}
	for i, p := range points {
		c.x[i+1] = p.x
		if p.row < labels {
			c.nodeOf[p.row] = int32(i + 1)
		}
	}
	c.x[len(x)+1] = 1
	c.sweep()
	c.close()
	return c
}

func (c *chain) gap(i int) float64  { return c.x[i+1] - c.x[i] }
func (c *chain) stiffness() float64 { return c.lambda / (4 * math.Pi * math.Pi) }
func (c *chain) rows() int          { return len(c.x) - 2 }

// sweep finds G from the conductance to the ground that each node sees on its left and on its right.
func (c *chain) sweep() {
	last := len(c.x) - 1
	leak := 1 / float64(c.rows())
	resistance := 1 / c.stiffness()
	c.leftward, c.rightward = make([]float64, last), make([]float64, last)
	c.diagonal = make([]float64, last+1)
	var left, right float64
	for i := range last {
		if i > 0 {
			left += leak
		}
		c.diagonal[i] = left
		c.leftward[i] = 1 / (1 + c.gap(i)*resistance*left)
		left *= c.leftward[i]
	}
	c.diagonal[last] = 1 / left
	for i := last - 1; i >= 0; i-- {
		c.rightward[i] = 1 / (1 + c.gap(i)*resistance*right)
		right *= c.rightward[i]
		c.diagonal[i] = 1 / (c.diagonal[i] + right)
		right += leak
	}
}

// close imposes f(0) = f(1), then the penalty on the mean.
func (c *chain) close() {
	last := len(c.x) - 1
	correct := func(response spline, weight float64) {
		u := spline{values: make([]float64, len(c.x))}
		u.add(1/math.Sqrt(weight), response)
		c.corrections = append(c.corrections, u)
	}
	ends := make([]float64, len(c.x))
	ends[0], ends[last] = 1, -1
	seam := spline{values: c.green(ends)}
	correct(seam, seam.values[0]-seam.values[last])

	one := spline{values: slices.Repeat([]float64{1}, len(c.x))}
	uniform := spline{values: c.green(c.loads(one)), bend: 1 / (2 * c.stiffness())}
	uniform.add(-c.product(c.corrections[0], one), c.corrections[0])
	correct(uniform, 1/c.lambda+c.product(uniform, one))
}

// green returns G applied to point loads at the nodes.
func (c *chain) green(loads []float64) []float64 {
	values := slices.Clone(loads)
	for i, factor := range c.leftward {
		values[i+1] += factor * values[i]
	}
	var fromRight float64
	for i := len(values) - 1; i >= 0; i-- {
		values[i] = (values[i] + fromRight) * c.diagonal[i]
		if i > 0 {
			fromRight = c.rightward[i-1] * (fromRight + loads[i])
		}
	}
	return values
}

// loads returns the point loads that move the nodes as the spread load s does: its integrals
// against the hat functions.
func (c *chain) loads(s spline) []float64 {
	loads := make([]float64, len(c.x))
	for i := range len(c.x) - 1 {
		h := c.gap(i)
		a, b := s.values[i], s.values[i+1]
		bulge := s.bend * h * h / 12
		loads[i] += h * ((2*a+b)/6 + bulge)
		loads[i+1] += h * ((a+2*b)/6 + bulge)
	}
	return loads
}

// product returns ∫u·v, which is a polynomial in each gap and so has a closed form.
func (c *chain) product(u, v spline) float64 {
	var sum float64
	for i := range len(c.x) - 1 {
		h := c.gap(i)
		u0, u1 := u.values[i], u.values[i+1]
		v0, v1 := v.values[i], v.values[i+1]
		uBend, vBend := u.bend*h*h, v.bend*h*h
		sum += h * ((u0*(2*v0+v1)+u1*(v0+2*v1))/6 + (uBend*(v0+v1)+vBend*(u0+u1))/12 + uBend*vBend/30)
	}
	return sum
}

// error2 returns the squared error of the fit to the labels y.
func (c *chain) error2(t *target, y []float64) float64 {
	loads := make([]float64, len(c.x))
	for row, node := range c.nodeOf {
		loads[node] = y[row] / float64(len(y))
	}
	fit := spline{values: c.green(loads)}
	for _, u := range c.corrections {
		var weight float64
		for _, node := range c.nodeOf {
			weight += u.values[node] * loads[node]
		}
		fit.add(-weight, u)
	}
	coefficients := loads[1 : c.rows()+1] // from y′ − Kc = nλc
	for i := range coefficients {
		coefficients[i] = (coefficients[i] - fit.values[i+1]/float64(c.rows())) / c.lambda
	}
	return t.error2(c.x[1:c.rows()+1], coefficients, c.product(fit, fit))
}
