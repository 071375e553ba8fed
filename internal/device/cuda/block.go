//go:build cuda && linux

package cuda

import (
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// mostTerms is MostTerms of elements.cuh.
const mostTerms = 4

const _ = uint(mostTerms - drift.MaxTerms) // which must be enough

// A step is Step of elements.cuh.
type step[T linalg.Float] struct {
	slot       int64
	scale, _   T
	fade, gain [mostTerms]T
}

type block[T linalg.Float] struct {
	features *matrix[T]
	terms    int
	slots    map[int]int // of each series in the memory
	memory   array[T]
}

func (a algebra[T]) Block(features, terms int) device.Block[T] {
	return &block[T]{features: a.matrix(linalg.Full, features, 0), terms: terms, slots: map[int]int{}}
}

func (b *block[T]) LoadKernel(team parallel.Team, steps drift.Steps, centres device.Points[T], x linalg.Rows[float64]) (device.Matrix[T], error) {
	m, p := b.features, centres.(*points[T])
	host := make([]T, x.Count*p.layout.stride)
	if err := embedRows(team, p.layout, host, x); err != nil {
		return nil, err
	}
	rows := uploaded(m.workspace, host)
	m.Reshape(linalg.Full, m.rows, len(steps))
	p.fill(m, list{rows.at, x.Count})
	m.free(rows.at)
	b.whiten(steps)
	return m, m.outcome(team)
}

func (b *block[T]) LoadRows(team parallel.Team, steps drift.Steps, f device.Matrix[T], first int) (device.Matrix[T], error) {
	m, from := b.features, own(f)
	m.Reshape(linalg.Full, m.rows, len(steps))
	m.blend(m.copyOf(view{from.at(first, 0), from.stride, 1}))
	b.whiten(steps)
	return m, m.outcome(team)
}

func (b *block[T]) whiten(steps drift.Steps) {
	m, span := b.features, len(steps)
	if b.terms == 0 {
		if !slices.ContainsFunc(steps, func(s drift.Step) bool { return s.Scale != 1 }) {
			return
		}
		span = 64 // without memory the steps can be shared out
	}
	host := make([]step[T], len(steps))
	for i := range steps {
		from, to := &steps[i], &host[i]
		to.scale = T(from.Scale)
		if b.terms > 0 {
			to.slot = int64(b.slotOf(from.Series))
			linalg.Convert(to.fade[:], from.Fade[:])
			linalg.Convert(to.gain[:], from.Gain[:])
		}
	}
	b.growMemory()
	sent := uploaded(m.workspace, host)
	m.launch(m.gpu.stream, "whiten", over(m.rows, ceiling(len(steps), span)), m.view(), m.rows, sent.at, len(steps), span, b.memory.at, b.terms)
	m.free(sent.at)
}

func (b *block[T]) slotOf(series int) int {
	slot, known := b.slots[series]
	if !known {
		slot = len(b.slots)
		b.slots[series] = slot
	}
	return slot
}

// growMemory makes room for every series so far. A new one starts at 0.
func (b *block[T]) growMemory() {
	m, old := b.features, b.memory
	if needed := len(b.slots) * b.terms * m.rows; needed > old.length {
		b.memory = newArray[T](m.workspace, max(needed, 2*old.length))
		b.memory.clear(m.workspace)
		m.blend(blending{dst: b.memory.view(), alpha: 1, src: old.view(), height: old.length, width: 1})
		m.free(old.at)
	}
}
