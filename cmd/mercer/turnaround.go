package main

import (
	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
)

// A turnaroundFlag is --turnaround. It parses itself into the options of a command.
type turnaroundFlag struct{ turnaround *mercer.Turnaround }

func registerTurnaround(c *cobra.Command, turnaround *mercer.Turnaround) {
	c.Flags().Var(turnaroundFlag{turnaround}, "turnaround", "how long a lab result takes: a duration such as 90m or 2d, or a number of rows")
}

func (turnaroundFlag) String() string { return "" }
func (turnaroundFlag) Type() string   { return "TIME" }

func (f turnaroundFlag) Set(text string) (err error) {
	*f.turnaround, err = mercer.ParseTurnaround(text)
	return err
}
