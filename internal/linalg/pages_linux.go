package linalg

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages spares a large matrix most of its page faults and TLB misses.
func adviseHugePages(memory []byte) {
	if len(memory) >= 4<<20 {
		toPage := -uintptr(unsafe.Pointer(&memory[0])) % uintptr(os.Getpagesize())
		_ = unix.Madvise(memory[toPage:], unix.MADV_HUGEPAGE) // only advice
	}
}
