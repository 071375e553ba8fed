// Package cpu is the device that every machine has: its own processors. Its concrete types also serve
// small jobs directly, such as the prediction of one row.
package cpu

import (
	"fmt"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/kernel"
)

// A Kernel is a bound kernel with the constants that the micro-kernels read.
type Kernel[T linalg.Float] struct {
	*device.Kernel
	leaves []leaf[T]
	width  int // of all the leaves' points
}

type leaf[T linalg.Float] struct {
	*device.Leaf
	decay linalg.Decay[T]
	lead  int // 1 where a point's squared length comes before it, and otherwise 0
}

// Check reports whether k is complete, and reads only the named columns.
func Check(k kernel.Kernel, names []string) error {
	err := k.Check()
	if err == nil && k.NeedsLengthscale() {
		return fmt.Errorf("the %s kernel lacks a lengthscale", k)
	}
	isName := word.Set(names)
	k.Map(func(l kernel.Kernel) kernel.Kernel {
		if len(l.Columns) == 0 && l.Kind != kernel.KindConstant {
			err = fmt.Errorf("the %s kernel has no column to read", l)
		}
		for _, column := range l.Columns {
			if !isName[column] {
				err = fmt.Errorf("the kernel reads %q, which is not an input", column)
			}
		}
		return l
	})
	return err
}

// Compile is [device.Bind] for a kernel that passes Check.
func Compile[T linalg.Float](k kernel.Kernel, names []string, origin []float64) *Kernel[T] {
	return CompileBound[T](device.Bind(k, names, origin))
}

// CompileBound is Compile for a kernel that is already bound.
func CompileBound[T linalg.Float](bound *device.Kernel) *Kernel[T] {
	k := &Kernel[T]{Kernel: bound, leaves: make([]leaf[T], len(bound.Leaves)), width: bound.Width()}
	for i := range k.leaves {
		l := &k.leaves[i]
		l.Leaf = &bound.Leaves[i]
		if d, decays := l.Decay(); decays {
			l.decay = linalg.NewDecay[T](l.Scale, d.Rate, d.Root, d.P1, d.P2)
		}
		if l.Expandable() {
			l.lead = 1
		}
	}
	return k
}
