package mercer

import (
	"context"
	"math"
	"strings"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/table"
)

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
func (r Resources) Memory() int64 {
	if r.MaxMemory > 0 {
		return r.MaxMemory
	}
	return machineMemory() / 5 * 4
}

var machineMemory = sync.OnceValue(func() int64 {
	total := uint64(8 << 30) // if the system will not say
	if machine, err := mem.VirtualMemory(); err == nil {
		total = machine.Total
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return int64(total)
})

func availableMemory() float64 {
	if machine, err := mem.VirtualMemory(); err == nil {
		return float64(machine.Available)
	}
	return math.Inf(1)
}

const mostThreads = 4096

// A job is the context and resources of one call.
type job struct {
	Resources
	ctx      context.Context
	team     parallel.Team
	progress sync.Mutex
}

func (r Resources) start(ctx context.Context) (*job, error) {
	switch device := strings.ToLower(r.Device); {
	case device == "cuda":
		return nil, optionErrorf("--device cuda: this build has no GPU back end; use auto or cpu")
	case device != "" && device != "auto" && device != "cpu":
		return nil, optionErrorf("--device %q: choose auto, cpu or cuda", r.Device)
	case r.Threads < 0 || r.Threads > mostThreads:
		return nil, optionErrorf("--threads must be from 1 to %d", mostThreads)
	case r.MaxMemory < 0:
		return nil, optionErrorf("--max-memory must be positive")
	}
	if _, err := linalg.InstructionSet(); err != nil {
		return nil, OptionError{err}
	}
	return &job{Resources: r, ctx: ctx, team: parallel.NewTeam(ctx, r.Threads)}, nil
}

// stage returns the team for a stage of the job.
func (j *job) stage(name string) parallel.Team {
	if j.Progress == nil {
		return j.team
	}
	team := j.team.Watched(func(done float64) {
		j.progress.Lock()
		defer j.progress.Unlock()
		j.Progress(name, min(max(done, 0), 1))
	})
	team.Report(0)
	return team
}

func (j *job) solving(stage string, solver Solver, seed uint64) solve.Options {
	// A quarter is left for the rows themselves.
	return solve.Options{Team: j.stage(stage), Solver: string(solver), Seed: seed, Memory: 0.75 * float64(j.Memory()), Available: availableMemory}
}

// rowCounter returns a function that reports a stage's progress through the batches of a source,
// where their number is known.
func (j *job) rowCounter(stage string, source table.Source) func(*table.Batch) {
	team, rows := j.stage(stage), 0
	return func(b *table.Batch) {
		if file, ok := source.(*table.File); ok {
			team.Report(float64(rows) / float64(file.Profile().Rows))
		}
		rows += b.Len
	}
}

// watched returns a source whose scan is a stage.
func (j *job) watched(stage string, source table.Source) table.Source {
	return observed{source, j.rowCounter(stage, source)}
}
