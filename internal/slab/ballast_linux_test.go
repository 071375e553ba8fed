package slab

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/mercer/mercer/internal/oracle"
)

func TestSmallAllocationsFallInAPreparedHeap(t *testing.T) {
	const size, piece = 64 << 20, 16 << 10
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("this system has no huge pages")
	}
	PrepareHeap(size)
	pieces := make([][]byte, size/piece*3/4)
	for i := range pieces {
		pieces[i] = make([]byte, piece)
	}
	last, within := uintptr(unsafe.Pointer(&pieces[len(pieces)-1][0])), false
	for line := range strings.Lines(string(oracle.Must(os.ReadFile("/proc/self/smaps")))) {
		var from, to uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &from, &to); err == nil {
			within = from <= last && last < to
		}
		if within && strings.HasPrefix(line, "VmFlags") && !strings.Contains(line, " hg") {
			t.Errorf("the last piece has %s", line)
		}
	}
}
