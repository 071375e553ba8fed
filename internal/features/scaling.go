package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Scaling says how inputs become channels.
type Scaling int

// The scalings.
const (
	Standard Scaling = iota // mean 0 and variance 1
	Raw                     // as they are
	Unit                    // from 0 to 1
	Robust                  // standard but for wild readings, with angles as points on a circle
)

// Plan returns a plan whose features are the inputs' channels.
func (s *Survey) Plan(scaling Scaling) *Plan {
	p := s.plan.Clone()
	p.Pause = max(p.Pause, 5, s.InputCorrelationLength()) // shorter ones can be bridged
	for j, t := range s.candidates {
		input := Input{Name: t.Name, Levels: t.levels(), CorrelationLength: t.correlationLength}
		if s.isLog() {
			input.StaleAfter, input.StuckAfter = t.staleAfter, t.stuckAfter()
		}
		p.Inputs, p.Channels = append(p.Inputs, input), append(p.Channels, t.channels(j, input.Levels, scaling)...)
	}
	for c := range p.Channels {
		p.Features = append(p.Features, Feature{Name: p.Channels[c].Name, Kind: Signal, A: c, B: -1, Scale: 1})
	}
	return p
}

// Spreads returns the root mean square of each of a plan's features, on the table's first rows.
func (s *Survey) Spreads(plan *Plan) ([]float64, error) {
	d, err := NewReader(plan, &State{}).Bind(s.schema, s.roles.Exclude)
	if err != nil {
		return nil, err
	}
	next, total := d.Rows(s.first), min(s.first.Len, 8192)
	row, spreads, count := make([]float64, plan.Width()), make([]float64, len(plan.Features)), 0.0
	for i := range total {
		if d.Advance(next())&Excluded == 0 && i%(1+total/1500) == 0 {
			d.Features(row)
			for j, v := range row[leading:] {
				spreads[j] += v * v
			}
			count++
		}
	}
	for j, square := range spreads {
		spreads[j] = math.Sqrt(square / max(1, count))
	}
	return spreads, nil
}

func (t *tally) channels(input int, levels []string, scaling Scaling) (channels []Channel) {
	c := Channel{Name: ChannelName(t.Name), Input: input, Scale: 1, Floor: -farthest, Ceiling: farthest, Level: -1, Low: farthest, High: -farthest}
	for i, word := range levels {
		c.Level, c.Blank = i, float64(t.words[word])/float64(max(1, t.count))
		channels = append(channels, c)
	}
	if levels != nil {
		return channels
	}
	mean, spread := t.moments()
	switch {
	case scaling == Raw:
	case scaling == Unit && t.low < t.high:
		c.Centre, c.Scale = t.low, (t.high-t.low)*(1+1/float64(t.count))
	case scaling == Robust && t.low < t.high:
		mean = t.tame(&c, mean, spread)
	default:
		c.Centre, c.Scale = mean, spread
	}
	c.Blank = (mean - c.Centre) / c.Scale
	channels = append(channels, c)
	if scaling == Robust && t.wraps() {
		c.Name, c.Period, c.Blank = "@angle "+t.Name, t.period(), 0
		c.Centre, c.Floor, c.Ceiling = t.low, -farthest, farthest
		channels = append(channels, c, c)
		channels[2].Phase = math.Pi / 2
	}
	return channels
}

// tame holds a channel within twice the span of all but its outermost values, and scales it by what remains.
func (t *tally) tame(c *Channel, mean, spread float64) float64 {
	values := slices.Sorted(slices.Values(t.sample))
	outer := min(max(1, len(values)/500), (len(values)-1)/4)
	low, high := values[outer], values[len(values)-1-outer]
	if low == high {
		low, high = t.low, t.high
	}
	low, high = low-(high-low)/2, high+(high-low)/2
	if t.low < low || t.high > high {
		for i, v := range values {
			values[i] = (min(max(v, low), high) - low) / (high - low)
		}
		if m, s := stat.PopMeanStdDev(values, nil); s*(high-low) > 0 {
			mean, spread = low+m*(high-low), s*(high-low)
		}
	}
	c.Centre, c.Scale = mean, spread
	c.Floor, c.Ceiling = max(c.Floor, (low-mean)/spread), min(c.Ceiling, (high-mean)/spread)
	return mean
}

// wraps reports an angle: from row to row it moves a little or nearly its whole range, seldom half of it.
func (t *tally) wraps() bool {
	var small, half, whole int
	for i := 1; i < len(t.head); i++ {
		switch jump := math.Abs(t.head[i]-t.head[i-1]) / (t.high - t.low); {
		case jump > 0.75:
			whole++
		case jump > 0.375 && jump < 0.625:
			half++
		case jump > 0 && jump < 0.25:
			small++
		}
	}
	return whole >= 8 && whole > 2*half && small > 3*whole
}

// period is an angle's range and one more of its smallest steps.
func (t *tally) period() float64 {
	values, step := slices.Compact(slices.Sorted(slices.Values(t.sample))), t.high-t.low
	for i := 1; i < len(values); i++ {
		step = min(step, values[i]-values[i-1])
	}
	return t.high - t.low + step
}
