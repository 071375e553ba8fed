package slab

import (
	"runtime"
	"sync/atomic"

	"github.com/mercer/mercer/internal/linalg"
)

var ballast atomic.Pointer[[]byte]

// KeepBallast makes garbage collections rarer while the heap is small, for about so many bytes of memory.
// Go collects whenever its heap has doubled, from 4 MB on, which takes up to a third of a small fit's time.
// It is for a program to call, never for a library that others import.
func KeepBallast(bytes int) { ballast.Store(new(make([]byte, bytes))) }

// PrepareHeap has the next so many bytes of the heap come in huge pages, whatever is put there. The faults of
// small pages take up to a quarter of a small fit's time. It is for a program to call, as KeepBallast is.
func PrepareHeap(bytes int) {
	runtime.KeepAlive(linalg.Allocate[float64](bytes / 8)) // which asks for them, and touches none
	runtime.GC()
}
