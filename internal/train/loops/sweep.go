package loops

import (
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A sweep is least squares of a design's last column on those that have been taken (Goodnight 1979).
type sweep struct {
	products linalg.Rows[float64]
	sizes    []float64 // each column's squares, at the start
}

func newSweep(team parallel.Team, design linalg.Rows[float64]) (sweep, error) {
	columns := linalg.Pack(design.Transposed())
	products, err := linalg.Products(team, columns, columns)
	s := sweep{products: products}
	for k := range products.Count {
		s.sizes = append(s.sizes, products.Row(k)[k])
	}
	return s, err
}

// damped returns a copy in which each weight costs a share of its column's squares.
func (s sweep) damped(share float64) sweep {
	s.products = s.products.Clone()
	for k, size := range s.sizes[:s.last()] {
		s.products.Row(k)[k] += share * size
	}
	return s
}

func (s sweep) last() int { return len(s.sizes) - 1 }

// left is the squares that remain.
func (s sweep) left() float64 { return s.products.Row(s.last())[s.last()] }

// isFree reports whether a column is neither taken nor all but spanned by those that are.
func (s sweep) isFree(k int) bool {
	const spanned = 1e-11 // of its squares: what rounding leaves
	return s.products.Row(k)[k] > spanned*s.sizes[k]
}

// gain is the squares that taking a column would explain.
func (s sweep) gain(k int) float64 {
	if !s.isFree(k) {
		return 0
	}
	row := s.products.Row(k)
	return row[s.last()] * row[s.last()] / row[k]
}

// take eliminates a column from every other row. Its own diagonal becomes 0, which marks it as taken.
func (s sweep) take(k int) {
	pivot := s.products.Row(k)
	linalg.Scale(pivot, 1/pivot[k])
	pivot = slices.Clone(pivot)
	for i := range s.products.Count {
		if row := s.products.Row(i); i != k {
			linalg.Axpy(row, -row[k], pivot)
		}
	}
	s.products.Row(k)[k] = 0
}

// takeFirst takes those of the first so many columns that are free, and lists them.
func (s sweep) takeFirst(count int) (taken []int) {
	for k := range count {
		if s.isFree(k) {
			s.take(k)
			taken = append(taken, k)
		}
	}
	return taken
}

// best returns the column that would gain most.
func (s sweep) best() (best int) {
	for k := range s.last() {
		if s.gain(k) > s.gain(best) {
			best = k
		}
	}
	return best
}

// weight is that of a column that has been taken.
func (s sweep) weight(k int) float64 { return s.products.Row(k)[s.last()] }
