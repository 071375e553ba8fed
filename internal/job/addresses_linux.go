package job

import (
	"math"

	"golang.org/x/sys/unix"
)

// reservedAddresses is about what the runtime and a few threads take of the address space before they hold any data.
const reservedAddresses = 2 << 30

// addressable returns the memory that a limit on the address space leaves, as `ulimit -v` and some batch systems set one.
func addressable() uint64 {
	const least = 64 << 20 // so that small jobs are still tried
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return math.MaxUint64
	}
	return max(limit.Cur, reservedAddresses+least) - reservedAddresses
}
