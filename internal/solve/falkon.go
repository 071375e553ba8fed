package solve

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

const (
	// centresTolerance lies far below the error of the approximation itself.
	centresTolerance = 3e-4
	// samplePerCentre is the rows, for each centre, whose sums are near enough to those of all.
	samplePerCentre = 8
)

// iterateOnCentres solves the Nyström system by conjugate gradients, in the manner of Falkon (Rudi,
// Carratino and Rosasco 2017), with the sums over a sample of the rows as the preconditioner.
// It gives up with errSlow as soon as it expects to need more than limit steps.
func iterateOnCentres(s System, o Options, limit float64) (*Solution, error) {
	sums, err := NewSums(s, o, false)
	if err != nil {
		return nil, err
	}
	defer sums.Close()
	f := &falkon{System: s, team: o.Team, sums: sums, masks: Masks(s.Folds, s.X.Count)}
	if err := f.sumSample(); err != nil {
		return nil, err
	}
	c := linalg.NewRows[float64](len(f.factors)*s.Y.Count, s.Centres.Count)
	r, err := sums.centres.Normal(o.Team, c, s.X, func(system, row int) (scale, offset float64) {
		return 0, f.weight(system, row) * s.Y.Row(system % s.Y.Count)[row]
	})
	if err != nil {
		return nil, err
	}
	solution := &Solution{Solver: Nystrom, Centres: s.Centres}
	squares := make([]float64, s.Y.Count)
	for side := range squares {
		squares[side] = square(s.Y.Row(side))
	}
	it := iteration{
		multiply:     f.multiply,
		precondition: f.precondition,
		// rᵀH⁻¹r is about the squared error of the fitted values.
		excess: func(system int, r, z []float64) float64 {
			size := shortOf(linalg.Dot(r, z), squares[system%s.Y.Count])
			if system == 0 {
				solution.Residual = size
			}
			return size / centresTolerance
		},
		proceed: pace(o, limit),
	}
	if err := it.run(c, r); err != nil {
		return nil, err
	}
	solution.Iterations = it.steps
	if o.Probe {
		if err := sums.probe(solution, s, o, f.factors[0], f.scale); err != nil {
			return nil, err
		}
	}
	return solution, sums.finish(solution, s, o, c)
}

// A falkon is the operators of an iteration on centres. Its systems are each variant's right-hand sides in turn.
type falkon struct {
	System
	team    parallel.Team
	masks   []uint64
	sums    *Sums                    // over the sample
	scale   float64                  // the rows that one of the sample stands for
	factors []device.Matrix[float64] // for each variant
}

func (f *falkon) sumSample() error {
	sample := linalg.Spread(f.X.Count, samplePerCentre*f.Centres.Count)
	f.scale = float64(f.X.Count) / float64(len(sample))
	err := f.sums.Add(f.team.Watched(nil), f.X.Pick(sample), f.Y.PickColumns(sample), linalg.Pick(f.Weights, sample), linalg.Pick(f.masks, sample))
	if err != nil {
		return err
	}
	for variant := range f.sums.parts {
		factor, _, err := f.sums.factor(f.team, variant, f.scale, f.Noise)
		if err != nil {
			return err
		}
		f.factors = append(f.factors, factor)
	}
	return nil
}

func (f *falkon) weight(system, row int) float64 {
	fold := system/f.Y.Count - 1
	switch {
	case fold >= 0 && f.masks[row]>>fold&1 == 1:
		return 0
	case f.Weights == nil:
		return 1
	}
	return f.Weights[row]
}

// multiply sets each row of dst to ΦᵀWΦ + noise·Kₘₘ times that row of v.
func (f *falkon) multiply(dst, v rows, which []int) error {
	normal, err := f.sums.centres.Normal(f.team, v, f.X, func(r, row int) (scale, offset float64) { return f.weight(which[r], row), 0 })
	if err != nil {
		return err
	}
	err = multiply(f.team, f.sums.centres, make([]float64, v.Length), dst, v)
	linalg.Scale(dst.Data[:len(normal.Data)], f.Noise)
	linalg.Axpy(dst.Data, 1, normal.Data)
	return err
}

func (f *falkon) precondition(dst, v rows, which []int) error {
	return f.team.Try(v.Count, func(r int) error {
		return solveWith(f.team.Alone(), f.factors[which[r]/f.Y.Count], dst.Slice(r, r+1), v.Slice(r, r+1))
	})
}
