package slab

import (
	"slices"
	"testing"
)

func TestSlicesAreZeroAndApart(t *testing.T) {
	var s Slab
	s.Open()
	var all [][]byte
	for k, n := range []int{0, 5, 3 << 20, 1, 0, 13, 9 << 20, 7} {
		made := Make[byte](&s, n)
		if len(made) != n || cap(made) != n || n > 0 && slices.Max(made) != 0 {
			t.Fatalf("slice %d is not %d zeros", k, n)
		}
		copy(made, slices.Repeat([]byte{byte(k)}, n))
		all = append(all, made)
	}
	for k, made := range all {
		if slices.ContainsFunc(made, func(c byte) bool { return c != byte(k) }) {
			t.Errorf("slice %d was overwritten", k)
		}
	}
}
