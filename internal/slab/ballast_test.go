package slab

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestBallastPutsOffTheNextCollection(t *testing.T) {
	const size = 32 << 20
	KeepBallast(size)
	defer KeepBallast(0)
	runtime.GC()
	goal := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
	if metrics.Read(goal); goal[0].Value.Uint64() < 2*size {
		t.Errorf("the next collection comes at %d bytes", goal[0].Value.Uint64())
	}
}
