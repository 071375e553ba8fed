//go:build cuda && linux

package cuda

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A workspace queues operations, and keeps the first failure. After that it queues nothing more.
type workspace struct {
	gpu *GPU

	mu   sync.Mutex
	err  error
	held map[address]int // the bytes of each allocation
}

func (w *workspace) Single() device.Algebra[float32] { return algebra[float32]{w} }
func (w *workspace) Double() device.Algebra[float64] { return algebra[float64]{w} }

func (w *workspace) Err() error {
	w.wait(w.gpu.stream)
	return w.failure()
}

func (w *workspace) Close() {
	w.mu.Lock()
	held := slices.Collect(maps.Keys(w.held))
	w.mu.Unlock()
	w.free(held...)
}

// failure is Err, without waiting for what is queued.
func (w *workspace) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// outcome is what an operation by a team returns.
func (w *workspace) outcome(team parallel.Team) error { return cmp.Or(team.Err(), w.failure()) }

func (w *workspace) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = cmp.Or(w.err, err)
}

func (w *workspace) do(l *library, name string, args ...any) {
	if w.failure() == nil {
		w.fail(w.gpu.call(l, name, args...))
	}
}

// wait returns once a stream is idle. It does so after a failure too, so that no copy outlives its memory.
func (w *workspace) wait(stream handle) {
	w.fail(w.gpu.call(w.gpu.driver, "cuStreamSynchronize", stream))
}

func (w *workspace) allocate(bytes int) address {
	if bytes == 0 || w.failure() != nil {
		return 0
	}
	at, err := w.gpu.allocate(bytes)
	if err != nil {
		w.fail(err)
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held[at] = bytes
	return at
}

// free passes over the address 0.
func (w *workspace) free(addresses ...address) {
	for _, at := range addresses {
		w.mu.Lock()
		bytes, isHeld := w.held[at]
		delete(w.held, at)
		w.mu.Unlock()
		if isHeld {
			w.fail(w.gpu.free(at, bytes))
		}
	}
}

// algebra is a workspace at one precision.
type algebra[T linalg.Float] struct{ *workspace }

// blas calls the cuBLAS function of the precision, with 64-bit sizes.
func (a algebra[T]) blas(name string, args ...any) {
	prefix := "cublasD"
	if linalg.IsSingle[T]() {
		prefix = "cublasS"
	}
	a.do(a.gpu.blas, prefix+name+"_v2_64", append([]any{a.gpu.blasHandle}, args...)...)
}
