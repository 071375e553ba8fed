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

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

// Exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

// commands holds a constructor for each subcommand. Each file adds its own.
var commands []func() *cobra.Command

// A usageError is a wrong call, as opposed to bad data or a failed run.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func version() string {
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
	case !started || errors.As(err, new(usageError)) || errors.As(err, new(mercer.OptionError)) || errors.As(err, new(*table.OptionError)):
		fmt.Fprintf(stderr, "mercer: %v\nSee '%s --help'.\n", err, command.CommandPath())
		return exitUsage
	}
	fmt.Fprintf(stderr, "mercer: %v\n", err)
	return exitFailed
}
