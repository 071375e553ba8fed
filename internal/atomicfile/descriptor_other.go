//go:build !unix

package atomicfile

import "os"

// openDescriptor returns nil, since no path here names a descriptor.
func openDescriptor(string) func() (*os.File, error) { return nil }
