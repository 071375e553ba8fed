package features

import (
	"math"
	"slices"
	"time"
)

// A Raw row is one as the table has it, in numbers.
type Raw struct {
	Stamp
	Inputs []float64 // NaN for a blank, and a level's index for a word
}

// A Stamp is all of a raw row but its inputs.
type Stamp struct {
	Place
	Wall     float64 // the wall clock, in days
	Excluded bool
}

// Same reports whether two rows have the same place and inputs.
func (r Raw) Same(other Raw) bool {
	return r.Place == other.Place && slices.Compare(r.Inputs, other.Inputs) == 0
}

// unknownLevel is the raw value of a word that the plan does not know, and blankCode the [Code] of a blank.
const unknownLevel, blankCode = -1, -2

// Level returns the raw value of a category's word, which is negative for one that the plan does not know.
func (r *Reader) Level(input int, word string) float64 {
	if word == "" {
		return math.NaN()
	}
	if level := r.levels[input].Find(word); level >= 0 {
		return float64(level)
	}
	return unknownLevel
}

// Find returns the number of a group's series, or −1 if it has had no row.
func (r *Reader) Find(group string) int { return r.series.Find(group) }

// SeriesOf returns the number of a group's series, which it adds if it is new.
func (r *Reader) SeriesOf(group string) int {
	index := r.Find(group)
	if index < 0 {
		index = len(r.Memory.Series)
		r.series.Add(group, index)
		r.Memory.Series = append(r.Memory.Series, &Series{Name: group})
	}
	return index
}

// Steps converts Unix nanoseconds to the plan's time.
func (p *Plan) Steps(unixNano int64) float64 {
	gap := unixNano - p.Origin
	if overflowed := (gap < 0) != (unixNano < p.Origin); overflowed {
		return (float64(unixNano) - float64(p.Origin)) / p.Step
	}
	return float64(gap) / p.Step
}

const day = float64(24 * time.Hour)

// Stamp places a series' next row at a time.
func (r *Reader) Stamp(series int, unixNano, wall int64, excluded bool) Stamp {
	if len(r.Plan.Zones) > 0 {
		unixNano, wall = r.rezone(unixNano, wall)
	}
	s, now := r.Memory.Series[series], r.Plan.Steps(unixNano)
	s.Next = now + 1
	s.Zone = float64(wall - unixNano)
	return Stamp{Place{now, series}, float64(wall) / day, excluded}
}

// StampNext is Stamp for a row without a time, which comes one step after its series' last.
func (r *Reader) StampNext(series int, excluded bool) Stamp {
	s := r.Memory.Series[series]
	now := s.Next
	s.Next++
	return Stamp{Place{now, series}, (float64(r.Plan.Origin) + now*r.Plan.Step + s.Zone) / day, excluded}
}
