//go:build cuda && linux

package cuda

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"unsafe"
)

// A grid is how many blocks a kernel runs in, and how many threads each has, in two dimensions.
type grid struct{ blocks, threads [2]int }

// threads is Threads of pairs.cuh, and serves the simple kernels too.
const threads = 128

// over returns a grid with a thread for each of count things, so many times over.
func over(count, times int) grid {
	return grid{[2]int{ceiling(count, threads), times}, [2]int{threads, 1}}
}

// ceiling is a ÷ b, rounded up.
func ceiling(a, b int) int { return (a + b - 1) / b }

// launch queues one of our kernels at the algebra's precision. Its parameters are numbers, and structs of them.
func (a algebra[T]) launch(stream handle, name string, g grid, parameters ...any) {
	if g.blocks[0] == 0 || g.blocks[1] == 0 {
		return
	}
	function, err := a.gpu.kernel(fmt.Sprint(name, 8*sizeOf[T]()))
	a.fail(err)
	var words []uint64
	for _, parameter := range parameters {
		words = appendWords(words, reflect.ValueOf(parameter))
	}
	size := new(8 * len(words))
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&words[0])
	pinner.Pin(size)
	const end, bufferPointer, bufferSize = 0, 1, 2 // CU_LAUNCH_PARAM
	extra := []uintptr{bufferPointer, uintptr(unsafe.Pointer(&words[0])), bufferSize, uintptr(unsafe.Pointer(size)), end}
	a.do(a.gpu.driver, "cuLaunchKernel", function, g.blocks[0], g.blocks[1], 1, g.threads[0], g.threads[1], 1, 0, stream, 0, extra)
}

func appendWords(words []uint64, v reflect.Value) []uint64 {
	switch {
	case v.CanInt():
		return append(words, uint64(v.Int()))
	case v.CanUint():
		return append(words, v.Uint())
	case v.CanFloat():
		return append(words, math.Float64bits(v.Float()))
	case v.Kind() == reflect.Bool && v.Bool():
		return append(words, 1)
	case v.Kind() == reflect.Bool:
		return append(words, 0)
	}
	for i := range v.NumField() {
		words = appendWords(words, v.Field(i))
	}
	return words
}

func (g *GPU) kernel(name string) (function handle, err error) {
	if known, ok := g.kernels.Load(name); ok {
		return known.(handle), nil
	}
	if err := g.call(g.driver, "cuModuleGetFunction", &function, g.module, []byte(name+"\x00")); err != nil {
		return 0, err
	}
	g.kernels.Store(name, function)
	return function, nil
}
