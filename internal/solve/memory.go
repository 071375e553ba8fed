package solve

import (
	"fmt"
)

// A MemoryError refuses a problem before anything is allocated for it.
type MemoryError struct {
	What       string
	Need, Have float64
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("%s needs %s of memory, and %s is available; raise --max-memory, or use --solver nystrom with fewer --centers",
		e.What, size(e.Need), size(e.Have))
}

// Needs returns the bytes that the exact or the iterative solver takes for n rows of a width.
func Needs(solver string, n int64, width int) float64 {
	if solver == Exact {
		return exactBytes[float32](int(n)) + 64*float64(n)*float64(width)
	}
	return float64(n) * (64*float64(width) + 4*pivotBlock)
}

func size(bytes float64) string {
	if bytes < 1<<30 {
		return fmt.Sprintf("%.1f MiB", bytes/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", bytes/(1<<30))
}

func (o Options) reserve(bytes float64, format string, args ...any) error {
	have := o.Memory
	if bytes > 1<<28 && o.Available != nil {
		have = min(have, o.Available())
	}
	if bytes > have {
		return &MemoryError{fmt.Sprintf(format, args...), bytes, have}
	}
	return nil
}
