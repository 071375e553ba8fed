package cpu

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// The products below work through the kernel matrix in strips of this size, and store no more of it.
// A run is a whole number of panels on every instruction set.
const (
	run   = 384
	strip = stage / run
)

// run is shorter for wide points, so that a run of them stays in the second-level cache.
func (k *Kernel[T]) run() int {
	const wide, veryWide = 64, 256
	switch {
	case k.width > veryWide:
		return run / 8
	case k.width > wide:
		return run / 4
	}
	return run
}

// blocks calls use with the kernel between p's points first to end−1 and q's points lo to hi−1, a
// strip at a time: values[j][i] is for p's point at+i and q's point from+j.
func (p *Points[T]) blocks(first, end int, q *Points[T], lo, hi int, s *Scratch[T], use func(values linalg.Rows[T], at, from int)) {
	run := p.kernel.run()
	width, strip := run, stage/run
	if hi-lo == 1 { // a lone row has the stage to itself
		width = stage
	}
	for at := first; at < end; at += width {
		count := min(width, end-at)
		for from := lo; from < hi; from += strip {
			s.block.Resize(min(strip, hi-from), linalg.Padded[T](count))
			p.block(s.block, at, q, from, s)
			use(s.block.Columns(0, count), at, from)
		}
	}
}

// Coefficients are a row of weights on the points for each of several functions.
type Coefficients[T linalg.Float] struct {
	linalg.Rows[T]
	packed *linalg.Matrix[T] // if they are many
}

// NewCoefficients prepares rows, which must not change afterwards.
func NewCoefficients[T linalg.Float](c linalg.Rows[T]) Coefficients[T] {
	if linalg.FillsPanel[T](c.Count) {
		return Coefficients[T]{c, linalg.Pack(c)}
	}
	return Coefficients[T]{Rows: c}
}

// Evaluate sets dst[r][j] to Σᵢ c[r][i]·k(pᵢ, xⱼ). A row's result does not depend on the rows beside it.
func (p *Points[T]) Evaluate(dst linalg.Rows[T], c Coefficients[T], x linalg.Rows[float64], s *Scratch[T]) {
	p.kernel.Embed(&s.queries, x)
	p.evaluate(dst, c, &s.queries, 0, s)
}

// evaluate is Evaluate at q's points from lo on.
func (p *Points[T]) evaluate(dst linalg.Rows[T], c Coefficients[T], q *Points[T], lo int, s *Scratch[T]) {
	s.sums.Resize(dst.Length, c.Count)
	if c.packed != nil {
		s.sums.Resize(dst.Length, linalg.Padded[T](c.Count))
	}
	clear(s.sums.Data)
	p.blocks(0, p.Count, q, lo, lo+dst.Length, s, func(values linalg.Rows[T], at, from int) {
		sums := s.sums.Slice(from-lo, from-lo+values.Count)
		if c.packed != nil {
			c.packed.AddDots(sums, 0, at, values)
			return
		}
		for i, run := 0, p.kernel.run(); i < values.Length; i += run { // a lone row is summed in the same runs as any other
			linalg.AddRowDots(sums, values.Columns(i, min(i+run, values.Length)), c.Columns(at+i, c.Length))
		}
	})
	for r := range dst.Count {
		for j := range dst.Length {
			dst.Data[r*dst.Stride+j] = s.sums.Data[j*s.sums.Stride+r]
		}
	}
}

// queryChunk is how many rows a worker predicts at once.
const queryChunk = 96

// Predict is Evaluate by a team, into new rows.
func (p *Points[T]) Predict(team parallel.Team, c linalg.Rows[T], x linalg.Rows[float64]) (linalg.Rows[T], error) {
	dst := linalg.NewRows[T](c.Count, x.Count)
	prepared := NewCoefficients(c)
	scratch := make([]Scratch[T], team.Size())
	return dst, team.Chunks(x.Count, queryChunk, func(worker, lo, hi int) {
		p.Evaluate(dst.Columns(lo, hi), prepared, x.Slice(lo, hi), &scratch[worker])
	})
}

// Unexplained sets dst[j] to k(xⱼ, xⱼ) − ‖Wkⱼ‖², where kⱼ is the kernel between p's points and xⱼ.
// With W = L⁻¹ from Factor, that is a Gaussian process's variance. p has at most 384 points.
func (p *Points[T]) Unexplained(dst []float64, w *linalg.Matrix[T], x linalg.Rows[float64], s *Scratch[T]) {
	p.kernel.Embed(&s.queries, x)
	s.block.Resize(x.Count, linalg.Padded[T](p.Count))
	p.block(s.block, 0, &s.queries, 0, s)
	s.term.Resize(x.Count, s.block.Length)
	for h, at := linalg.Height[T](), 0; at < p.Count; at += h {
		w.Dots(s.term.Columns(at, at+h), at, s.block.Columns(0, min(at+h, p.Count)))
	}
	for j := range x.Count {
		dst[j] = max(0, s.queries.Diagonal(j)-float64(linalg.Dot(s.term.Row(j), s.term.Row(j))))
	}
}

