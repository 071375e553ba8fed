package validate

import "math"

// Exceeds returns the chance that a true value lies more than so many spreads above its prediction.
// It is the inverse of [Calibration.Reach], so each end of an interval at a level has (1 − level)/2 beyond it.
func (c *Calibration) Exceeds(spreads, later float64) float64 {
	if spreads < between(c.Gaps.Above[0], c.Later.Above[0], later) { // the median
		return 1 - beyond(&c.Gaps.Below, &c.Later.Below, later, -spreads)
	}
	return beyond(&c.Gaps.Above, &c.Later.Above, later, spreads)
}

// FallsShort is Exceeds for a true value that lies more than so many spreads below its prediction.
func (c *Calibration) FallsShort(spreads, later float64) float64 {
	if spreads < between(c.Gaps.Below[0], c.Later.Below[0], later) {
		return 1 - beyond(&c.Gaps.Above, &c.Later.Above, later, -spreads)
	}
	return beyond(&c.Gaps.Below, &c.Later.Below, later, spreads)
}

// beyond returns the share of true values past a distance on one side. Past the highest level the
// share goes on falling exponentially, at the rate that it has between the last two.
func beyond(inGaps, onLater *[len(levels)]float64, later, spreads float64) float64 {
	const last = len(levels) - 1
	lower, upper := 0.0, between(inGaps[0], onLater[0], later)
	for k := 1; k <= last; k++ {
		lower, upper = upper, between(inGaps[k], onLater[k], later)
		if spreads < upper {
			return (1 - between(levels[k-1], levels[k], (spreads-lower)/(upper-lower))) / 2
		}
	}
	if upper == lower {
		return 0
	}
	fall := (1 - levels[last]) / (1 - levels[last-1])
	return (1 - levels[last]) / 2 * math.Pow(fall, (spreads-upper)/(upper-lower))
}
