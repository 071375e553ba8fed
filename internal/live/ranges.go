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

// widenLimits moves the limits within which channels are held, where the new rows have left them for good.
// As in a fit, the new limit lies half of the range further out.
func (u *updater) widenLimits(data table.Source, exclude []string, seen *labels.Seen) error {
	plan, tail := u.content.Plan, u.content.Tail
	decoder, err := features.NewDecoder(plan.Unlimited(), u.content.Memory.Clone(), data.Schema(), slices.Concat(plan.Exclude, exclude))
	if err != nil {
		return err
	}
	below, above, rows := make([]excess, len(plan.Channels)), make([]excess, len(plan.Channels)), 0
	count := func(r *features.Reader, raw *features.Raw) {
		if r.Advance(raw)&features.Excluded != 0 {
			return
		}
		rows++
		for c := range plan.Channels {
			channel := &plan.Channels[c]
			v := (r.Readings()[channel.Input] - channel.Centre) / channel.Scale
			below[c].add(channel.Floor - v)
			above[c].add(v - channel.Ceiling)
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
	if err != nil || rows == 0 {
		return err
	}
	replay := features.NewReader(decoder.Plan, u.content.Memory.Cleared(0))
	for i := max(0, tail.Len()-earlierRows); i < tail.Len(); i++ {
		count(replay, new(tail.At(i)))
	}
	for c := range plan.Channels {
		channel := &plan.Channels[c]
		down, up := below[c].reach(rows), above[c].reach(rows)
		slack := ((channel.Ceiling-channel.Floor)/2 + down + up) / 2
		if down > 0 {
			channel.Floor = max(channel.Floor-down-slack, -features.Farthest)
		}
		if up > 0 {
			channel.Ceiling = min(channel.Ceiling+up+slack, features.Farthest)
		}
		if down+up > 0 {
			plan.Admit(channel)
			u.notes.Add(note.OutsideInputs, "{input} has moved to a new range, which the model now reads.", plan.Inputs[channel.Input].Name)
		}
	}
	return nil
}
