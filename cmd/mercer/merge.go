package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
)

func init() { commands = append(commands, summarizeCommand, mergeCommand) }

func summarizeCommand() *cobra.Command {
	var f runFlags
	var centres int
	var output string
	c := &cobra.Command{
		Use:   "summarize MODEL DATA…",
		Short: "Save the additive statistics of one part of the data",
		Long: `Save the additive statistics of one part of the data, for merge.

MODEL, fitted on a sample, fixes the scaling, the kernels and the centres. Its own rows do not count.`,
		Example: `  mercer fit sample.csv --target y -o template.mercer
  mercer summarize template.mercer part1.csv -o part1.summary`,
		Args: cobra.MinimumNArgs(2),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "the summary's file (default: DATA's name with .summary)")
	c.Flags().IntVar(&centres, "centers", 0, "how many to draw from the model's rows (default: its own, or up to 1000)")
	f.registerLabels(c)
	f.register(c)
	c.RunE = func(c *cobra.Command, args []string) (err error) {
		if output, err = savedName(output, args[1], ".summary", nil); err != nil {
			return err
		}
		model, err := f.load(c, args, output)
		if err != nil {
			return err
		}
		defer f.progress.clear()
		in, err := f.openLabelled(c, model, args[1:], true)
		if err != nil {
			return err
		}
		defer in.file.Close()
		part, err := model.Summarize(c.Context(), in.Source, mercer.SummarizeOptions{Centres: centres, RunOptions: f.options})
		if err != nil {
			return err
		}
		if err := part.Save(c.Context(), output); err != nil {
			return err
		}
		if err := f.saveState(c); err != nil {
			return err
		}
		return f.print(c.OutOrStdout(), notes{notesOf(in.Source)}, output)
	}
	return c
}

func mergeCommand() *cobra.Command {
	var f common
	var output string
	c := &cobra.Command{
		Use:     "merge SUMMARY… -o MODEL",
		Short:   "Make the model of all the parts that were summarized",
		Example: "  mercer merge part1.summary part2.summary -o whole.mercer",
		Args:    cobra.MinimumNArgs(1),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "the model's file")
	f.registerRun(c)
	c.RunE = func(c *cobra.Command, paths []string) (err error) {
		if err := f.prepare(c); err != nil {
			return err
		}
		defer f.progress.clear()
		if output, err = savedName(output, "-", "", paths); err != nil {
			return err
		}
		var sum *mercer.Part
		for _, path := range paths {
			part, err := mercer.LoadPart(path)
			if err != nil {
				return err
			}
			if sum == nil {
				sum = part
			} else if sum, err = sum.Add(part); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		model, err := sum.Solve(c.Context(), f.resources)
		if err != nil {
			return err
		}
		return f.saveModel(c, model, output)
	}
	return c
}
