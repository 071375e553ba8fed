package cpu

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// Device is the machine's processors.
var Device device.Device = processors{}

// Or returns d, or the processors if d is nil.
func Or(d device.Device) device.Device {
	if d == nil {
		return Device
	}
	return d
}

// processors are their own workspace, since the garbage collector frees what they make.
type processors struct{}

// blockRows is whole panels on every instruction set, and a few runs of a product.
const blockRows = 768

func (processors) Name() string                    { return "cpu" }
func (processors) Traits() device.Traits           { return device.Traits{BlockRows: blockRows} }
func (processors) Open() device.Workspace          { return processors{} }
func (processors) Single() device.Algebra[float32] { return algebra[float32]{} }
func (processors) Double() device.Algebra[float64] { return algebra[float64]{} }
func (processors) Err() error                      { return nil }
func (processors) Close()                          {}

type algebra[T linalg.Float] struct{}

func (algebra[T]) Matrix(shape linalg.Shape, rows, cols int) device.Matrix[T] {
	return &matrix[T]{linalg.New[T](shape, rows, cols)}
}

func (algebra[T]) Points(_ parallel.Team, k *device.Kernel, x linalg.Rows[float64]) device.Points[T] {
	return points[T]{CompileBound[T](k).Pack(nil, x)}
}

func (algebra[T]) Block(features, terms int) device.Block[T] {
	b := &block[T]{terms: terms}
	b.features.Reshape(linalg.Full, features, blockRows)
	for range b.features.Panels() {
		b.memories = append(b.memories, drift.Memory[T]{})
	}
	return b
}

func (algebra[T]) Derivatives() device.Derivatives[T] { return new(derivatives[T]) }

// points are Points whose operands come through the device's interfaces.
type points[T linalg.Float] struct{ *Points[T] }

func (p points[T]) Fill(team parallel.Team, m device.Matrix[T], q device.Points[T]) error {
	return p.Points.Fill(team, packed(m), q.(points[T]).Points)
}

func (p points[T]) Factor(team parallel.Team, l device.Matrix[T], noise []float64) error {
	return p.Points.Factor(team, packed(l), noise)
}

// A block whitens each panel of features as soon as it is filled, while it is in cache.
type block[T linalg.Float] struct {
	features linalg.Matrix[T]
	terms    int
	memories []drift.Memory[T] // one for each panel
	queries  Points[T]
	scratch  []Scratch[T]
}

func (b *block[T]) LoadKernel(team parallel.Team, steps drift.Steps, centres device.Points[T], x linalg.Rows[float64]) (device.Matrix[T], error) {
	p := centres.(points[T])
	p.kernel.Embed(&b.queries, x)
	b.scratch = atLeast(b.scratch, team.Size())
	return b.load(team, steps, func(worker, panel int, dst linalg.Rows[T]) {
		p.FillPanel(&b.features, panel, 0, dst.Count, &b.queries, &b.scratch[worker])
	})
}

func (b *block[T]) LoadRows(team parallel.Team, steps drift.Steps, f device.Matrix[T], first int) (device.Matrix[T], error) {
	from := packed(f)
	return b.load(team, steps, func(_, panel int, dst linalg.Rows[T]) {
		for i := range dst.Count {
			from.Row(dst.Row(i), first+i, panel*dst.Length)
		}
	})
}

// load has fill write each panel's features, in a row of dst for each step.
func (b *block[T]) load(team parallel.Team, steps drift.Steps, fill func(worker, panel int, dst linalg.Rows[T])) (device.Matrix[T], error) {
	b.features.Reshape(linalg.Full, b.features.Rows, len(steps))
	return &matrix[T]{&b.features}, team.For(b.features.Panels(), func(worker, panel int) {
		dst := b.features.PanelRows(panel, 0, len(steps))
		fill(worker, panel, dst)
		drift.Whiten(steps, b.terms, dst, b.memories[panel])
	})
}

// atLeast lengthens a list with zero values.
func atLeast[E any](list []E, length int) []E {
	return append(list, make([]E, max(0, length-len(list)))...)
}
