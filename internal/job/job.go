// Package job holds the context and resources of one call: its threads, memory, device and progress.
package job

import (
	"context"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Resources are those of the root package, which describes them.
type Resources struct {
	Threads   int
	MaxMemory int64
	Device    string
	Progress  func(stage string, done float64)
}

// Memory returns MaxMemory, or by default four fifths of the machine's.
func (r Resources) Memory() int64 {
	if r.MaxMemory > 0 {
		return r.MaxMemory
	}
	return machineMemory() / 5 * 4
}

// assumedMemory is the machine's, if the system will not say.
const assumedMemory = 8 << 30

var machineMemory = sync.OnceValue(func() int64 {
	total := uint64(assumedMemory)
	if machine, err := mem.VirtualMemory(); err == nil {
		total = machine.Total
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return int64(min(total, addressable()))
})

func availableMemory() float64 {
	if machine, err := mem.VirtualMemory(); err == nil {
		return float64(machine.Available)
	}
	return math.Inf(1)
}

// A Job is one call.
type Job struct {
	Team parallel.Team

	ctx       context.Context
	resources Resources
	reporting sync.Mutex
	placement placement
}

// mostThreads is far beyond any machine, and bounds the scratch space that each thread gets.
const mostThreads = 4096

// Start checks the resources.
func Start(ctx context.Context, r Resources) (*Job, error) {
	switch {
	case r.Threads < 0 || r.Threads > mostThreads:
		return nil, note.Fail(note.BadOption, "{@Threads} must be from 1 to {most}", mostThreads)
	case r.MaxMemory < 0:
		return nil, note.Fail(note.BadOption, "{@MaxMemory} must be positive")
	}
	if _, err := linalg.InstructionSet(); err != nil {
		return nil, note.Fail(note.BadOption, "{cause}", err)
	}
	j := &Job{Team: parallel.NewTeam(ctx, r.Threads), ctx: ctx, resources: r}
	return j, j.Expect(0)
}

// Run does some work as a job. A panic in it, on any of its goroutines, is returned as an error.
func Run[T any](ctx context.Context, r Resources, work func(*Job) (T, error)) (T, error) {
	var result, none T
	j, err := Start(ctx, r)
	if err != nil {
		return none, err
	}
	defer j.placement.close()
	err = j.Team.Guard(func() (err error) {
		result, err = work(j)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// Context is the call's.
func (j *Job) Context() context.Context { return j.ctx }

// Memory is the bytes that the job may take.
func (j *Job) Memory() int64 { return j.resources.Memory() }

// Stage returns the team for a stage of the job, whose reports are its progress.
func (j *Job) Stage(name string) parallel.Team {
	if j.resources.Progress == nil {
		return j.Team
	}
	team := j.Team.Watched(func(done float64) {
		j.reporting.Lock()
		defer j.reporting.Unlock()
		j.resources.Progress(name, min(max(done, 0), 1))
	})
	team.Report(0)
	return team
}

// solverShare is a solver's share of the memory. The rest is left for the rows themselves.
const solverShare = 0.75

// Solving returns the options for a stage that solves.
func (j *Job) Solving(stage, solver string, seed uint64) solve.Options {
	return solve.Options{
		Team: j.Stage(stage), Device: j.Device(), Solver: solver, Seed: seed,
		Memory: solverShare * float64(j.Memory()), Available: availableMemory,
	}
}

// Counting returns a function that reports a stage's progress through the batches of a source,
// where their number is known.
func (j *Job) Counting(stage string, source table.Source) func(*table.Batch) {
	team := j.Stage(stage)
	file, known := source.(*table.File)
	rows := 0
	return func(b *table.Batch) {
		if known {
			team.Report(float64(rows) / float64(file.Profile().Rows))
		}
		rows += b.Len
	}
}

// Scan goes through a source as a stage of the job.
func (j *Job) Scan(stage string, source table.Source, yield func(*table.Batch) error) error {
	count := j.Counting(stage, source)
	return source.Scan(j.ctx, func(b *table.Batch) error {
		count(b)
		return yield(b)
	})
}
