package main

import (
	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
)

func init() { commands = append(commands, updateCommand) }

func updateCommand() *cobra.Command {
	var f common
	var options mercer.UpdateOptions
	var output string
	c := &cobra.Command{
		Use:   "update MODEL DATA…",
		Short: "Add new rows or late labels to a model",
		Example: `  mercer update plant.mercer today.csv --labels lab.xlsx
  mercer update plant.mercer late-lab-values.csv`,
		Args: cobra.MinimumNArgs(2),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "the new model's file (default: MODEL)")
	c.Flags().StringArrayVar(&options.Exclude, "exclude", nil, "more rows to keep out of training and memory")
	f.registerLabels(c)
	f.register(c)
	c.RunE = func(c *cobra.Command, args []string) (err error) {
		if err := f.prepare(c); err != nil {
			return err
		}
		defer f.progress.clear()
		if output == "" {
			output = args[0]
		}
		if output, err = savedName(output, "", "", append(args[1:], f.labels)); err != nil {
			return err
		}
		unlock, err := f.lock(c, output)
		if err != nil {
			return err
		}
		defer unlock()
		model, err := mercer.Load(args[0])
		if err != nil {
			return err
		}
		in, err := f.openLabelled(c, model, args[1:], true)
		if err != nil {
			return err
		}
		defer in.file.Close()
		options.Resources = f.resources
		options.Late = in.unmatched()
		if model, err = model.Update(c.Context(), in.Source, options); err != nil {
			return err
		}
		return f.saveModel(c, model, output)
	}
	return c
}
