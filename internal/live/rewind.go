package live

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// seenRows says how much of a recorded log a model has seen already.
type seenRows struct {
	rows     int64 // that the model has
	otherRun bool  // the log has the elapsed times of the model's, and other readings
	// rewinds says that the model has them all, and is to forget the labels from the time cut on.
	rewinds    bool
	start, cut float64
}

func findSeen(j *job.Job, c model.Content, data table.Source) (found seenRows, err error) {
	timed := c.Plan.Timed && data.Schema().HasTime()
	seen := labels.NewSeen(timed, c.Memory, c.Tail, c.Closing())
	decoder, err := features.NewDecoder(c.Plan, c.Memory.Cleared(0), data.Schema(), nil)
	if err != nil {
		return found, err
	}
	var rows int64
	found.start = math.Inf(1)
	err = j.Scan("reading", data, func(b *table.Batch) error {
		seen.Watch(data.Schema(), b)
		next := decoder.Rows(b)
		for range b.Len {
			raw := next()
			found.start = min(found.start, raw.Time)
			if seen.Has(raw) {
				found.rows++
			}
			if len(c.Plan.Landmarks) > 0 {
				decoder.Advance(raw)
			}
		}
		rows += int64(b.Len)
		return nil
	})
	switch {
	case err != nil:
		return found, err
	case decoder.Foreign > 0:
		return seenRows{otherRun: true}, nil
	case !timed:
		found.rows = seen.Leading()
	case c.Plan.Independent:
		return seenRows{}, nil
	}
	// Without times, only the whole log says where its rows lie.
	if found.rows == rows && rows > 0 && c.Track == nil && (timed || rows == c.Summary.Rows) {
		if found.cut, found.rewinds = rewindTo(c, found.start); found.rewinds {
			found.rows = 0
		}
	}
	return found, nil
}

// rewindTo returns the time from which a model can be tested on its own log: the log's start, or that of
// its middle label if that is later. A model on sums cannot forget, nor can one with few labels before that time.
func rewindTo(c model.Content, start float64) (cut float64, can bool) {
	const leastLabels = 6
	const keptParts = 4 // with under one part of its labels, it would be too unlike the model to speak for it
	cut = start
	for _, e := range c.Ensembles {
		var times []float64
		set := e.Store.Set()
		for _, i := range set.Labelled() {
			times = append(times, set.Slip(i).Time)
		}
		if !e.Store.Whole() || len(times) < leastLabels {
			return 0, false
		}
		slices.Sort(times) // series may come one after another, and each start at 0
		cut = max(cut, times[len(times)/2])
		kept, _ := slices.BinarySearch(times, cut)
		if kept < max(leastLabels/2, len(times)/keptParts) {
			return 0, false
		}
	}
	return cut, true
}

// rewind returns the model as a fit would have made it before the cut, at the start of the log.
func (t *tracker) rewind(j *job.Job, c model.Content) (model.Content, error) {
	c, err := Update{until: &t.seen.cut}.Apply(j, c)
	if err != nil {
		return c, err
	}
	t.scored = t.seen.cut + c.Turnaround.Steps(c.Plan)
	t.notes.Add(note.Rewound, "The model was fitted on these rows. For a fair test it forgot the labels from {time} on and was fitted again; only later rows are scored.", c.Plan.Moment(t.seen.cut, c.Memory))
	c.Memory, c.Hashes = c.Memory.Cleared(0), nil
	if c.Tail != nil {
		c.Tail = &features.Tail{Cut: t.seen.start > 0}
	}
	return c, nil
}
