package gains

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/note"
)

// An effect is an [Input] in the making.
type effect struct {
	Input
	input   int
	sampled float64 // the gain's standard error, for being a mean over only some labels
	alone   float64 // the share of its variance that a few other inputs leave, if it moves with them
}

// At how many labels an input is tried: for its gain, and for its curve. Beyond the first few inputs
// these fall, so that all of them together cost only a few times as much.
const (
	gainPoints, fewestGainPoints   = 128, 4
	curvePoints, fewestCurvePoints = 12, 1
	fullInputs                     = 5
)

// effects steps each of some inputs, the most important first.
func (s *study) effects(order []int) ([]effect, error) {
	team, effects := s.job.Stage("stepping the inputs"), make([]effect, len(order))
	drivers := make([]*driver, team.Size())
	err := team.For(len(order), func(worker, rank int) {
		if drivers[worker] == nil {
			drivers[worker] = s.newDriver()
		}
		share := min(1, float64(fullInputs)/float64(rank+1))
		effects[rank] = drivers[worker].effect(order[rank], share*share)
	})
	for _, e := range effects {
		if s.sensors[e.input].isTotal {
			s.notes.Add(note.GainOfRate, "{input} is a running total, so its gain is for its rise in one step.", e.Name)
		}
	}
	return effects, err
}

// effect finds an input's gain and lag, with a share of the full effort.
func (d *driver) effect(input int, effort float64) effect {
	e, sensor := effect{Input: Input{Name: d.plan.Inputs[input].Name}, input: input}, &d.sensors[input]
	if sensor.channel == nil || !(sensor.step > 0) || finite(sensor.step) == nil {
		return e
	}
	across := func(readings []float64) (from, to []float64) { // the reading, and within the labelled range
		from, to = slices.Clone(readings), slices.Clone(readings)
		from[input] = max(min(readings[input]-sensor.step/2, sensor.high-sensor.step), sensor.low)
		to[input] = from[input] + sensor.step
		return from, to
	}
	changes := d.settle(across, max(fewestGainPoints, int(effort*gainPoints)))
	linalg.Scale(changes, 1/d.target.Scale)
	mean, spread := stat.PopMeanStdDev(changes, nil)
	unit := d.target.Scale / sensor.step
	if e.Gain = finite(mean * unit); e.Gain == nil {
		return e
	}
	e.Spread = sensor.spread
	e.sampled = unit * spread * math.Sqrt(1/float64(len(changes))-1/float64(d.x.Count))
	response := d.respond(across, max(fewestCurvePoints, int(effort*curvePoints)), mean*d.target.Scale)
	dead, constant := fitLag(response)
	e.DeadTime, e.TimeConstant = &dead, &constant
	linalg.Scale(response.Changes, 1/sensor.step)
	if finite(floats.Norm(response.Changes, 1)) != nil {
		e.Response = response
	}
	return e
}

// fitLag returns the dead time and time constant whose curve, at its best size, is nearest to a
// response by least squares. At a time t from the dead time d on, that is 1 − exp(−(t − d + 1)/constant).
// The times grow geometrically, so that a long tail does not outweigh the rise.
func fitLag(c *Curve) (dead, constant float64) {
	const shortest, growth = 0.25, 1.04 // of the time constants beside 0
	last, size := c.Times[len(c.Times)-1], floats.Norm(c.Changes, math.Inf(1))
	constants := []float64{0}
	for tau := shortest; tau <= last; tau *= growth {
		constants = append(constants, tau)
	}
	var best float64
	for i, d := range c.Times {
		if i > 0 && math.Abs(c.Changes[i-1]) > size/2 { // it has already answered
			break
		}
		for _, tau := range constants {
			var along, square float64
			for k := i; k < len(c.Times); k++ {
				share := -math.Expm1(-(c.Times[k] - d + 1) / tau)
				along += share * c.Changes[k] / size
				square += share * share
			}
			if explained := along * along / square; explained > best*(1+rounding) {
				best, dead, constant = explained, d, tau
			}
		}
	}
	return dead, constant
}
