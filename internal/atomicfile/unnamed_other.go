//go:build !linux

package atomicfile

import "os"

// createUnnamed returns nil, since every file here has a name.
func createUnnamed(string) (file *os.File, link func(name string) error) { return nil, nil }
