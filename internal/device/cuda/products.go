//go:build cuda && linux

package cuda

import (
	"cmp"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A stack is vectors in the GPU's memory.
type stack[T linalg.Float] struct {
	data          array[T]
	count, stride int
}

func (m *matrix[T]) stack() stack[T] { return stack[T]{m.data, m.cols, m.stride} }

// partials is the length of the partial sums that apply needs.
func partials(own, others, sides int) int {
	return own * min(mostSegments, ceiling(others, leastSegment)) * min(sides, mostSides)
}

// apply queues dst[s][i] = Σⱼ k(ownᵢ, otherⱼ)·v[s][j]. Any weights are a scale and an offset for each of those.
func (p *points[T]) apply(stream handle, all pairs, dst, v stack[T], partial, weights array[T]) {
	name := "applyFour"
	if v.count == 1 && p.isLean {
		name = "applyOne"
	}
	for first := 0; first < v.count; first += mostSides {
		sides := min(mostSides, v.count-first)
		var weightsAt address
		if weights.length > 0 {
			weightsAt = weights.from(2 * first * dst.stride).at
		}
		p.launch(stream, name, all.grid(), all, v.data.from(first*v.stride).at, v.stride, sides, partial.at)
		p.launch(stream, "total", over(all.own.count, sides),
			partial.at, all.segments(), sides, all.own.count, weightsAt, dst.data.from(first*dst.stride).at, dst.stride)
	}
}

func (p *points[T]) Multiply(team parallel.Team, dst, v linalg.Rows[T]) error {
	x, product := p.vectors(v, p.count), p.matrix(linalg.Full, p.count, v.Count)
	partial := newArray[T](p.workspace, partials(p.count, p.count, v.Count))
	p.apply(p.gpu.stream, p.between(p.list, p.list), product.stack(), x.stack(), partial, array[T]{})
	p.free(partial.at, x.data.at)
	return cmp.Or(product.moveTo(dst), team.Err())
}

func (p *points[T]) Predict(team parallel.Team, c linalg.Rows[T], x linalg.Rows[float64]) (linalg.Rows[T], error) {
	predicted := linalg.NewRows[T](c.Count, x.Count)
	coefficients := p.vectors(c, p.count)
	defer coefficients.Free()
	return predicted, p.pass(team, x.Count, passage[T]{
		in:      func(rows int) int { return rows * p.layout.stride },
		out:     func(rows int) int { return rows * c.Count },
		scratch: func(rows int) int { return partials(rows, p.count, c.Count) },
		stage:   func(in []T, lo, hi int) error { return embedRows(team, p.layout, in, x.Slice(lo, hi)) },
		work: func(stream handle, in, out, scratch array[T], rows int) {
			p.apply(stream, p.between(list{in.at, rows}, p.list), stack[T]{out, c.Count, rows}, coefficients.stack(), scratch, array[T]{})
		},
		collect: func(out []T, lo, hi int) {
			for r := range c.Count {
				copy(predicted.Row(r)[lo:hi], out[r*(hi-lo):])
			}
		},
	})
}

// Normal computes each kernel value twice, which is quicker than to store it and read it back. A chunk
// brings its points, and then their weights.
func (p *points[T]) Normal(team parallel.Team, c linalg.Rows[T], x linalg.Rows[float64], weigh device.Weigh[T]) (linalg.Rows[T], error) {
	sums, sides, stride := linalg.NewRows[T](c.Count, c.Length), c.Count, p.layout.stride
	coefficients := p.vectors(c, p.count)
	defer coefficients.Free()
	return sums, p.pass(team, x.Count, passage[T]{
		in:  func(rows int) int { return rows * (stride + 2*sides) },
		out: func(int) int { return p.count * sides },
		scratch: func(rows int) int {
			return rows*sides + max(partials(rows, p.count, sides), partials(p.count, rows, sides))
		},
		stage: func(in []T, lo, hi int) error {
			return cmp.Or(embedRows(team, p.layout, in, x.Slice(lo, hi)), writeWeights(team, in[(hi-lo)*stride:], weigh, sides, lo, hi))
		},
		work: func(stream handle, in, out, scratch array[T], rows int) {
			chunk, weighted := list{in.at, rows}, stack[T]{scratch, sides, rows}
			partial := scratch.from(rows * sides)
			p.apply(stream, p.between(chunk, p.list), weighted, coefficients.stack(), partial, in.from(rows*stride))
			p.apply(stream, p.between(p.list, chunk), stack[T]{out, sides, p.count}, weighted, partial, array[T]{})
		},
		collect: func(out []T, _, _ int) {
			for r := range sides {
				linalg.Axpy(sums.Row(r), 1, out[r*p.count:][:p.count])
			}
		},
	})
}

// writeWeights writes, for each side, the scale and the offset of each of the rows lo to hi−1.
func writeWeights[T linalg.Float](team parallel.Team, dst []T, weigh device.Weigh[T], sides, lo, hi int) error {
	const chunk = 8192 // rows that repay a worker's start
	return team.Chunks(hi-lo, chunk, func(_, from, to int) {
		for r := range sides {
			for j := from; j < to; j++ {
				at := 2 * (r*(hi-lo) + j)
				dst[at], dst[at+1] = weigh(r, lo+j)
			}
		}
	})
}
