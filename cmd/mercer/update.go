package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
)

func init() { commands = append(commands, updateCommand, summarizeCommand, mergeCommand) }

func updateCommand() *cobra.Command {
	var f common
	var options mercer.UpdateOptions
	var output string
	c := &cobra.Command{
		Use:   "update MODEL DATA…",
		Short: "Add new rows or late labels to a model, without tuning again",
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
		if refuseOverwrite(output, args[0]) != nil {
			unlock, err := lockModel(output)
			if err != nil {
				return err
			}
			defer unlock()
		}
		model, err := mercer.Load(args[0])
		if err != nil {
			return err
		}
		in, err := f.openLabelled(c, model, args[1:], true)
		if err != nil {
			return err
		}
		defer in.file.Close()
		if options.Notes, options.Resources = in.notes, f.resources; in.joined != nil && in.joined.Unmatched != nil && in.joined.Unmatched.All().Len > 0 {
			options.Late = in.joined.Unmatched
		}
		if model, err = model.Update(c.Context(), in.Source, options); err != nil {
			return err
		}
		return f.saveModel(c, model, output)
	}
	return c
}

// lockModel waits for other updates of a model, so that none loses another's rows. The lock is a
// file beside it, since the model's own is replaced. Its holder removes it, so whoever was waiting
// must check that it is still the one with that name.
func lockModel(path string) (unlock func(), err error) {
	for name := path + ".lock"; ; {
		lock, err := lockedfile.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		held, heldErr := lock.Stat()
		if named, err := os.Stat(name); heldErr != nil || err == nil && os.SameFile(held, named) {
			return func() {
				err := os.Remove(name)
				if lock.Close(); err != nil { // Windows removes only a file that nobody has open
					os.Remove(name)
				}
			}, nil
		}
		lock.Close()
	}
}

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
		in.wrap(nil, "Saved "+output+".")
		return errors.Join(f.saveState(c), f.print(c.OutOrStdout(), notes{in.notes}))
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
