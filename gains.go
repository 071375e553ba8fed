package mercer

import (
	"cmp"
	"context"
	"math"

	"github.com/mercer/mercer/internal/gains"
	"github.com/mercer/mercer/internal/job"
)

// GainOptions say what [Model.Gains] is to find. The zero value of each is its default.
type GainOptions struct {
	// Step asks for the response to some inputs changing together: "steam=+5%" of its mean, or "reflux=-0.2" in its units.
	Step []string
	// First, unless it is 0, limits the work to so many targets.
	First int
	Resources
}

type (
	// Gains have a [TargetGains] for each of a model's Targets, with times in steps of StepSeconds, and Notes
	// whose sentences are the Warnings. String gives them in plain words.
	Gains = gains.Gains
	// TargetGains are the effects of all Inputs on one target, the nearest linear Formula, and the response to a Step.
	TargetGains = gains.Target
	// A Gain is one input's: its steady-state Gain from GainLow to GainHigh, its DeadTime, TimeConstant and
	// Response, the inputs that it MovesWith, and the ErrorWithout it.
	Gain = gains.Input
	// A Formula is a Constant plus some Terms, each a Coefficient times a delayed and filtered Input, with its Error.
	Formula = gains.Formula
)

// Gains says how the model answers each input, by stepping that input at the operating points of its labels.
// They are the model's, and causes only if the log's inputs were moved independently.
func (m *Model) Gains(ctx context.Context, options GainOptions) (*Gains, error) {
	return job.Run(ctx, options.job(), func(j *job.Job) (*Gains, error) {
		return gains.Explain(j, m.inner(), cmp.Or(max(0, options.First), math.MaxInt), options.Step)
	})
}
