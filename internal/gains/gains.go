// Package gains says how a finished model answers its inputs: by how much, how late and how slowly.
//
// It drives the model as a black box, with steps through its own reader and predictor, from the
// operating points of its labels. So it needs no data, and knows nothing of views or solvers.
package gains

import (
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
)

// Gains describe a model. Times are in steps: the log's usual time between rows, or rows.
type Gains struct {
	StepSeconds float64   `json:"step_seconds"` // 0 if rows are counted
	Level       float64   `json:"level,omitempty"`
	Targets     []Target  `json:"targets"`
	Warnings    []string  `json:"warnings"`
	Notes       note.List `json:"notes,omitempty"`
}

// A Target is the part of [Gains] on one.
type Target struct {
	Name   string  `json:"name"`
	Inputs []Input `json:"inputs"` // the most important first
	// Error is the RMSE on later rows, with which each input's ErrorWithout compares.
	Error   *float64 `json:"error"`
	Formula *Formula `json:"formula"`
	Step    *Step    `json:"step,omitempty"`
}

// An Input is one's effect on a target. A figure that cannot be found is nil, as a category's gain is.
type Input struct {
	Name string `json:"name"`
	// Gain is by how much the target settles higher for one unit more of the input, on average over the labelled rows.
	Gain     *float64 `json:"gain"`
	GainLow  *float64 `json:"gain_low"`
	GainHigh *float64 `json:"gain_high"`
	// DeadTime and TimeConstant are those of the first-order lag that is nearest to the Response.
	DeadTime     *float64 `json:"dead_time"`
	TimeConstant *float64 `json:"time_constant"`
	// Spread is the input's standard deviation on the labelled rows, which is the size of the steps that were tried.
	Spread float64 `json:"spread,omitempty"`
	// MovesWith names the inputs that all but fix this one, so that the labels cannot tell their effects apart.
	MovesWith []string `json:"moves_with,omitempty"`
	// ErrorWithout is the RMSE to expect on later rows without this input.
	ErrorWithout *float64 `json:"error_without"`
	Response     *Curve   `json:"response,omitempty"` // to a step of one unit
}

// HasSign reports a gain whose interval, if it has one, lies on one side of 0.
func (in *Input) HasSign() bool {
	if in.GainLow == nil {
		return in.Gain != nil && *in.Gain != 0
	}
	return *in.GainLow > 0 || *in.GainHigh < 0
}

// A Curve is the change of a target at some times after a step, which comes at the time 0.
type Curve struct {
	Times   []float64 `json:"times"`
	Changes []float64 `json:"changes"`
}

// Explain returns the gains of a model's first targets, and its response to any steps, such as "steam=+5%".
func Explain(j *job.Job, m *model.Model, targets int, steps []string) (*Gains, error) {
	c := m.Content()
	changes, err := parseSteps(steps, c.Plan)
	if err != nil {
		return nil, err
	}
	predictors, err := m.Predictors()
	if err != nil {
		return nil, err
	}
	g := &Gains{Level: c.Level, Targets: make([]Target, min(targets, len(c.Summary.Targets)))}
	if c.Plan.Timed {
		g.StepSeconds = c.Plan.Step / float64(time.Second)
	}
	for _, p := range predictors {
		for t, name := range p.Names() {
			place := c.Index(name)
			if place >= len(g.Targets) {
				continue
			}
			s := newStudy(j, c, p, t)
			if g.Targets[place], err = s.explain(c.Summary.Targets[place], changes); err != nil {
				return nil, err
			}
			g.Notes = g.Notes.With(s.notes...)
		}
	}
	g.Warnings = g.Notes.Spell(note.InGo)
	return g, nil
}

func (s *study) explain(stated summary.Target, changes []Change) (t Target, err error) {
	t = Target{Name: stated.Name, Inputs: []Input{}, Formula: s.formula()}
	if stated.Error.Later != nil {
		t.Error = new(*stated.Error.Later)
	}
	order := s.ranked(stated.Inputs)
	effects, err := s.effects(order)
	if err != nil {
		return t, err
	}
	s.findCompanions(effects)
	s.bound(effects)
	if err := s.priceDrops(effects, t.Error); err != nil {
		return t, err
	}
	for _, e := range effects {
		t.Inputs = append(t.Inputs, e.Input)
	}
	if len(changes) > 0 {
		t.Step, err = s.step(changes, effects)
	}
	return t, err
}

// ranked lists the plan's inputs in the summary's order, and then any that this lacks.
func (s *study) ranked(stated []summary.Input) (order []int) {
	var names []string
	for _, input := range stated {
		names = append(names, input.Name)
	}
	rank := places(names)
	for j := range s.plan.Inputs {
		order = append(order, j)
	}
	slices.SortStableFunc(order, func(a, b int) int { return rank[s.plan.Inputs[a].Name] - rank[s.plan.Inputs[b].Name] })
	return order
}

// places numbers some names in their order, and below the 0 that any other has.
func places(names []string) map[string]int {
	place := map[string]int{}
	for k, name := range names {
		place[name] = k - len(names)
	}
	return place
}

// finite returns nil for a value that has overflowed.
func finite(v float64) *float64 {
	if math.Abs(v) <= math.MaxFloat64 {
		return &v
	}
	return nil
}
