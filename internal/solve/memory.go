package solve

import (
	"cmp"
	"fmt"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/note"
)

// A MemoryError refuses a problem before anything is allocated for it. It wraps an error of the kind
// [note.TooLarge].
type MemoryError struct {
	What       string
	Need, Have float64
}

func (e *MemoryError) Error() string { return e.Unwrap().Error() }

func (e *MemoryError) Unwrap() error {
	return note.Fail(note.TooLarge, "{what} needs {need} of memory, and {have} is available; raise {@MaxMemory}, or use {@Solver=nystrom} with fewer {@Centres}",
		e.What, device.Size(e.Need), device.Size(e.Have))
}

// bytesPerCell allows for a few copies of each row.
const bytesPerCell = 64

// Needs returns the least bytes that a solver takes for n rows of a width.
func Needs(solver string, n int64, width int) float64 {
	return named(solver).Needs(n) + bytesPerCell*float64(n)*float64(width)
}

// room is the bytes that a plan may count on, wherever the device keeps its matrices.
func (o Options) room() float64 { return cmp.Or(o.traits().Memory, o.Memory) }

// largeAllocation is the bytes from which it is worth asking the system what is free.
const largeAllocation = 1 << 28

// reserve refuses what the host's memory cannot hold. A device with its own memory refuses for itself.
func (o Options) reserve(bytes float64, format string, args ...any) error {
	if o.traits().Memory > 0 {
		return nil
	}
	have := o.Memory
	if bytes > largeAllocation && o.Available != nil {
		have = min(have, o.Available())
	}
	if bytes > have {
		return &MemoryError{fmt.Sprintf(format, args...), bytes, have}
	}
	return nil
}
