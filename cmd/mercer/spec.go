package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
)

// A specFlag is --spec. It parses itself into the options of a command.
type specFlag struct{ spec *[]mercer.Limits }

func registerSpec(c *cobra.Command, spec *[]mercer.Limits) {
	c.Flags().Var(specFlag{spec}, "spec", "add the chance of being outside these limits; either may be blank, and COL= in front picks a target")
}

func (specFlag) String() string { return "" }
func (specFlag) Type() string   { return "LOW,HIGH" }

func (f specFlag) Set(text string) error {
	at := strings.LastIndex(text, "=")
	low, high, ok := parseEnds(text[at+1:])
	if !ok {
		return usagef("give LOW,HIGH, as in 95,99.5 or ,0.2")
	}
	*f.spec = append(*f.spec, mercer.Limits{Target: text[:max(0, at)], Low: low, High: high})
	return nil
}

// parseEnds reads LOW,HIGH. A blank end is nil.
func parseEnds(text string) (low, high *float64, ok bool) {
	var ends []*float64
	for end := range strings.SplitSeq(text, ",") {
		end = strings.TrimSpace(end)
		value, err := strconv.ParseFloat(end, 64)
		switch {
		case end == "":
			ends = append(ends, nil)
		case err != nil:
			return nil, nil, false
		default:
			ends = append(ends, &value)
		}
	}
	if len(ends) != 2 {
		return nil, nil, false
	}
	return ends[0], ends[1], true
}
