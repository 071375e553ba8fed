package cpu

import (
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
	switch {
	case k.width > 256:
		return run / 8
	case k.width > 64:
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
	dst, prepared, scratch := linalg.NewRows[T](c.Count, x.Count), NewCoefficients(c), make([]Scratch[T], team.Size())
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
	size := run * min(4, 1+p.Count/(32*run))
	groups, scratch := (p.Count+size-1)/size, make([]Scratch[T], team.Size())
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

// Normal returns, for each row r of c, the sum over the rows j of x of kⱼ·weigh(r, j, kⱼ·c[r]), where
// kⱼ is the kernel between p's points and xⱼ. Each kernel value is computed once.
func (p *Points[T]) Normal(team parallel.Team, c linalg.Rows[T], x linalg.Rows[float64], weigh func(r, j int, fitted T) T) (linalg.Rows[T], error) {
	const chunk = 2048
	const wave = 64 * chunk // bounds the partial sums that are held at once
	type memory struct {
		Scratch[T]
		blocks []linalg.Rows[T] // one for each run
	}
	sum, workers := linalg.NewRows[T](c.Count, c.Length), make([]memory, team.Size())
	for start := 0; start < x.Count; start += wave {
		count := min(wave, x.Count-start)
		partial := linalg.NewRows[T]((count+chunk-1)/chunk, len(sum.Data))
		err := team.Chunks(count, chunk, func(worker, lo, hi int) {
			m, out := &workers[worker], partial.Row(lo/chunk)
			p.kernel.Embed(&m.queries, x.Slice(start+lo, start+hi))
			if m.blocks == nil {
				m.blocks = make([]linalg.Rows[T], (p.Count+run-1)/run)
			}
			for from := 0; from < hi-lo; from += strip {
				for k := range m.blocks {
					m.blocks[k].Resize(min(strip, hi-lo-from), linalg.Padded[T](min(run, p.Count-k*run)))
					p.block(m.blocks[k], k*run, &m.queries, from, &m.Scratch)
				}
				for j := range m.blocks[0].Count {
					values := func(k int) []T { return m.blocks[k].Row(j)[:min(run, p.Count-k*run)] }
					for r := range c.Count {
						var fitted T
						for k := range m.blocks {
							fitted += linalg.Dot(values(k), c.Row(r)[k*run:])
						}
						weight := weigh(r, start+lo+from+j, fitted)
						for k := range m.blocks {
							linalg.Axpy(out[r*c.Length+k*run:], weight, values(k))
						}
					}
				}
			}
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
