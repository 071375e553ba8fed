package modelfile

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/validate"
)

type calibrationFile struct {
	Near    float64    `json:"near"`
	Scale   float64    `json:"scale"`
	Nearest float64    `json:"nearest"`
	Ramps   []rampFile `json:"ramps,omitempty"`
	Least   float64    `json:"least,omitempty"`
	Most    float64    `json:"most,omitempty"`
	Trend   float64    `json:"trend,omitempty"`
	Horizon float64    `json:"horizon"`
	Widest  float64    `json:"widest,omitempty"`
	Onset   float64    `json:"onset,omitempty"`
	Unseen  float64    `json:"unseen"`
	Typical float64    `json:"typical"`
	Gaps    spreadFile `json:"gaps"`
	Later   spreadFile `json:"later"`

	// In version 1 the spread had the factor 1 + Slope·(prediction − Centre).
	Slope  float64 `json:"slope,omitempty"`
	Centre float64 `json:"centre,omitempty"`
}

type rampFile struct {
	Column int     `json:"column"`
	From   float64 `json:"from"`
	To     float64 `json:"to"`
	Rise   float64 `json:"rise"`
}

type spreadFile struct {
	Variance float64     `json:"variance"`
	Below    [10]float64 `json:"below"`
	Above    [10]float64 `json:"above"`
}

func saveCalibration(c validate.Calibration) calibrationFile {
	return calibrationFile{
		Near: c.Closeness.Near, Scale: c.Closeness.Scale, Nearest: c.Closeness.Nearest,
		Ramps: each(c.Loudness.Ramps, func(r validate.Ramp) rampFile { return rampFile(r) }), Least: c.Loudness.Least, Most: c.Loudness.Most,
		Trend: c.Trend, Horizon: c.Horizon, Widest: c.Widest, Onset: c.Onset, Unseen: c.Unseen, Typical: c.Typical,
		Gaps: spreadFile(c.Gaps), Later: spreadFile(c.Later),
	}
}

func (c calibrationFile) load() validate.Calibration {
	return validate.Calibration{
		Closeness: validate.Closeness{Near: c.Near, Scale: c.Scale, Nearest: c.Nearest},
		Loudness:  validate.Loudness{Ramps: each(c.Ramps, func(r rampFile) validate.Ramp { return validate.Ramp(r) }), Least: c.Least, Most: c.Most},
		Trend:     c.Trend, Horizon: c.Horizon, Widest: c.Widest, Onset: c.Onset, Unseen: c.Unseen, Typical: c.Typical,
		Gaps: validate.Spread(c.Gaps), Later: validate.Spread(c.Later),
	}
}

// recalibrate turns the intervals of version 1 into today's.
func recalibrate(d document) {
	c := contentOf(d)
	if c == nil || c.Plan == nil {
		return
	}
	plan := c.Plan.load()
	if plan.Check() != nil {
		return // and the file is refused
	}
	for _, e := range c.Ensembles {
		for i := range e.Targets {
			if t := &e.Targets[i]; t.Calibration != nil {
				t.Calibration.Typical = t.Calibration.Later.Variance
				t.Calibration.slopeToRamps()
				t.Sensitivity = c.sensitivity(&plan, t)
			}
		}
	}
}

// slopeToRamps follows the line of version 1 between the limits that it had, in a few pieces.
func (c *calibrationFile) slopeToRamps() {
	if c.Slope == 0 {
		return
	}
	factors := []float64{0.4, 0.55, 0.75, 1, 1.4, 2, 3}
	if c.Slope < 0 {
		slices.Reverse(factors)
	}
	at := func(factor float64) float64 { return c.Centre + (factor-1)/c.Slope }
	for k, to := range factors[1:] {
		from := factors[k]
		c.Ramps = append(c.Ramps, rampFile{validate.OnPrediction, at(from), at(to), math.Log(to / from)})
	}
	first, whole := factors[0], math.Log(factors[len(factors)-1]/factors[0])
	c.Least, c.Most = min(0, whole), max(0, whole)
	c.Gaps.Variance *= first * first
	c.Later.Variance *= first * first
}

// sensitivity shares a target's variance among the inputs by their importance, and evenly among an input's features.
func (c *contentFile) sensitivity(plan *features.Plan, t *targetFile) []float64 {
	importance := map[string]float64{}
	for _, stated := range c.Summary.load().Targets {
		for _, input := range stated.Inputs {
			if stated.Name == t.Name {
				importance[input.Name] = input.Importance
			}
		}
	}
	variances := make([]float64, len(plan.Inputs))
	for j, input := range plan.Inputs {
		variances[j] = t.Baseline * importance[input.Name]
	}
	return model.Sensitivity(plan, variances, linalg.Filled(plan.Width(), 1.0))
}
