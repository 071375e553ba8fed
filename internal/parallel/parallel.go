// Package parallel spreads numbered tasks over a fixed number of goroutines.
package parallel

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/mercer/mercer/note"
)

// A Team is a budget of goroutines that stops taking tasks once its context is done or a task has panicked.
type Team struct {
	ctx      context.Context
	panicked *atomic.Pointer[error] // shared by all the teams that come from one
	size     int
	report   func(done float64)
}

// NewTeam returns a team of the given size, or of one goroutine a processor if size is 0.
func NewTeam(ctx context.Context, size int) Team {
	if size <= 0 {
		size = runtime.GOMAXPROCS(0)
	}
	return Team{ctx: ctx, panicked: new(atomic.Pointer[error]), size: size}
}

// Size is the number of workers.
func (t Team) Size() int { return t.size }

// Err is the first panic of a task, or else the context's error.
func (t Team) Err() error {
	if err := t.panicked.Load(); err != nil {
		return *err
	}
	return t.ctx.Err()
}

// Guard runs work in the caller, and returns its error. A panic becomes the whole team's error, so it
// ends the job even where a caller would pass over an ordinary failure.
func (t Team) Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			t.panicked.CompareAndSwap(nil, new(Panicked(cause)))
		}
		if first := t.panicked.Load(); first != nil {
			err = *first
		}
	}()
	return work()
}

// Panicked returns the error of a panic that is being recovered from.
func Panicked(cause any) error {
	return note.Fail(note.Bug, "panic: {cause}\n{stack}", cause, string(debug.Stack()))
}

// Share returns the part of the team that each of n simultaneous tasks may use.
func (t Team) Share(n int) Team { return Team{t.ctx, t.panicked, max(1, t.size/max(1, n)), nil} }

// Alone returns a team of one.
func (t Team) Alone() Team { return t.Share(t.size) }

// Watched returns a team whose reports go to report, possibly from several goroutines at once.
func (t Team) Watched(report func(done float64)) Team { return Team{t.ctx, t.panicked, t.size, report} }

// Report says what share of the team's job is done.
func (t Team) Report(done float64) {
	if t.report != nil {
		t.report(done)
	}
}

// Part returns a team whose job is part i of n equal ones of this team's.
func (t Team) Part(i, n int) Team {
	return t.Watched(func(done float64) { t.Report((float64(i) + done) / float64(n)) })
}

// For calls do for the tasks 0 to n−1, starting them in that order. No two simultaneous calls have
// the same worker, which is below Size. It fails only if the context ends or a task panics.
func (t Team) For(n int, do func(worker, task int)) error {
	var next atomic.Int64
	work := func(worker int) {
		_ = t.Guard(func() error { // a panic is the team's error
			for t.Err() == nil {
				task := int(next.Add(1)) - 1
				if task >= n {
					break
				}
				do(worker, task)
			}
			return nil
		})
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(t.size, n); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	return t.Err()
}

// Try is For with tasks that can fail. It returns the error of the lowest task that did.
func (t Team) Try(n int, do func(task int) error) error {
	errs := make([]error, n)
	if err := t.For(n, func(_, task int) { errs[task] = do(task) }); err != nil {
		return err
	}
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Chunks calls do on the consecutive ranges [lo, hi) of the given size that make up [0, n).
func (t Team) Chunks(n, size int, do func(worker, lo, hi int)) error {
	return t.For((n+size-1)/size, func(worker, task int) { do(worker, task*size, min(n, (task+1)*size)) })
}

// A Relay runs one task at a time beside its caller, who meanwhile prepares the next.
type Relay struct {
	team    Team
	running sync.WaitGroup
	err     error
}

// Relay returns one whose tasks, in a team of one, run in the caller.
func (t Team) Relay() *Relay { return &Relay{team: t} }

// Pass waits for the last task and, unless one has failed, starts the next.
func (r *Relay) Pass(task func() error) error {
	if err := r.Wait(); err != nil {
		return err
	}
	if r.team.size == 1 {
		r.err = r.team.Guard(task)
	} else {
		r.running.Go(func() { r.err = r.team.Guard(task) })
	}
	return nil
}

// Wait waits for the last task, and returns the error of any that failed.
func (r *Relay) Wait() error {
	r.running.Wait()
	return r.err
}
