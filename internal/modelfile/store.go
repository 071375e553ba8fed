package modelfile

import (
	"cmp"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
)

type storeFile struct {
	Doubted     [][3]float64 `json:"doubted,omitempty"` // each a time, a series and a value
	Bounds      [][4]float64 `json:"bounds,omitempty"`  // each a row, a side, a limit and a weight
	Totals      totalsFile   `json:"totals"`
	Summed      bool         `json:"sampled"`
	Thinning    int          `json:"thinning,omitempty"`
	Orthonormal bool         `json:"orthonormal,omitempty"`

	set, extremes labels.Set
}

type totalsFile struct {
	Labels      int64   `json:"labels"`
	LabelWeight float64 `json:"label_weight"`
	BlankWeight float64 `json:"blank_weight"`
}

func (s *storeFile) arrays(v visitor) {
	setArrays(v, &s.set)
	setArrays(v.within("extremes"), &s.extremes)
}

func setArrays(v visitor, s *labels.Set) {
	v.matrix("x", &s.X)
	v.matrix("y", &s.Y)
	v.vector("weights", &s.Weights)
}

// saveStore also returns any normal equations, which stand with their members.
func saveStore(store labels.Store) (saved storeFile, normal [][]float64) {
	saved = storeFile{Totals: totalsFile(store.Totals()), set: *store.Set()}
	for _, slip := range saved.set.Doubted {
		saved.Doubted = append(saved.Doubted, [3]float64{slip.Time, float64(slip.Series), slip.Value})
	}
	for i, b := range saved.set.Bounds {
		if b.Side != labels.At {
			saved.Bounds = append(saved.Bounds, [4]float64{float64(i), float64(b.Side), b.Limit, b.Weight})
		}
	}
	sums, summed := store.(*labels.Sums)
	if !summed {
		return saved, nil
	}
	saved.Summed = true
	saved.Thinning = sums.Thinning
	saved.Orthonormal = sums.Orthonormal
	if sums.Extremes != nil {
		saved.extremes = *sums.Extremes
	}
	return saved, sums.Normal
}

// loadBounds passes over any that a damaged file puts on no row.
func (s storeFile) loadBounds() []labels.Bound {
	if s.Bounds == nil || s.set.Y.Count != 1 {
		return nil
	}
	bounds := make([]labels.Bound, s.set.Len())
	for _, cells := range s.Bounds {
		if row := int(cells[0]); 0 <= row && row < len(bounds) {
			bounds[row] = labels.Bound{Side: labels.Side(cmp.Compare(cells[1], 0)), Limit: cells[2], Weight: cells[3]}
		}
	}
	return bounds
}

func (s storeFile) load(normal [][]float64) labels.Store {
	set, totals := s.set, labels.Totals(s.Totals)
	set.Doubted = each(s.Doubted, func(cells [3]float64) labels.Slip {
		return labels.Slip{Place: features.PlaceOf(cells[:]), Value: cells[2]}
	})
	if !s.Summed {
		set.Bounds = s.loadBounds()
		return labels.NewHeld(&set, totals)
	}
	sums := &labels.Sums{Sample: &set, Summed: totals, Normal: normal, Thinning: s.Thinning, Orthonormal: s.Orthonormal}
	if s.extremes.Len() > 0 {
		sums.Extremes = new(s.extremes)
	}
	return sums
}
