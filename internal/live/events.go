package live

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

// mostEvents is how many of its latest events a stream keeps.
const mostEvents = 200

// Events returns a copy of the latest events, the oldest first.
func (s *Stream) Events() []model.Event { return append([]model.Event{}, s.events...) }

// report adds an event at a place. The series −1 is for one that concerns them all.
func (s *Stream) report(place features.Place, n note.Note) {
	if math.IsInf(place.Time, 0) {
		place.Time = s.reader.Memory.Series[0].End()
	}
	event := model.Event{At: s.at(place.Time), When: s.moment(place.Time), Note: n, Text: n.String()}
	if place.Series >= 0 {
		event.Group = s.reader.Memory.Series[place.Series].Name
	}
	if len(s.events) == mostEvents {
		s.events = slices.Delete(s.events, 0, 1)
	}
	s.events = append(s.events, event)
	s.reported++
	if s.options.OnEvent != nil {
		s.options.OnEvent(event)
	}
}

// fromStart counts a time that is not on the log's clock from the stream's first row.
func fromStart(time float64) float64 {
	if features.IsPlaced(time) {
		return time
	}
	return time - features.Unplaced
}

func (s *Stream) moment(time float64) string {
	if plan := s.content.Plan; plan.Calendar {
		return plan.Moment(fromStart(time), s.reader.Memory)
	}
	return note.New("", "step {step}", math.Round(fromStart(time))).String()
}

// at returns a time in Unix seconds on the log's wall clock, or else as a row's number.
func (s *Stream) at(time float64) float64 {
	plan := s.content.Plan
	if !plan.Timed {
		return fromStart(time) + 1
	}
	const nanosInSecond = 1e9
	return (float64(plan.Origin) + fromStart(time)*plan.Step + s.reader.Memory.Series[0].Zone) / nanosInSecond
}

// When labels are worth a look. These were set by judgement, and checked for false alarms on public logs.
const (
	doubtedSpreads = 6 // of a label's miss
	// The target has shifted if shiftLabels on end miss to one side, by shiftSpreads of the calmLabels before them.
	shiftLabels, calmLabels, shiftSpreads = 3, 20, 3
)

// judge reports a lane's latest label if it is far off, or shows a shift.
func (s *Stream) judge(l *lane, sample model.Sample, surprise float64) {
	target, place := s.fit.targets[l.target], features.Place{Time: sample.To, Series: sample.Series}
	if shift := shiftIn(l.misses, math.Sqrt(target.prior.Variance)); shift != 0 && surprise != 0 {
		s.report(place, note.New(note.TargetShift, "{target} has shifted by about {shift:figure} against the model, over the last {count:lab value}.", target.Name, shift*target.Scale, shiftLabels))
	} else if math.Abs(surprise) > doubtedSpreads {
		s.report(place, note.New(note.DoubtedLabels, "The lab value {value} of {target} is {times:figure} times as far from its estimate as is usual; check it.", sample.Value, target.Name, math.Abs(surprise)))
	}
}

// shiftIn returns how far the last few misses lie from those before, or 0 if they do not stand out. It
// does so only once, since the next label puts a shifted one among the earlier misses.
func shiftIn(misses []float64, typical float64) float64 {
	const leastCalm = 8
	// Misses on labels that the model was fitted on are too small, so their spread is at least this share of the typical error.
	const leastShare = 0.5
	if len(misses) < shiftLabels+leastCalm {
		return 0
	}
	before, last := misses[:len(misses)-shiftLabels], misses[len(misses)-shiftLabels:]
	mean, spread := stat.MeanStdDev(before, nil)
	limit := shiftSpreads * max(spread, leastShare*typical)
	if math.Abs(before[len(before)-1]-mean) > limit || slices.Min(last)-mean < limit && mean-slices.Max(last) < limit {
		return 0
	}
	return stat.Mean(last, nil) - mean
}
