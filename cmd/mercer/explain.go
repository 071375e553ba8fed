package main

import (
	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
)

func init() { commands = append(commands, explainCommand) }

func explainCommand() *cobra.Command {
	var f common
	var options mercer.GainOptions
	c := &cobra.Command{
		Use:   "explain MODEL",
		Short: "Give each input's gain, dead time and time constant, and the nearest linear formula",
		Example: `  mercer explain plant.mercer
  mercer explain plant.mercer --step steam=+5%`,
		Args: cobra.ExactArgs(1),
	}
	c.Flags().StringArrayVar(&options.Step, "step", nil, "give the response to a change, as COL=+5% or COL=-0.2; repeat it for several at once")
	f.registerRun(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := f.prepare(c); err != nil {
			return err
		}
		defer f.progress.clear()
		if err := refuseFlags(c, "explain, which only prints and runs on the processors", "quiet", "device"); err != nil {
			return err
		}
		model, err := mercer.Load(args[0])
		if err != nil {
			return err
		}
		options.Resources = f.resources
		gains, err := model.Gains(c.Context(), options)
		if err != nil {
			return err
		}
		gains.Warnings = gains.Notes.Spell(asFlag)
		return f.print(c.OutOrStdout(), gains)
	}
	return c
}
