package features

import (
	"math"
	"slices"
)

// A Repair says how a sensor's numbers are to be read. The zero Repair takes them as they are.
type Repair struct {
	// Running marks a sensor that keeps well clear of 0 while the plant runs.
	Running bool
	// ZeroFails makes a reading of exactly 0 wild.
	ZeroFails bool
	// A reading that leaps beyond Floor or Ceiling is wild, unless the two are equal.
	Floor, Ceiling float64
	// Total marks a running total, which is read as its rise in a step.
	Total bool
	// Steps are in the order of their times.
	Steps []Step
}

// A Step is a change of a sensor's offset or unit. A reading x of its series before its time is read as Gain·x + Offset.
type Step struct {
	Place
	Gain, Offset float64
}

// Levelled returns a reading as the sensor would give it after all of its steps.
func (p *Repair) Levelled(x float64, at Place) float64 {
	for _, step := range p.Steps {
		if at.Series == step.Series && at.Time < step.Time && IsPlaced(at.Time) {
			x = step.Gain*x + step.Offset
		}
	}
	return x
}

// Converts reports whether the readings are other numbers than the table's.
func (p *Repair) Converts() bool { return p.Total || len(p.Steps) > 0 }

// LeastStopped is how many running sensors must read 0 for a shutdown. One alone has more likely failed.
const LeastStopped = 2

// isShutdown reports whether most of the running sensors that have a reading read 0.
func (r *Reader) isShutdown(inputs []float64) bool {
	var zeros, others int
	for _, j := range r.running {
		switch x := inputs[j]; {
		case x == 0:
			zeros++
		case !math.IsNaN(x):
			others++
		}
		if 2*others >= len(r.running) {
			return false
		}
	}
	return zeros >= LeastStopped && zeros > others
}

// convert sets the last row's readings.
func (r *Reader) convert() {
	copy(r.readings, r.raw.Inputs)
	for _, j := range r.converted {
		repair := &r.Plan.Inputs[j].Repair
		r.readings[j] = repair.Levelled(r.readings[j], r.place())
		if repair.Total {
			r.readings[j] = r.rate(j)
		}
	}
}

// rate returns a total's rise in a step since its last reading. It is blank where the total starts or restarts.
func (r *Reader) rate(input int) float64 {
	s, total := r.current, r.readings[input]
	rise, gap := total-s.Totals[input], r.raw.Time-s.Totalled[input]
	if !r.raw.Excluded && !math.IsNaN(total) {
		s.Totals[input] = total
		s.Totalled[input] = r.raw.Time
	}
	if rise < 0 || gap <= 0 || gap > longPause {
		return math.NaN()
	}
	return Bounded(rise / gap)
}

func (p *Plan) hasTotals() bool {
	return slices.ContainsFunc(p.Inputs, func(input Input) bool { return input.Total })
}

// Repaired returns a plan for readings that are repaired already.
func (p *Plan) Repaired() *Plan {
	return p.changing(func(repair *Repair) { *repair = Repair{} })
}

// Unlimited returns a plan under which no reading is too far out.
func (p *Plan) Unlimited() *Plan {
	return p.changing(func(repair *Repair) { repair.Floor, repair.Ceiling = 0, 0 })
}

func (p *Plan) changing(change func(*Repair)) *Plan {
	changed := p.Clone()
	changed.Inputs = slices.Clone(p.Inputs)
	for j := range changed.Inputs {
		change(&changed.Inputs[j].Repair)
	}
	return changed
}

// Admit widens an input's limits, if it has any, so that no reading within its channel's is wild.
func (p *Plan) Admit(c *Channel) {
	p.Inputs = slices.Clone(p.Inputs) // which clones of a plan share
	if repair := &p.Inputs[c.Input].Repair; repair.Floor < repair.Ceiling {
		repair.Floor = min(repair.Floor, Bounded(c.Centre+c.Scale*c.Floor))
		repair.Ceiling = max(repair.Ceiling, Bounded(c.Centre+c.Scale*c.Ceiling))
	}
}

// Labelled returns the least and the greatest reading that a numeric input had on the labelled rows, as it was repaired.
func (p *Plan) Labelled(input int) (low, high float64) {
	c := p.Channels[slices.IndexFunc(p.Channels, func(c Channel) bool { return c.Input == input })]
	return c.Centre + c.Scale*c.Low, c.Centre + c.Scale*c.High
}

// Readings returns the last row's inputs as they were repaired, with NaN for any that failed. They last until the next row.
func (r *Reader) Readings() []float64 { return r.readings }
