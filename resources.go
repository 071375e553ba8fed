package mercer

import "github.com/mercer/mercer/internal/job"

// Resources are what a job may use. Threads change no result. Less memory can force another solver, and
// a GPU rounds differently.
type Resources struct {
	// Threads is one for each processor by default.
	Threads int
	// MaxMemory, in bytes, is four fifths of the machine's or its cgroup's by default.
	MaxMemory int64
	// Device is "cpu", "cuda", or by default "auto", which takes a GPU for a job that is large enough to
	// gain. A GPU needs a build with the tag cuda.
	Device string
	// Progress is told what share of each stage is done, by one goroutine at a time.
	Progress func(stage string, done float64)
}

// Memory returns MaxMemory, or its default.
func (r Resources) Memory() int64 { return r.job().Memory() }

func (r Resources) job() job.Resources { return job.Resources(r) }
