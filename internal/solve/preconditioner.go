package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A preconditioner inverts FFᵀ + R, where R is the covariance of drift and noise, by Woodbury's
// identity: R⁻¹(v − F·(I + FᵀR⁻¹F)⁻¹·FᵀR⁻¹v). It has an R and a core for each variant.
type preconditioner[T linalg.Float] struct {
	f     device.Matrix[T]
	terms int
	steps []drift.Steps
	cores []device.Matrix[T]
}

// preconditionerRank makes building F cost about as much as the steps that remain.
func preconditionerRank(rows int) int {
	const perRoot = 10
	return int(perRoot * math.Sqrt(float64(rows)))
}

// newPreconditioner has at most the given rank, and takes at most half of the memory.
func newPreconditioner[T linalg.Float](s System, o Options, w device.Workspace, noises []float64, rank int, floor float64) (*preconditioner[T], error) {
	n := s.X.Count
	blocks := int(0.5 * o.room() / linalg.Bytes[T](linalg.Full, n, pivotBlock))
	rank = min(rank, n, max(1, blocks)*pivotBlock)
	if err := o.reserve(linalg.Bytes[T](linalg.Full, n, rank), "the iterative solver on %d rows", n); err != nil {
		return nil, err
	}
	floor = max(floor, slices.Min(noises)/float64(n))
	low, err := pivoted[T](o.Team, w, s.bind(s.Kernel, s.X), s.X, n, rank, floor, o.random(forPreconditioner))
	if err != nil {
		return nil, err
	}
	p := &preconditioner[T]{f: low.f, terms: len(s.Drift)}
	noises = slices.Clone(noises)
	floats.AddConst(max(0, floats.Sum(low.residual)/float64(n)), noises) // what F misses acts as noise
	for _, out := range s.variants() {
		steps := drift.NewFilter(s.Drift).Over(s.X, without(noises, out))
		core, err := p.core(o, w, steps)
		if err != nil {
			return nil, err
		}
		p.steps = append(p.steps, steps)
		p.cores = append(p.cores, core)
	}
	return p, nil
}

// core returns the factor of I + FᵀR⁻¹F.
func (p *preconditioner[T]) core(o Options, w device.Workspace, steps drift.Steps) (device.Matrix[T], error) {
	_, rank := p.f.Size()
	core := device.At[T](w).Matrix(linalg.Lower, rank, rank)
	defer core.Free()
	block := device.At[T](w).Block(rank, p.terms)
	size := o.traits().BlockRows
	for lo := 0; lo < len(steps); lo += size {
		whitened, err := block.LoadRows(o.Team, steps[lo:min(lo+size, len(steps))], p.f, lo)
		if err != nil {
			return nil, err
		}
		if err := core.AddProduct(o.Team, 1, whitened, whitened); err != nil {
			return nil, err
		}
	}
	if err := raiseDiagonal(core); err != nil {
		return nil, err
	}
	factor, _, err := factorRobustly(o.Team, w, core)
	return factor, err
}

func (p *preconditioner[T]) apply(team parallel.Team, dst, v rows, variants []int) error {
	for r := range v.Count {
		copy(dst.Row(r), v.Row(r))
	}
	p.invertNoise(dst, variants)
	if _, rank := p.f.Size(); rank == 0 {
		return nil
	}
	u := padded[T](dst)
	if err := p.project(team, u, variants); err != nil {
		return err
	}
	unpad(dst, u)
	subtractFrom(dst, v)
	p.invertNoise(dst, variants)
	return nil
}

// invertNoise replaces each row v by R⁻¹v.
func (p *preconditioner[T]) invertNoise(v rows, variants []int) {
	for r, variant := range variants {
		p.steps[variant].Solve(p.terms, v.Row(r))
	}
}

// project replaces each row u by F·core⁻¹·Fᵀu.
func (p *preconditioner[T]) project(team parallel.Team, u linalg.Rows[T], variants []int) error {
	t, err := p.f.TransposeTimes(team, u)
	if err != nil {
		return err
	}
	err = team.Try(u.Count, func(r int) error { return p.cores[variants[r]].Solve(team.Alone(), t.Slice(r, r+1)) })
	if err != nil {
		return err
	}
	clear(u.Data)
	return p.f.AddTimes(team, u, t)
}
