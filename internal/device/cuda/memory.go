//go:build cuda && linux

package cuda

import (
	"cmp"
	"errors"
	"runtime"
	"unsafe"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/note"
)

// Small allocations come from a pool in the order of the stream, and so wait for nothing. Large ones
// come straight from the driver, which maps them faster.
const (
	leastDirect = 64 << 20
	poolKeeps   = 256 << 20 // bytes that are free
)

// poolProperties is CUmemPoolProps.
type poolProperties struct {
	allocation, _     int32
	location, ordinal int32
	_                 [72]byte
}

func (g *GPU) startPool(ordinal int32) error {
	const pinned, onDevice, releaseThreshold = 1, 1, 4 // "pinned" is the driver's word for not managed
	if err := g.call(g.driver, "cuMemPoolCreate", &g.pool, &poolProperties{allocation: pinned, location: onDevice, ordinal: ordinal}); err != nil {
		return err
	}
	return g.call(g.driver, "cuMemPoolSetAttribute", g.pool, releaseThreshold, new(uint64(poolKeeps)))
}

func (g *GPU) allocate(bytes int) (at address, err error) {
	if bytes < leastDirect {
		err = g.call(g.driver, "cuMemAllocFromPoolAsync", &at, bytes, g.pool, g.stream)
	} else {
		err = g.call(g.driver, "cuMemAlloc_v2", &at, bytes)
	}
	var free, total uint64
	if errors.Is(err, errOutOfMemory) && g.call(g.driver, "cuMemGetInfo_v2", &free, &total) == nil {
		err = note.Fail(note.TooLarge, "the job needs {need} more of the GPU's memory, and {free} is free; "+advice,
			device.Size(float64(bytes)), device.Size(float64(free)))
	}
	return at, err
}

func (g *GPU) free(at address, bytes int) error {
	if bytes < leastDirect {
		return g.call(g.driver, "cuMemFreeAsync", at, g.stream)
	}
	return cmp.Or(g.call(g.driver, "cuStreamSynchronize", g.stream), g.call(g.driver, "cuMemFree_v2", at))
}

// An array is elements in the GPU's memory.
type array[E any] struct {
	at     address
	length int
}

func sizeOf[E any]() int {
	var element E
	return int(unsafe.Sizeof(element))
}

// newArray returns one with arbitrary contents. An empty one has the address 0.
func newArray[E any](w *workspace, length int) array[E] {
	return array[E]{w.allocate(length * sizeOf[E]()), length}
}

// uploaded returns a new array of the values.
func uploaded[E any](w *workspace, values []E) array[E] {
	a := newArray[E](w, len(values))
	a.upload(w, values)
	return a
}

// from returns the elements from one on.
func (a array[E]) from(first int) array[E] {
	return array[E]{a.at + address(first*sizeOf[E]()), a.length - first}
}

func (a array[E]) clear(w *workspace) {
	if a.length > 0 {
		w.do(w.gpu.driver, "cuMemsetD8Async", a.at, 0, a.length*sizeOf[E](), w.gpu.stream)
	}
}

func (a array[E]) upload(w *workspace, values []E) {
	transfer(w, values, "cuMemcpyHtoDAsync_v2", a.at, values)
}

func (a array[E]) download(w *workspace, dst []E) {
	transfer(w, dst, "cuMemcpyDtoHAsync_v2", dst, a.at)
}

// transfer waits for a copy, since the driver may use the host's side of it after the call.
func transfer[E any](w *workspace, host []E, function string, to, from any) {
	if len(host) == 0 {
		return
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&host[0])
	w.do(w.gpu.driver, function, to, from, len(host)*sizeOf[E](), w.gpu.stream)
	w.wait(w.gpu.stream)
}
