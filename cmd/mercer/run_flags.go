package main

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
)

// runFlags are those of every command that applies a model to rows.
type runFlags struct {
	common
	options mercer.RunOptions
	state   string
}

func (f *runFlags) register(c *cobra.Command) {
	flags := c.Flags()
	flags.BoolVar(&f.options.Continues, "continues", false, "rows without times follow the training log directly")
	flags.StringVar(&f.state, "state", "", "a file that carries the memory from one run to the next")
	flags.StringArrayVar(&f.options.Exclude, "exclude", nil, "more rows to keep out of the memory")
	f.common.register(c)
}

// load reads the model, which is the first argument, and the state if there is one yet.
func (f *runFlags) load(c *cobra.Command, args []string, output string) (model *mercer.Model, err error) {
	if err := f.prepare(c); err != nil {
		return nil, err
	}
	inputs := append(slices.Clip(args), f.labels)
	if f.state == "-" {
		return nil, usagef("--state needs a file")
	}
	if err := cmp.Or(checkOutput(output, append(inputs, f.state)...), checkOutput(f.state, inputs...)); err != nil {
		return nil, err
	}
	f.options.Resources = f.resources
	if f.state != "" {
		if f.options.State, err = mercer.LoadState(f.state); errors.Is(err, fs.ErrNotExist) {
			f.options.State = new(mercer.State)
		} else if err != nil {
			return nil, err
		}
	}
	return mercer.Load(args[0])
}

func (f *runFlags) saveState(c *cobra.Command) error {
	if f.state == "" {
		return nil
	}
	return f.options.State.Save(c.Context(), f.state)
}
