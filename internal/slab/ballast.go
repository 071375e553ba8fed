package slab

import "sync/atomic"

var ballast atomic.Pointer[[]byte]

// KeepBallast makes garbage collections rarer while the heap is small, for about so many bytes of memory.
// Go collects whenever its heap has doubled, from 4 MB on, which takes up to a third of a small fit's time.
// It is for a program to call, never for a library that others import.
func KeepBallast(bytes int) { ballast.Store(new(make([]byte, bytes))) }
