package lab

import "math"

// An influence describes the fit g to a single label, as far as its inner product with another needs.
// For labels at nodes i ≤ j, integrating to the left of i, between the two and to the right of j gives
//
//	∫G(·, xᵢ)·G(·, xⱼ) = G(xᵢ, xⱼ)·(asLeftᵢ + asRightⱼ),  G(xᵢ, xⱼ) = G(xⱼ, xⱼ)·exp(depthᵢ − depthⱼ)
//
// and each correction takes u(xᵢ)·z(xⱼ) + z(xᵢ)·u(xⱼ) from that.
type influence struct {
	node            int32
	diagonal, depth float64
	asLeft, asRight float64
	u, z            [2]float64
}

func (g *influence) product(other *influence) float64 {
	const vanishes = -45 // exp of less is lost in rounding
	if g.node > other.node {
		g, other = other, g
	}
	var sum float64
	if decay := g.depth - other.depth; decay > vanishes {
		sum = other.diagonal * math.Exp(decay) * (g.asLeft + other.asRight)
	}
	for a := range g.u {
		sum -= g.u[a]*other.z[a] + g.z[a]*other.u[a]
	}
	return sum
}

// influences returns one influence for each labelled row.
func (c *chain) influences() []influence {
	nodes := len(c.x)
	// The integrals of a response's square on either side of its load, for a peak of 1;
	// the integral of G(x, x) from 0; and the logarithm of the fall from each node to 0.
	leftEnergy, rightEnergy := make([]float64, nodes), make([]float64, nodes)
	trace, depth := make([]float64, nodes), make([]float64, nodes)
	for i, a := range c.leftward {
		h := c.gap(i)
		b := c.rightward[i]
		leftEnergy[i+1] = a*a*leftEnergy[i] + h*(1+a+a*a)/3
		trace[i+1] = trace[i] + c.diagonal[i+1]/b*h*(1+2*a+2*b+a*b)/6
		depth[i+1] = depth[i] - math.Log(a)
	}
	for i := nodes - 2; i >= 0; i-- {
		b := c.rightward[i]
		rightEnergy[i] = b*b*rightEnergy[i+1] + c.gap(i)*(1+b+b*b)/3
	}

	influences := make([]influence, len(c.nodeOf))
	for row, i := range c.nodeOf {
		influences[row] = influence{
			node: i, diagonal: c.diagonal[i], depth: depth[i],
			asLeft:  c.diagonal[i]*leftEnergy[i] - trace[i],
			asRight: c.diagonal[i]*rightEnergy[i] + trace[i],
		}
	}
	for a, u := range c.corrections {
		z := spline{values: c.green(c.loads(u))} // Gu − ½·Σ ⟨u, v⟩·v
		for _, v := range c.corrections {
			z.add(-c.product(u, v)/2, v)
		}
		for row, i := range c.nodeOf {
			influences[row].u[a], influences[row].z[a] = u.values[i], z.values[i]
		}
	}
	return influences
}

// risk returns the exact risk, given the target at the labelled rows. It costs O(n + m·len(rho)).
func (c *chain) risk(t *target, signal []float64, noise float64, rho []float64) risk {
	influences := c.influences()
	labels := float64(len(signal))
	overlap := func(lag int) (sum float64) {
		for i := lag; i < len(influences); i++ {
			sum += influences[i-lag].product(&influences[i])
		}
		return sum / (labels * labels)
	}
	return newRisk(c.error2(t, signal), overlap, noise, rho)
}
