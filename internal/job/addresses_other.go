//go:build !linux

package job

import "math"

// addressable knows of no limit on the address space here.
func addressable() uint64 { return math.MaxUint64 }
