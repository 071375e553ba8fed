package gains

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

// A selection picks regressors one by one, each the best for what those before leave of some values.
// The values and the candidates must have the mean 0. It overwrites both.
type selection struct {
	left       []float64
	candidates [][]float64
	sizes      []float64 // the candidates' squares at first
}

func newSelection(values []float64, candidates [][]float64) *selection {
	s := &selection{left: values, candidates: candidates}
	for _, c := range candidates {
		s.sizes = append(s.sizes, linalg.Dot(c, c))
	}
	return s
}

func (s *selection) square() float64 { return linalg.Dot(s.left, s.left) }

// best returns the candidate that lowers the square most, and by how much. It is −1 if none is left.
func (s *selection) best() (best int, gain float64) {
	const leastNew = 1e-6 // of a candidate's square, so that no two coefficients all but cancel
	best = -1
	for k, c := range s.candidates {
		along, size := linalg.Dot(c, s.left), linalg.Dot(c, c)
		if size > leastNew*s.sizes[k] && along*along/size > gain {
			best, gain = k, along*along/size
		}
	}
	return best, gain
}

// take projects a candidate out of the values and of all candidates.
func (s *selection) take(k int) {
	unit := slices.Clone(s.candidates[k])
	linalg.Scale(unit, 1/math.Sqrt(linalg.Dot(unit, unit)))
	linalg.Axpy(s.left, -linalg.Dot(s.left, unit), unit)
	for _, c := range s.candidates {
		linalg.Axpy(c, -linalg.Dot(c, unit), unit)
	}
}

// findCompanions names, for each input, the few others that explain nearly all of its readings.
func (s *study) findCompanions(effects []effect) {
	const (
		mostLeft       = 0.1 // of its variance: the usual limit of 10 on the variance inflation factor
		mostCompanions = 3
		labelsEach     = 5 // for each companion, since a few labels fit anything
		mostRows       = 1000
	)
	chosen := linalg.Spread(s.x.Count, mostRows)
	var known []*effect
	var readings rows
	for k := range effects[:min(len(effects), mostBounded)] {
		if own := s.sensors[effects[k].input].readings; own != nil && effects[k].Gain != nil {
			known = append(known, &effects[k])
			readings.Append(standardised(linalg.Pick(own, chosen)))
		}
	}
	for k, e := range known {
		copied, others := readings.Clone(), make([][]float64, len(known))
		for l := range known {
			others[l] = copied.Row(l)
		}
		own := slices.Clone(others[k])
		clear(others[k])
		picking := newSelection(own, others)
		whole := picking.square()
		var names []string
		for len(names) < min(mostCompanions, len(chosen)/labelsEach-1) {
			best, _ := picking.best()
			if best < 0 {
				break
			}
			picking.take(best)
			names = append(names, known[best].Name)
			if e.MovesWith == nil && picking.square() < mostLeft*whole {
				e.MovesWith = slices.Clone(names)
			}
		}
		e.alone = picking.square() / whole
	}
}