// Multiply sets each row of dst to K times that row of v. For a few rows it computes half of K.
//
// The points are cut into groups. Round r takes the pairs of groups whose numbers add up to r,
// modulo their count, so no two tasks of a round touch the same group and the sums have a fixed order.
func (p *Points[T]) Multiply(team parallel.Team, dst, v linalg.Rows[T]) error {
	const enoughGroups, mostRuns = 32, 4 // to share among the workers, and to stay in the second-level cache
	size := run * min(mostRuns, 1+p.Count/(enoughGroups*run))
	groups := (p.Count + size - 1) / size
	scratch := make([]Scratch[T], team.Size())
	if c := NewCoefficients(v.Columns(0, p.Count)); c.packed != nil {
		return team.Chunks(p.Count, queryChunk, func(worker, lo, hi int) { p.evaluate(dst.Columns(lo, hi), c, p, lo, &scratch[worker]) })
	}
	for r := range dst.Count {
		clear(dst.Row(r))
	}
	for round := range groups {
		err := team.For(groups, func(worker, a int) {
			b := (round - a + groups) % groups
			if b > a {
				return
			}
			p.blocks(a*size, min(p.Count, (a+1)*size), p, b*size, min(p.Count, (b+1)*size), &scratch[worker], func(values linalg.Rows[T], at, from int) {
				for r := range v.Count {
					in, out := v.Data[r*v.Stride:], dst.Data[r*dst.Stride:]
					linalg.AddRowDots(linalg.Rows[T]{Data: out[from:], Count: values.Count, Length: 1, Stride: 1}, values, v.Slice(r, r+1).Columns(at, v.Length))
					for j := 0; a != b && j < values.Count; j++ {
						linalg.Axpy(out[at:], in[from+j], values.Row(j))
					}
				}
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Normal is that of [device.Points]. Each kernel value is computed once.
func (p *Points[T]) Normal(team parallel.Team, c linalg.Rows[T], x linalg.Rows[float64], weigh device.Weigh[T]) (linalg.Rows[T], error) {
	const chunk = 2048
	const wave = 64 * chunk // bounds the partial sums that are held at once
	sum := linalg.NewRows[T](c.Count, c.Length)
	workers := make([]normalScratch[T], team.Size())
	for start := 0; start < x.Count; start += wave {
		count := min(wave, x.Count-start)
		partial := linalg.NewRows[T]((count+chunk-1)/chunk, len(sum.Data))
		err := team.Chunks(count, chunk, func(worker, lo, hi int) {
			p.addNormal(partial.Row(lo/chunk), c, x.Slice(start+lo, start+hi), start+lo, weigh, &workers[worker])
		})
		if err != nil {
			return sum, err
		}
		for i := range partial.Count {
			linalg.Axpy(sum.Data, 1, partial.Row(i))
		}
	}
	return sum, nil
}

type normalScratch[T linalg.Float] struct {
	Scratch[T]
	blocks []linalg.Rows[T] // one for each run
}

// addNormal adds to sums the part of the rows x, which are numbered from first on.
func (p *Points[T]) addNormal(sums []T, c linalg.Rows[T], x linalg.Rows[float64], first int, weigh device.Weigh[T], s *normalScratch[T]) {
	p.kernel.Embed(&s.queries, x)
	if s.blocks == nil {
		s.blocks = make([]linalg.Rows[T], (p.Count+run-1)/run)
	}
	for from := 0; from < x.Count; from += strip {
		for k := range s.blocks {
			s.blocks[k].Resize(min(strip, x.Count-from), linalg.Padded[T](min(run, p.Count-k*run)))
			p.block(s.blocks[k], k*run, &s.queries, from, &s.Scratch)
		}
		for j := range s.blocks[0].Count {
			values := func(k int) []T { return s.blocks[k].Row(j)[:min(run, p.Count-k*run)] }
			for r := range c.Count {
				var fitted T
				for k := range s.blocks {
					fitted += linalg.Dot(values(k), c.Row(r)[k*run:])
				}
				scale, offset := weigh(r, first+from+j)
				for k := range s.blocks {
					linalg.Axpy(sums[r*c.Length+k*run:], scale*fitted+offset, values(k))
				}
			}
		}
	}
}
