package views

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/kernel"
)

// For returns the bank as one target sees it, with the same plan. Its views lack the inputs that are
// unfit for the target, and have the marks of those that are patchy, since a blank may itself say something.
func (b *Bank) For(target survey.Target) *Bank {
	own := *b
	own.patchy = target.Patchy
	adapted := func(names []string) []string {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return slices.Contains(target.Unfit, b.Plan.InputOf(b.byName[name]))
		})
		for _, input := range target.Patchy {
			names = append(names, features.MarkName(b.Plan.Inputs[input].Name))
		}
		return names
	}
	own.plain = adapted(b.plain)
	own.memories = slices.Clone(b.memories)
	for i, v := range own.memories {
		own.memories[i].inputs = adapted(v.inputs)
	}
	return &own
}

// Like is For, of a target that has some members already and the plan that they were tuned under.
func (b *Bank) Like(members []model.Member, plan *features.Plan) *Bank {
	read := map[string]bool{}
	for _, m := range members {
		m.Kernel.Map(func(leaf kernel.Kernel) kernel.Kernel {
			for _, name := range leaf.Columns {
				read[name] = true
			}
			return leaf
		})
	}
	target := survey.Target{Unfit: linalg.Count(len(plan.Inputs))}
	for _, f := range plan.Features {
		if read[f.Name] {
			target.Unfit = slices.DeleteFunc(target.Unfit, func(j int) bool { return j == plan.InputOf(f) })
		}
		if blend := plan.Blend(f); read[f.Name] && blend != nil {
			target.Unfit = slices.DeleteFunc(target.Unfit, func(j int) bool { return blend[j] > 0 })
		}
		if read[f.Name] && f.Kind == features.Mark {
			target.Patchy = append(target.Patchy, f.A)
		}
	}
	// Constant labels read no input, and among many inputs a member may read only the chosen ones.
	if len(target.Unfit) == len(plan.Inputs) || len(plan.Channels) > mostRemembered && !slices.ContainsFunc(members, isPlain) {
		target.Unfit = nil
	}
	return b.For(target)
}

func isPlain(m model.Member) bool { return m.View == Plain }

// inherit gives the bank a former plan's marks and codes, which only a survey can choose.
func (b *Bank) inherit(former *features.Plan) {
	for _, f := range former.Features {
		if f.Kind == features.Mark || f.Kind == features.Code {
			b.add(f.Name, f)
		}
	}
}

const (
	// absenceShare is the prior's centre for the variance of an absent input's effect, as a share of the target's.
	absenceShare = 0.2
	// An input's effect is slow from a correlation length of leastSlow steps. Up to mostAbsent inputs get a term.
	leastSlow, mostAbsent = 2, 3
)

// absent lists the patchiest slow inputs.
func (b *Bank) absent() []int {
	slow := slices.DeleteFunc(slices.Clone(b.patchy), func(j int) bool { return b.Plan.Inputs[j].CorrelationLength < leastSlow })
	return slow[:min(mostAbsent, len(slow))]
}

// addAbsences adds fading × mark·mark′ for each absent input. Where it is unknown, its effect on
// the target persists as it does itself, so the nearby labels show that effect.
func (b *Bank) addAbsences(c *candidate) {
	for _, j := range b.absent() {
		input := b.Plan.Inputs[j]
		mark := tune.Factor{Kernel: kernel.Linear().On(features.MarkName(input.Name))}
		c.Add(c.variance(absenceShare), fading(c.Free(input.CorrelationLength, slowWidth)), mark)
	}
}

// Costs returns the likeliest member's, without those of the absent inputs, whose own terms take up their effect.
func (s *Study) Costs(names []string) labels.Costs {
	costs, absent := new(s.Likeliest()).Costs(names), s.bank.absent()
	for i, name := range names[features.Column(0):] {
		if slices.Contains(absent, s.bank.Plan.InputOf(s.bank.byName[name])) {
			costs[i] = 0
		}
	}
	return costs
}
