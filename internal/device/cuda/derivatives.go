//go:build cuda && linux

package cuda

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

// derivatives compute the kernel's values again each time, which costs less than the launch.
type derivatives[T linalg.Float] struct {
	algebra[T]
	of *points[T]
}

func (a algebra[T]) Derivatives() device.Derivatives[T] { return &derivatives[T]{algebra: a} }

func (d *derivatives[T]) Factor(team parallel.Team, l device.Matrix[T], k *device.Kernel, x linalg.Rows[float64], noise []float64) error {
	if d.of != nil {
		d.free(d.of.at, d.of.leaves.at)
	}
	d.of = d.points(team, k, x, false)
	return d.of.Factor(team, l, noise)
}

func (d *derivatives[T]) Directions(team parallel.Team, c []T) (linalg.Rows[T], error) {
	directions := d.rowSums(0, 0, c)
	return directions, d.outcome(team)
}

func (d *derivatives[T]) Gradient(team parallel.Team, b device.Matrix[T], c []T) ([]float64, error) {
	sums := d.rowSums(own(b).data.at, own(b).stride, c)
	gradient := make([]float64, sums.Count)
	for parameter := range gradient {
		for _, v := range sums.Row(parameter) {
			gradient[parameter] += float64(v)
		}
	}
	return gradient, d.outcome(team)
}

// rowSums returns what derive of derive.cuh does, for each parameter.
func (d *derivatives[T]) rowSums(b address, stride int, c []T) (byParameter linalg.Rows[T]) {
	p, l := d.of, d.of.layout
	byColumn := linalg.NewRows[T](l.stride+len(l.Leaves), p.count)
	sent, sums := uploaded(d.workspace, c[:p.count]), newArray[T](d.workspace, len(byColumn.Data))
	sums.clear(d.workspace)
	all := p.between(p.list, p.list)
	all.leafCount = len(l.Leaves) // the constant has no parameter
	d.launch(d.gpu.stream, "derive", grid{[2]int{p.count, 1}, [2]int{threads, 1}}, all, b, stride, sent.at, sums.at)
	sums.download(d.workspace, byColumn.Data)
	d.free(sent.at, sums.at)

	for _, term := range l.Terms {
		byParameter.Append(byColumn.Row(l.stride + term.First))
		for i := term.First; i < term.End; i++ {
			addLengthscales(&byParameter, &l.Leaves[i], byColumn.Slice(l.starts[i], l.stride))
		}
	}
	return byParameter
}

// addLengthscales appends a row for each of a leaf's lengthscales: the sum of its columns' rows.
func addLengthscales[T linalg.Float](dst *linalg.Rows[T], l *device.Leaf, byColumn linalg.Rows[T]) {
	first := dst.Count
	for range l.Lengthscales {
		dst.Append(make([]T, byColumn.Length))
	}
	for column := 0; column < len(l.Slots) && len(l.Lengthscales) > 0; column++ {
		slot := l.Slots[column]
		if l.Kind == kernel.KindLaplacian {
			slot = 0
		}
		linalg.Axpy(dst.Row(first+slot), 1, byColumn.Row(column))
	}
}
