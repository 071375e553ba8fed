package main

import (
	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

func init() { commands = append(commands, totalsCommand) }

const perHelp = "hour, day, week, month, year, all, a duration such as 8h, or a number of rows"

func totalsCommand() *cobra.Command {
	var f fillFlags
	var options mercer.TotalOptions
	c := &cobra.Command{
		Use:   "totals DATA… --target COL --per PERIOD",
		Short: "Write means and sums by period, with intervals",
		Example: `  mercer totals plant.csv --target purity --per day
  mercer totals river.csv --target nitrate --times flow --per year -o loads.xlsx`,
		Args: cobra.MinimumNArgs(1),
	}
	c.Flags().StringVar(&options.Per, "per", "", perHelp)
	c.Flags().StringVar(&options.Times, "times", "", "a column to multiply by first, such as a flow")
	f.register(c)
	_ = c.MarkFlagRequired("per") // it exists
	c.RunE = func(c *cobra.Command, paths []string) error {
		return f.run(c, paths, func(data table.Source, to table.Destination) (*mercer.Model, error) {
			options.Options = f.options
			totals, model, err := mercer.Total(c.Context(), data, options)
			if err != nil {
				return nil, err
			}
			return model, totals.Write(c.Context(), to)
		})
	}
	return c
}
