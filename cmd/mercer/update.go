package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/rogpeppe/go-internal/lockedfile"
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
