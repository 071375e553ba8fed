package model

import "math"

// A Distribution is what is known of one row's true value, in standardised units. Its interval and its
// chances agree. A stream that corrects an estimate moves the Mean and scales the Spread.
type Distribution struct {
	Target       *Target // nil if the target has no calibration
	Mean, Spread float64
	Later        float64 // from 0 in a gap to 1 far beyond the labels
}

// Interval returns the ends of that at a level, in the target's units.
func (d Distribution) Interval(level float64) (low, high float64) {
	below, above := d.Target.Calibration.Reach(level, d.Later)
	return d.Target.Value(d.Mean - below*d.Spread), d.Target.Value(d.Mean + above*d.Spread)
}

// Limits are a Low and a High in a target's units. Either may be infinite. A value that equals one is within them.
type Limits struct{ Low, High float64 }

// Outside returns 1 for a value beyond the limits, and otherwise 0.
func (l Limits) Outside(value float64) float64 {
	if value < l.Low || value > l.High {
		return 1
	}
	return 0
}

// Outside returns the chance that the true value is beyond the limits, or NaN without a calibration.
func (d Distribution) Outside(l Limits) float64 {
	t := d.Target
	switch {
	case t == nil:
		return math.NaN()
	case t.Tied == 1 && t.Floor < t.Ceiling: // it has two values, and the mean says how likely each is
		floor, ceiling := t.Standard(t.Floor), t.Standard(t.Ceiling)
		share := (t.Held(d.Mean) - floor) / (ceiling - floor)
		return share*l.Outside(t.Ceiling) + (1-share)*l.Outside(t.Floor)
	case !(d.Spread > 0) || l.High < t.Floor || l.Low > t.Ceiling:
		return l.Outside(t.Value(d.Mean))
	}
	var chance float64
	if l.High < t.Ceiling {
		chance += t.Calibration.Exceeds((t.Standard(l.High)-d.Mean)/d.Spread, d.Later)
	}
	if l.Low > t.Floor {
		chance += t.Calibration.FallsShort((d.Mean-t.Standard(l.Low))/d.Spread, d.Later)
	}
	return min(1, chance)
}
