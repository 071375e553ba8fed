package mercer

import "github.com/mercer/mercer/internal/job"

// Resources are what a job may use. They change no result, except that less memory can force another solver.
type Resources struct {
	// Threads is one for each processor by default.
	Threads int
	// MaxMemory, in bytes, is four fifths of the machine's or its cgroup's by default.
	MaxMemory int64
	// Device is "auto" or "cpu", which are the same.
	Device string
	// Progress is told what share of each stage is done, by one goroutine at a time.
	Progress func(stage string, done float64)
}

// Memory returns MaxMemory, or its default.
func (r Resources) Memory() int64 { return r.job().Memory() }

func (r Resources) job() job.Resources { return job.Resources(r) }
