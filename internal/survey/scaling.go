package survey

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
)

// A Scaling says how inputs become channels.
type Scaling int

// The scalings.
const (
	Standard Scaling = iota // mean 0 and variance 1
	Raw                     // as they are
	Unit                    // from 0 to 1
	Robust                  // standard but for wild readings, with angles as points on a circle and estimates for failed readings
)

// leastPause is the steps without a row that the memory always bridges.
const leastPause = 5

const (
	// mostLevels is the most that a category has channels for.
	mostLevels = 64
	// Where it has more, its code tells them apart, and only so many of the commonest keep their channels.
	commonLevels = 8
)

// Plan returns a new plan whose first features are the inputs' channels. A robust one also has their marks and codes.
func (s *Survey) Plan(scaling Scaling) *features.Plan {
	p := s.plan.Clone()
	p.Pause = max(p.Pause, leastPause, s.InputCorrelationLength())
	p.Zones = s.zones.Lasting()
	var derived []features.Feature
	for j, t := range s.candidates {
		input := s.input(t)
		common := input.Levels
		if scaling == Robust && len(t.words) > mostLevels {
			input.Levels = t.levels(mostWords)
			common = t.levels(commonLevels)
			derived = append(derived, features.Feature{Name: features.CodeName(t.Name), Kind: features.Code, A: j, Scale: 1})
		}
		if scaling == Robust && slices.ContainsFunc(s.Targets, func(target Target) bool { return slices.Contains(target.Patchy, j) }) {
			derived = append(derived, features.Feature{Name: features.MarkName(t.Name), Kind: features.Mark, A: j, Scale: 1})
		}
		p.Inputs = append(p.Inputs, input)
		if input.Levels != nil {
			p.Channels = append(p.Channels, t.levelChannels(j, input.Levels, common)...)
		} else {
			p.Channels = append(p.Channels, t.channels(j, scaling, s.Dependence.Ordered)...)
		}
	}
	for c, channel := range p.Channels {
		p.Features = append(p.Features, features.Feature{Name: channel.Name, Kind: features.Signal, A: c, B: -1, Scale: 1})
	}
	p.Features = append(p.Features, derived...)
	if scaling == Robust {
		s.addEstimates(p)
		s.addLandmarks(p)
	}
	return p
}

func (s *Survey) input(t *tally) features.Input {
	input := features.Input{Name: t.Name, Levels: t.levels(mostLevels), CorrelationLength: t.correlationLength, Repair: t.repair}
	if !s.Dependence.carriesBlanks() {
		return input
	}
	input.StaleAfter = t.staleAfter
	input.StuckAfter = t.stuckLimit
	if !s.Roles.Mends {
		input.StuckAfter, _ = t.stuckAfter()
	}
	return input
}

// Spreads returns the root mean square of each of a plan's features, on the table's first rows.
func (s *Survey) Spreads(plan *features.Plan) ([]float64, error) {
	const mostRows, mostMeasured = 8192, 1500 // enough for a scale, and cheap beside a fit
	d, err := features.NewDecoder(plan, new(features.Memory), s.Data.Schema(), s.Roles.Exclude)
	if err != nil {
		return nil, err
	}
	next, total := d.Rows(s.first), min(s.first.Len, mostRows)
	row, spreads := make([]float64, plan.Width()), make([]float64, len(plan.Features))
	var count float64
	for i := range total {
		flags := d.Advance(next())
		if flags&features.Excluded != 0 || i%(1+total/mostMeasured) != 0 {
			continue
		}
		d.Features(row)
		for j, v := range row[features.Column(0):] {
			spreads[j] += v * v
		}
		count++
	}
	for j, square := range spreads {
		spreads[j] = math.Sqrt(square / max(1, count))
	}
	return spreads, nil
}

func (t *tally) plainChannel(input int) features.Channel {
	const far = features.Farthest
	return features.Channel{Name: features.ChannelName(t.Name), Input: input, Scale: 1, Floor: -far, Ceiling: far, Level: -1, Low: far, High: -far}
}

// levelChannels returns one for each of the common levels.
func (t *tally) levelChannels(input int, levels, common []string) (channels []features.Channel) {
	for _, word := range common {
		level := t.plainChannel(input)
		level.Level, _ = slices.BinarySearch(levels, word)
		level.Blank = float64(t.words[word]) / float64(max(1, t.count))
		channels = append(channels, level)
	}
	return channels
}

func (t *tally) channels(input int, scaling Scaling, ordered bool) []features.Channel {
	plain := t.plainChannel(input)
	c := plain
	mean, spread := t.moments()
	switch {
	case scaling == Raw:
	case scaling == Unit && t.low < t.high:
		c.Centre = t.low
		c.Scale = (t.high - t.low) * (1 + 1/float64(t.count)) // so that the ends do not meet on a circle
	case scaling == Robust && t.low < t.high:
		c = t.tamed(c, mean, spread)
		mean = c.Centre
	default:
		c.Centre, c.Scale = mean, spread
	}
	c.Blank = (mean - c.Centre) / c.Scale
	if scaling != Robust || !ordered || !t.wraps() {
		return []features.Channel{c}
	}
	cos := plain
	cos.Name = "@angle " + t.Name
	cos.Centre, cos.Scale = t.low, c.Scale
	cos.Period = t.period()
	sin := cos
	sin.Phase = math.Pi / 2
	return []features.Channel{c, cos, sin}
}

// tamed holds a channel within twice the span of all but its outermost values, and scales it by what remains.
func (t *tally) tamed(c features.Channel, mean, spread float64) features.Channel {
	const valuesPerOuter = 500
	values := t.sorted()
	outer := min(max(1, len(values)/valuesPerOuter), (len(values)-1)/4)
	low, high := values[outer], values[len(values)-1-outer]
	if low == high {
		low, high = t.low, t.high
	}
	slack := (high - low) / 2
	low -= slack
	high += slack
	if t.low < low || t.high > high {
		for i, v := range values {
			values[i] = (min(max(v, low), high) - low) / (high - low)
		}
		if m, s := stat.PopMeanStdDev(values, nil); s*(high-low) > 0 {
			mean = low + m*(high-low)
			spread = s * (high - low)
		}
	}
	c.Centre, c.Scale = mean, spread
	c.Floor = max(c.Floor, (low-mean)/spread)
	c.Ceiling = min(c.Ceiling, (high-mean)/spread)
	return c
}

// wraps reports an angle: from row to row it moves a little or nearly its whole range, seldom half of it.
func (t *tally) wraps() bool {
	const band, leastWraps = 0.25, 8 // each kind of jump is a quarter of the range wide
	var small, half, whole int
	for i := 1; i < len(t.head); i++ {
		switch jump := math.Abs(t.head[i]-t.head[i-1]) / (t.high - t.low); {
		case jump > 1-band:
			whole++
		case jump > (1-band)/2 && jump < (1+band)/2:
			half++
		case jump > 0 && jump < band:
			small++
		}
	}
	return whole >= leastWraps && whole > 2*half && small > 3*whole
}

// period is an angle's range and one more of its smallest steps.
func (t *tally) period() float64 {
	values := slices.Compact(t.sorted())
	step := t.high - t.low
	for i := 1; i < len(values); i++ {
		step = min(step, values[i]-values[i-1])
	}
	return t.high - t.low + step
}
