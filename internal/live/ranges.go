package live

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// An input has a new range if, beyond a limit of its channel, it takes leastBeyond distinct values, and
// is there on one row in rowsPerWild. Fewer are wild readings, and one repeated value is a code.
const (
	leastBeyond, rowsPerWild = 8, 50
	earlierRows              = 256     // of the tail count too, so that small updates add up
	mostBeyond               = 1 << 12 // values that are kept
)

// An excess is a channel's values beyond one of its limits, as distances from it.
type excess struct {
	rows      int
	distances []float64
}

func (e *excess) add(distance float64) {
	if !(distance > 0) {
		return
	}
	if e.rows%(1+e.rows/mostBeyond) == 0 {
		e.distances = append(e.distances, min(distance, features.Farthest))
	}
	e.rows++
}

// reach returns how far all but the outermost values go, or 0 if they are no new range among so many rows.
func (e *excess) reach(rows int) float64 {
	distinct := slices.Compact(slices.Sorted(slices.Values(e.distances)))
	if len(distinct) < leastBeyond || e.rows*rowsPerWild < rows {
		return 0
	}
	return distinct[len(distinct)-2-len(distinct)/rowsPerWild]
}

// ranges find where rows have left the limits within which a plan holds its channels.
type ranges struct {
	plan         *features.Plan
	below, above []excess // for each channel
	rows         int
}

func newRanges(plan *features.Plan) *ranges {
	return &ranges{plan: plan, below: make([]excess, len(plan.Channels)), above: make([]excess, len(plan.Channels))}
}

// count takes the last row of a reader whose plan has no limits.
func (g *ranges) count(r *features.Reader) {
	g.rows++
	for c := range g.plan.Channels {
		channel := &g.plan.Channels[c]
		v := (r.Readings()[channel.Input] - channel.Centre) / channel.Scale
		g.below[c].add(channel.Floor - v)
		g.above[c].add(v - channel.Ceiling)
	}
}

// widen moves the limits that the rows have left for good. As in a fit, the new limit lies half of the range further out.
func (g *ranges) widen() (notes note.List) {
	for c := range g.plan.Channels {
		channel := &g.plan.Channels[c]
		down, up := g.below[c].reach(g.rows), g.above[c].reach(g.rows)
		slack := ((channel.Ceiling-channel.Floor)/2 + down + up) / 2
		if down > 0 {
			channel.Floor = max(channel.Floor-down-slack, -features.Farthest)
		}
		if up > 0 {
			channel.Ceiling = min(channel.Ceiling+up+slack, features.Farthest)
		}
		if down+up > 0 {
			g.plan.Admit(channel)
			notes.Add(note.OutsideInputs, "{input} has moved to a new range, which the model now reads.", g.plan.Inputs[channel.Input].Name)
		}
	}
	return notes
}

// widenLimits moves the plan's limits where the new rows have left them for good.
func (u *updater) widenLimits(data table.Source, exclude []string, seen *labels.Seen) error {
	plan, tail := u.content.Plan, u.content.Tail
	decoder, err := features.NewDecoder(plan.Unlimited(), u.content.Memory.Clone(), data.Schema(), slices.Concat(plan.Exclude, exclude))
	if err != nil {
		return err
	}
	decoder.BlankCodes(&u.content.Schema)
	found := newRanges(plan)
	count := func(r *features.Reader, raw *features.Raw) {
		if r.Advance(raw)&features.Excluded == 0 {
			found.count(r)
		}
	}
	err = u.job.Scan("reading", data, func(b *table.Batch) error {
		next := decoder.Rows(b)
		for range b.Len {
			if raw := next(); !seen.Has(raw) {
				count(decoder.Reader, raw)
			}
		}
		return nil
	})
	if err != nil || found.rows == 0 {
		return err
	}
	earlier := features.NewReader(decoder.Plan, u.content.Memory.Cleared(0))
	for i := max(0, tail.Len()-earlierRows); i < tail.Len(); i++ {
		count(earlier, new(tail.At(i)))
	}
	u.notes = u.notes.With(found.widen()...)
	return nil
}
