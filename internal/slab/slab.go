// Package slab cuts slices that live equally long out of large allocations. Those get huge pages,
// where the page faults of small ones would cost more than filling them does.
package slab

import (
	"sync"
	"unsafe"

	"github.com/mercer/mercer/internal/linalg"
)

// A Slab is safe for concurrent use. A slice that is kept keeps its neighbours too, so a slab hands
// out ordinary slices unless it is open.
type Slab struct {
	lock   sync.Mutex
	isOpen bool
	taken  int       // words
	free   []float64 // of the latest allocation
}

// Open starts to cut slices from large allocations.
func (s *Slab) Open() { s.reset(true) }

// Close goes back to ordinary slices.
func (s *Slab) Close() { s.reset(false) }

func (s *Slab) reset(isOpen bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.isOpen, s.taken, s.free = isOpen, 0, nil
}

// Make returns n zeros.
func Make[T byte | int64 | float64](s *Slab, n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	if words := s.take((n*size + 7) / 8); len(words) > 0 {
		return unsafe.Slice((*T)(unsafe.Pointer(&words[0])), n)
	}
	return make([]T, n)
}

// Bytes returns n zeros in an allocation of their own.
func Bytes(n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&linalg.Allocate[float64](n/8 + 1)[0])), n)
}

// take returns nil until enough has been asked for to be worth a large allocation.
func (s *Slab) take(n int) (words []float64) {
	const least = 1 << 20
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.taken += n; !s.isOpen || s.taken < least/4 {
		return nil
	}
	if len(s.free) < n {
		s.free = linalg.Allocate[float64](max(n, least, s.taken/4))
	}
	words, s.free = s.free[:n], s.free[n:]
	return words
}
