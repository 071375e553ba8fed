package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer/lab"
)

// problemFlags describe a problem of the laboratory, for simulate and rates.
type problemFlags struct {
	lab.Problem
	process string
	q, t    float64
	d       int
}

var problemFlagNames = []string{"q", "t", "d", "smoothness", "capacity", "noise", "dependent-noise"}

func (p *problemFlags) register(c *cobra.Command, process, processes string) {
	flags := c.Flags()
	flags.StringVar(&p.process, "process", process, processes)
	flags.Float64Var(&p.q, "q", 0.8, "for sticky, the chance of repeating a row; for ar1, the coefficient")
	flags.Float64Var(&p.t, "t", 1, "for renewal, the power at which dependence falls with the lag")
	flags.IntVar(&p.d, "d", 8, "for window, the lag beyond which rows are independent")
	flags.Float64Var(&p.Smoothness, "smoothness", 0.5, "the target's smoothness r, in (0, 1]")
	flags.Float64Var(&p.Capacity, "capacity", 0.5, "the kernel's capacity β, from 0.1 to 0.9")
	flags.Float64Var(&p.Noise, "noise", 0.5, "the noise's standard deviation")
	flags.BoolVar(&p.DependentNoise, "dependent-noise", false, "draw the noise from a second path of the process")
}

func (p *problemFlags) problem(c *cobra.Command) (lab.Problem, error) {
	kind := lab.Kind(p.process)
	own := map[lab.Kind]string{lab.Sticky: "q", lab.AR1: "q", lab.Renewal: "t", lab.Window: "d"}[kind]
	others := slices.DeleteFunc([]string{"q", "t", "d"}, func(name string) bool { return name == own })
	if err := refuseFlags(c, "--process "+p.process, others...); err != nil {
		return lab.Problem{}, err
	}
	p.Process = lab.Process{Kind: kind, Parameter: map[string]float64{"q": p.q, "t": p.t, "d": float64(p.d)}[own]}
	return p.Problem, nil
}
