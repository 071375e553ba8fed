// Command mercer fills the blanks of a log by kernel regression.
//
// It only parses flags and prints; the work is done by the packages of this module.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitClosedPipe  = 141 // as if by SIGPIPE
)

func main() { os.Exit(run(untilSignal(), os.Args[1:], os.Stdout, os.Stderr)) }

// untilSignal returns a context that a request to stop ends, so that the work can tidy up. Work that
// is stuck in a system call, on a pipe say, never sees that, so the process ends soon after anyway.
func untilSignal() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, _ := signal.NotifyContext(context.Background(), signals...) // for as long as the process lives
	context.AfterFunc(ctx, func() {
		time.Sleep(timeToStop)
		os.Exit(exitInterrupted)
	})
	return ctx
}

// timeToStop is how long a run may go on after a signal.
const timeToStop = 4 * time.Second

// commands holds a constructor for each subcommand. Each file adds its own.
var commands []func() *cobra.Command

// A usageError is a wrong call, as opposed to bad data or a failed run.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// release is set by the linker in archives and wheels. Other builds take the module's version.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "mercer",
		Short: "Kernel regression for logs with few labels",
		Example: `  mercer inspect sensors.csv
  mercer fit sensors.csv --labels lab.csv --target purity --report purity.html
  mercer predict sensors.mercer today.csv -o purity.csv
  source <(mercer completion bash)`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	started := false // whatever fails before a command starts is a wrong call
	for _, build := range commands {
		command := build()
		work := command.RunE
		command.RunE = func(c *cobra.Command, args []string) error {
			started = true
			keepSummaryApart(c)
			return work(c, args)
		}
		addCompletions(command)
		root.AddCommand(command)
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "mercer: interrupted")
		return exitInterrupted
	case errors.Is(err, syscall.EPIPE):
		return exitClosedPipe
	case !started:
		err = usageError{err}
	}
	return explain(stderr, err, command.CommandPath())
}

// explain prints a command's failure, and returns the exit status.
func explain(stderr io.Writer, err error, command string) int {
	fmt.Fprintln(stderr, "mercer:", note.Spell(err, asFlag))
	if !isWrongCall(err) {
		return exitFailed
	}
	fmt.Fprintf(stderr, "See '%s --help'.\n", command)
	return exitUsage
}

func isWrongCall(err error) bool {
	return errors.As(err, new(usageError)) ||
		errors.As(err, new(note.OptionError)) ||
		errors.As(err, new(*table.OptionError))
}
