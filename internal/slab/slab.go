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
	s.isOpen = isOpen
	s.taken = 0
	s.free = nil
}

// Make returns n zeros.
func Make[T byte | ~int64 | float64](s *Slab, n int) []T {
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

const (
	// leastWords span a few huge pages.
	leastWords = 1 << 20
	// worthWords must have been asked for before an allocation of leastWords is worth it.
	worthWords = leastWords / 4
	// takenPerSpare bounds what a new allocation may leave unused.
	takenPerSpare = 4
)

// take returns nil unless the words are to come from a large allocation.
func (s *Slab) take(n int) (words []float64) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.taken += n
	if !s.isOpen || s.taken < worthWords {
		return nil
	}
	if len(s.free) < n {
		s.free = linalg.Allocate[float64](max(n, leastWords, s.taken/takenPerSpare))
	}
	words, s.free = s.free[:n], s.free[n:]
	return words
}
