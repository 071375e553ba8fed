package linalg

import (
	"fmt"
	"os"
	"strings"
)

//go:generate go run -C gen .

// Float is a precision that the package computes in.
type Float interface{ float32 | float64 }

// IsSingle reports whether the precision is float32.
func IsSingle[T Float]() bool {
	_, single := any(T(0)).(float32)
	return single
}

// microKernels is what an instruction set supplies. The methods of portable specify the routines.
type microKernels[T Float] struct {
	lanes  int // elements in a vector
	height int // rows in a panel
	// The exponential is a polynomial of a degree, times an entry of a table with 2^tableBits.
	degree, tableBits int

	product                              func(c, a, b, next *T, depth int, alpha T)
	solveTile                            func(c, l *T, one T)
	dots4, dots1, distances3, distances1 pairing[T]
	columnDots                           func(dst, a, x *T, depth int)
	decaySquare, decayRoot, decaySlope   func(dst, slope, constants *T, n int)
	dot                                  func(a, b *T, n int) T
	axpy                                 func(y, x *T, n int, alpha T)
	scale                                func(x *T, n int, alpha T)
	multiply                             func(dst, a, b *T, n int)
	root                                 func(x *T, n int)
}

type pairing[T Float] = func(dst, a, x *T, dstStride, aStride, xStride, panels, strips, depth, start int)

// What the sums of a pairing start from.
const (
	fromFirstColumns = iota - 1 // a column of each side, added, which comes before the others
	fromZero
	fromDst
)

type instructionSet struct {
	name string
	f64  *microKernels[float64]
	f32  *microKernels[float32]
}

// SetVariable is the environment variable that forces an instruction set.
const SetVariable = "MERCER_ISA"

var (
	// available lists the sets that this processor runs, fastest first.
	available = append(vectorSets(), instructionSet{"portable", portableKernels[float64](4, 12), portableKernels[float32](8, 24)})

	active, errForced = choose(os.Getenv(SetVariable))
)

func choose(forced string) (instructionSet, error) {
	var names []string
	for _, set := range available {
		if forced == "" || strings.EqualFold(forced, set.name) {
			return set, nil
		}
		names = append(names, set.name)
	}
	return available[0], fmt.Errorf("%s=%s: this processor and build offer %s", SetVariable, forced, strings.Join(names, ", "))
}

// InstructionSet names the micro-kernels in use. It fails if others were forced and cannot run.
func InstructionSet() (string, error) { return active.name, errForced }

func micro[T Float]() *microKernels[T] {
	if k, ok := any(active.f64).(*microKernels[T]); ok {
		return k
	}
	return any(active.f32).(*microKernels[T])
}

// Height is the number of rows in a panel.
func Height[T Float]() int { return micro[T]().height }

// Padded rounds n up to whole panels.
func Padded[T Float](n int) int {
	h := Height[T]()
	return (n + h - 1) / h * h
}
