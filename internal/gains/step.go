package gains

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
)

// A Step is a target's mean response when some inputs change together, and stay changed.
type Step struct {
	Inputs []Change `json:"inputs"`
	Curve
	// Settles is the change in the end. Low and High add the intervals of the gains to it.
	Settles float64  `json:"settles"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
}

// A Change is that of one input, in its own units.
type Change struct {
	Name string  `json:"name"`
	By   float64 `json:"by"`

	input    int
	relative bool // By is a percentage of the input's mean
}

func parseSteps(steps []string, plan *features.Plan) (changes []Change, _ error) {
	var names []string
	for _, input := range plan.Inputs {
		names = append(names, input.Name)
	}
	for _, text := range steps {
		at := strings.LastIndex(text, "=")
		size, relative := strings.CutSuffix(strings.TrimSpace(text[at+1:]), "%")
		by, err := strconv.ParseFloat(strings.TrimSpace(size), 64)
		if at < 0 || err != nil || finite(by) == nil {
			return nil, note.Fail(note.BadOption, "{@Step} {text:quoted}: give an input and its change, as in steam=+5% or reflux=-0.2", text)
		}
		c := Change{Name: text[:at], By: by, input: slices.Index(names, text[:at]), relative: relative}
		const mostNames = 12
		switch {
		case c.input < 0:
			return nil, note.Fail(note.BadOption, "{@Step}: the model has no input {name:quoted}; its inputs are {inputs}", c.Name, phrase.List(names, mostNames))
		case slices.ContainsFunc(changes, func(other Change) bool { return other.input == c.input }):
			return nil, note.Fail(note.BadOption, "{@Step} changes {name:quoted} twice; give it once", c.Name)
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// step answers changes from where the inputs were at the labels.
func (s *study) step(changes []Change, effects []effect) (*Step, error) {
	step := &Step{Inputs: slices.Clone(changes)}
	var below, above float64
	for k := range step.Inputs {
		c := &step.Inputs[k]
		if err := s.size(c); err != nil {
			return nil, err
		}
		e := effects[slices.IndexFunc(effects, func(e effect) bool { return e.input == c.input })]
		ends := []float64{math.NaN()}
		if e.GainLow != nil {
			ends = []float64{c.By * (*e.GainLow - *e.Gain), c.By * (*e.GainHigh - *e.Gain)}
		}
		below += slices.Min(ends)
		above += slices.Max(ends)
	}
	changed := func(readings []float64) (from, to []float64) {
		to = slices.Clone(readings)
		for _, c := range step.Inputs {
			to[c.input] += c.By
		}
		return readings, to
	}
	d := s.newDriver()
	settled := d.settle(changed, gainPoints)
	for _, change := range settled {
		step.Settles += change / float64(len(settled))
	}
	step.Curve = *d.respond(changed, 3*curvePoints, step.Settles)
	if finite(step.Settles+floats.Norm(step.Changes, 1)) == nil {
		return nil, note.Fail(note.BadOption, "{@Step} is so large that the prediction overflows")
	}
	step.Low, step.High = finite(step.Settles+below), finite(step.Settles+above)
	return step, nil
}

// size puts a change into its input's units, and notes one that the labels do not cover.
func (s *study) size(c *Change) error {
	sensor := &s.sensors[c.input]
	if sensor.channel == nil {
		return note.Fail(note.BadOption, "{@Step}: {name:quoted} is a category or an angle; step an input that is a plain number", c.Name)
	}
	if c.relative {
		c.By *= math.Abs(sensor.mean) / 100
	}
	if to := sensor.mean + c.By; to < sensor.low || to > sensor.high {
		s.notes.Add(note.OutsideInputs, "The step takes {input} from {from:figure} to {to:figure}, and the labels only cover {low:figure} to {high:figure}. The response is a guess.",
			c.Name, sensor.mean, to, sensor.low, sensor.high)
	}
	return nil
}
