package views

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
)

// A pursuit picks features that explain what a member leaves of some labels. Both are whitened by that
// member's covariance. A feature z then gains ½(zᵀr)²/(zᵀz + slopePenalty) in log likelihood, in units of
// the variance of r, once the other picks are projected out of z and out of the labels r.
type pursuit struct {
	factor *linalg.Matrix[float32]
	y      []float32
	labels int
	picks  []vectors
}

// vectors are the whitened features that are picked together.
type vectors [][]float32

const (
	slopePenalty = 0.05 // keeps a feature that is all but 0 from gaining
	leastPrice   = 3    // in log likelihood, of any pick
	// With at least this noise, and this weight, the whitening is sound in float32.
	leastSearchNoise, leastSearchWeight = 0.01, 1e-6
)

// newPursuit returns one on some of a set's labels, or nil if the member cannot be fitted to them.
func newPursuit(team parallel.Team, m model.Member, set *labels.Set, which []int, names []string) *pursuit {
	x, noises := set.X.Pick(which), linalg.Pick(set.Weights, which)
	for i, w := range noises {
		if set.IsBound(which[i]) { // it has no value yet
			w = 0
		}
		noises[i] = max(m.Noise, leastSearchNoise) / max(w, leastSearchWeight)
	}
	p := &pursuit{factor: new(linalg.Matrix[float32]), labels: len(which)}
	points := cpu.Compile[float32](m.Drift.Added(m.Kernel), names, x.Row(x.Count/2)).Pack(nil, x)
	if points.Factor(team, p.factor, noises) != nil {
		return nil
	}
	y := linalg.NewRows[float32](1, linalg.Padded[float32](p.labels))
	linalg.Convert(y.Data, linalg.Pick(set.Y.Row(0), which))
	linalg.SolveLower(p.factor, y)
	p.y = y.Data
	return p
}

// whiten returns a matrix's rows, which have a column for each label, whitened. It overwrites the matrix.
func (p *pursuit) whiten(team parallel.Team, m *linalg.Matrix[float32]) (linalg.Rows[float32], error) {
	err := linalg.SolveRight(team, m, p.factor)
	whitened := linalg.NewRows[float32](m.Rows, len(p.y))
	for i := range m.Rows {
		m.Row(whitened.Row(i)[:p.labels], i, 0)
	}
	return whitened, err
}

// A remainder is what some picks leave of the labels.
type remainder struct {
	basis    vectors // of the picks, orthonormal but for the penalty
	residual []float32
	labels   int
}

// none stands for no pick.
const none = -1

// without returns what all the picks but one leave.
func (p *pursuit) without(pick int) remainder {
	r := remainder{residual: p.y, labels: p.labels}
	for i, picked := range p.picks {
		if i != pick {
			r = r.after(picked)
		}
	}
	return r
}

// after returns what is left once some more features are projected out.
func (r remainder) after(more vectors) remainder {
	r.residual = slices.Clone(r.residual)
	for _, z := range more {
		z = slices.Clone(z)
		for _, q := range r.basis {
			linalg.Axpy(z, -linalg.Dot(q, z), q)
		}
		linalg.Scale(z, float32(1/math.Sqrt(float64(linalg.Dot(z, z))+slopePenalty)))
		linalg.Axpy(r.residual, -linalg.Dot(z, r.residual), z)
		r.basis = append(slices.Clip(r.basis), z)
	}
	return r
}

func (r remainder) squares() float64 { return float64(linalg.Dot(r.residual, r.residual)) }

// gainOf turns explained squares into log likelihood.
func (r remainder) gainOf(explained float64) float64 {
	return explained / r.squares() * float64(r.labels) / 2
}

// gain is that of some more features.
func (r remainder) gain(more vectors) float64 {
	return r.gainOf(r.squares() - r.after(more).squares())
}

// trust returns the share of some more features' gain that can be believed. The gain takes what they leave
// for white noise. If that has the autocorrelation ρ, the labels are worth (1 − ρ)/(1 + ρ) of their number.
func (r remainder) trust(more vectors) float64 {
	left := r.after(more)
	persistence := max(0, float64(linalg.Dot(left.residual[1:], left.residual))/left.squares())
	return (1 - persistence) / (1 + persistence)
}

// left returns what the picks leave of the labels, no longer whitened.
func (p *pursuit) left() []float64 {
	residual, row, left := p.without(none).residual, make([]float32, p.labels), make([]float64, p.labels)
	for i := range left {
		p.factor.Row(row[:i+1], i, 0)
		left[i] = float64(linalg.Dot(row[:i+1], residual))
	}
	return left
}

// explained is the share of the whitened labels that the picks explain.
func (p *pursuit) explained() float64 {
	return 1 - p.without(none).squares()/float64(linalg.Dot(p.y, p.y))
}
