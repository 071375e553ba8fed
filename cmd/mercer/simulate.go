package main

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer/internal/atomicfile"
	"github.com/mercer/mercer/lab"
)

func init() { commands = append(commands, simulateCommand) }

const (
	plantProcess = "plant"
	rowsPerLabel = 20 // in a plant's log, by default
)

func simulateCommand() *cobra.Command {
	var (
		simulation lab.Simulation
		problem    problemFlags
		output     string
	)
	c := &cobra.Command{
		Use:   "simulate",
		Short: "Write simulated data whose truth is known",
		Long: `Write simulated data whose truth is known, as CSV.

The process "plant" is the log of a distillation column: a time, nine sensors, and a purity
that the laboratory measures now and then. It has dead times, lags, drift and a daily cycle,
and each seed is a different plant. Rows are ten minutes apart, or closer past five million.

The other processes give an input x on the circle [0, 1) and a label y, with the labels
in the first rows. Their smoothness, capacity and mixing are known exactly.`,
		Example: `  mercer simulate --process plant --rows 5000 --labels 200 -o plant.csv
  mercer simulate --process sticky --q 0.8 --rows 1000 --truth`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			labels := simulation.Rows
			if problem.process == plantProcess {
				if err := refuseFlags(c, "--process plant", problemFlagNames...); err != nil {
					return err
				}
				labels = (simulation.Rows + rowsPerLabel - 1) / rowsPerLabel
			} else {
				p, err := problem.problem(c)
				if err != nil {
					return err
				}
				simulation.Problem = &p
			}
			if !c.Flags().Changed("labels") {
				simulation.Labels = labels
			}
			if err := simulation.Check(); err != nil {
				return usageError{err}
			}
			write := func(w io.Writer) error { return simulation.WriteCSV(c.Context(), w) }
			extension := strings.ToLower(filepath.Ext(output))
			switch {
			case isStandard(output):
				return write(c.OutOrStdout())
			case extension != ".csv" && extension != "":
				return usagef("simulate writes CSV, not %s; end the name of the output in .csv", extension)
			}
			if err := checkOutput(output); err != nil {
				return err
			}
			return atomicfile.Write(c.Context(), output, write)
		},
	}
	problem.register(c, plantProcess, "plant, iid, sticky, ar1, renewal or window")
	flags := c.Flags()
	flags.IntVar(&simulation.Rows, "rows", 3000, "the number of rows")
	flags.IntVar(&simulation.Labels, "labels", 0, "how many rows have a label (default: one in 20 for plant, otherwise all)")
	flags.Uint64Var(&simulation.Seed, "seed", 0, "the seed of the random numbers")
	flags.BoolVar(&simulation.Truth, "truth", false, "add the column f, the target without noise")
	flags.StringVarP(&output, "output", "o", "", "the CSV file to write (default: standard output)")
	return c
}
