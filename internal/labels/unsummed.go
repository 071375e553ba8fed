package labels

import (
	"math"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

// unsummed is the [Store] of a log that is too large to hold, before any member has centres. It has
// a sample, and reads the log again when it is solved, which gives [Sums].
type unsummed struct {
	*Sums
	source  Source
	plan    *features.Plan
	targets []Target
	unit    float64
	costs   Costs
}

func (u unsummed) Doubting(slips []Slip) Store {
	u.Sums = u.doubting(slips)
	return u
}

func (u unsummed) Keeping(k Selection) Store {
	u.Sums = u.keeping(k)
	if k.Targets != nil {
		u.targets = linalg.Pick(u.targets, k.Targets)
	}
	return u
}

const (
	// summingWork bounds the flops that the sums over all rows take, unless more centres are asked for.
	summingWork  = 5e12
	leastCentres = 96
)

// A centred equation is one with its centres chosen.
type centred struct {
	Equation
	centres rows
}

func (c centred) System(set *Set, totals Totals) solve.System {
	system := c.Equation.System(set, totals)
	system.Centres = c.centres
	return system
}

// Solve chooses each member's centres on the sample, and then sums over all rows.
func (u unsummed) Solve(p Problem) (*Solved, error) {
	count := float64(u.Summed.Labels)
	if p.Policy.Blanks {
		count *= 1 + u.Summed.BlankWeight/u.Summed.LabelWeight
	}
	trial := p.Options
	trial.Team = p.Team.Watched(nil)
	trial.Solver = solve.Nystrom
	trial.Probe = false
	trial.MostCentres = max(leastCentres, int(math.Sqrt(summingWork/count/float64(len(p.Equations)))))
	empty := *u.Sums
	empty.Sample = u.Sample.withoutBounds()
	empty.Normal = make([][]float64, len(p.Equations))
	var equations []Equation
	var reasons []string
	for _, equation := range p.Equations {
		system := equation.System(u.Sample, u.Sample.Totals())
		solution, err := solve.Solve(system, trial)
		if err != nil {
			return nil, err
		}
		equations = append(equations, centred{equation, solution.Centres})
		reasons = append(reasons, solution.Reason)
		empty.Orthonormal = empty.Orthonormal || !p.Averaged && system.IsDelicate()
	}
	p.Equations = equations
	running, err := empty.resume(p)
	if err != nil {
		return nil, err
	}
	tally, err := u.feed(func(c Chunk) error {
		c, err := c.settled(p.Settle)
		if err != nil {
			return err
		}
		return running.add(c)
	})
	if err != nil {
		return nil, err
	}
	sums, err := running.sums()
	if err != nil {
		return nil, err
	}
	solved, err := running.solve(sums)
	if err != nil {
		return nil, err
	}
	for i, solution := range solved.Solutions {
		solution.Reason = reasons[i]
	}
	solved.Wild = tally.Wild
	return solved, nil
}

func (u unsummed) feed(into func(Chunk) error) (Tally, error) {
	s, data := u.source, u.source.Survey.Data
	decoder, err := features.NewDecoder(u.plan, new(features.Memory), data.Schema(), s.Survey.Roles.Exclude)
	if err != nil {
		return Tally{}, err
	}
	columns, err := Bind(data.Schema(), Names(u.targets), u.plan.Weight)
	if err != nil {
		return Tally{}, err
	}
	gate := NewGate(u.targets, s.Policy.Plausible(u.Sample))
	gate.Lenient = s.Policy.Lenient
	gate.Costs = u.costs
	feed := Feed{Columns: columns, Gate: gate, Policy: s.Policy, Unit: u.unit, Relay: s.Team.Relay(), Into: into}
	err = feed.Close(s.Scan("summing", data, decoder.Each(func(row features.Row) error {
		_, err := feed.Take(decoder.Reader, row)
		return err
	})))
	return gate.Tally, err
}
