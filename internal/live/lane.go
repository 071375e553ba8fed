package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/adapt"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
)

// A lane is what a stream knows of one target in one series. Its bank follows from the fit, its record
// and its pending labels alone, so the order in which labels came leaves no trace, nor does one that was withdrawn.
type lane struct {
	target, series int
	record         *adapt.Record  // as it was at the last refit; nil until a label has been through one
	pending        []model.Sample // in time order
	inherited      []miss         // from a book, in time order
	// These find the features of a label when it comes, and again when it is fitted.
	cursor, fitCursor cursor

	bank   *adapt.Bank // nil until it is needed
	misses []float64   // of the latest labels that the bank has, from the fit without its drift
	held   float64     // the latest label, or NaN
}

// adapts reports whether the lane has had a label. Until then the model answers as it is.
func (l *lane) adapts() bool { return l.record != nil || len(l.pending) > 0 || len(l.inherited) > 0 }

// lane returns the lane of a target in a series, which it adds if need be.
func (s *Stream) lane(target, series int) *lane {
	targets := len(s.estimates)
	for len(s.lanes) < (series+1)*targets {
		l := &lane{target: len(s.lanes) % targets, series: len(s.lanes) / targets}
		s.hold(l)
		s.lanes = append(s.lanes, l)
	}
	return s.lanes[series*targets+target]
}

func byTime(a, b model.Sample) int {
	return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.Row, b.Row))
}

// recalledLabels is how many of the fit's last labels a bank starts from. Its level has settled by then.
const recalledLabels = 48

// fitted returns up to so many of the last labels that the fit has of a lane, but for any that lie ahead or were withdrawn.
func (s *Stream) fitted(l *lane, most int) (last []fittedLabel) {
	end := s.onClock(s.reader.Memory.Series[l.series].End()) + sameTime
	target := s.fit.targets[l.target]
	for _, label := range slices.Backward(target.labels[l.series]) {
		retracts := func(sample model.Sample) bool {
			return sample.Retracts && isSample(s.clocked(sample), &target.Target.Target, label)
		}
		if len(last) == most {
			break
		}
		if label.time() <= end && !slices.ContainsFunc(l.pending, retracts) {
			last = append(last, label)
		}
	}
	slices.Reverse(last)
	return last
}

// hold finds a lane's latest label.
func (s *Stream) hold(l *lane) {
	l.held = math.NaN()
	time := math.Inf(-1)
	for _, label := range s.fitted(l, 1) {
		l.held, time = label.value, label.time()
	}
	for _, sample := range l.pending {
		if !sample.Retracts && s.onClock(sample.To) >= time {
			l.held = sample.Value
		}
	}
}

// bankOf returns a lane's bank, and first builds it again if the lane has changed.
func (s *Stream) bankOf(l *lane) *adapt.Bank {
	if l.bank == nil {
		s.build(l, l.pending)
	}
	return l.bank
}

// build makes a lane's bank from the fit's last labels and some pending ones.
//
// The fit is read without its drift, so its misses on its own labels hold all the drift that it found. Filters
// that run over those go on where the fit's own drift terms would, but each at its own pace.
func (s *Stream) build(l *lane, pending []model.Sample) {
	target := s.fit.targets[l.target]
	record := l.record
	if record == nil {
		record = target.firstRecord()
	}
	l.bank, l.misses = adapt.New(target.prior, *record), l.misses[:0]
	recall, inherited := s.fitted(l, recalledLabels), l.inherited
	recallUpTo := func(time float64) {
		for ; len(recall) > 0 && recall[0].time() <= time; recall = recall[1:] {
			label := recall[0]
			inherited = s.takeMisses(l, inherited, label.time())
			point := s.fit.point(l.target, label.time(), label.x, 0, nil)
			point.Unknown, point.Leapt = s.cellAt(l, label.time(), unknownCell), s.cellAt(l, label.time(), leaptCell)
			if point.Unknown == 0 {
				point.Variance /= min(1, label.weight) // which is low if an input had failed
			}
			if value, informs := l.observe(point, target.Standard(label.value), label.side); informs {
				l.bank.Recall(point, value)
			}
		}
		inherited = s.takeMisses(l, inherited, time)
	}
	for _, sample := range pending {
		recallUpTo(s.timeOf(sample))
		s.learn(l, sample)
	}
	recallUpTo(math.Inf(1))
}

// cellAt looks up unknownCell or leaptCell for a lane's row at a time on the log's clock.
// It returns 0 if the stream has not answered that row.
func (s *Stream) cellAt(l *lane, time float64, cell int) float64 {
	place := features.Place{Time: time + sameTime, Series: l.series}
	if end := s.reader.Memory.Series[l.series].End(); s.onClock(end) != end {
		place.Time += end - s.onClock(end) + offClock
	}
	if i := s.rowOf(place, usualTolerance, 0); i >= 0 && s.journal.entry(i, l.target)[cell] > 0 {
		return s.journal.entry(i, l.target)[cell]
	}
	return 0
}

// offClock is a margin in steps. Times that are not on the log's clock are huge, so they are coarsely rounded.
const offClock = 0.01

// timeOf returns a located sample's time on the log's clock. For a composite that is its middle.
func (s *Stream) timeOf(sample model.Sample) float64 { return s.onClock((sample.From + sample.To) / 2) }

// onClock returns a time at which labels can join the fit. Rows whose place is unknown are put after the log.
func (s *Stream) onClock(time float64) float64 {
	if !features.IsPlaced(time) {
		return time - features.Unplaced + s.offset
	}
	if s.otherRun {
		return time + s.offset
	}
	return time
}

// learn takes a pending sample into a lane's bank. It returns the miss in spreads.
func (s *Stream) learn(l *lane, sample model.Sample) (surprise float64) {
	if sample.Retracts {
		return 0
	}
	point := s.fit.point(l.target, s.timeOf(sample), sample.X, sample.Flags, sample.Unknown)
	point.Leapt = s.cellAt(l, point.Time, leaptCell)
	mean, spread := l.bank.At(point)
	value, informs := l.observe(point, s.fit.targets[l.target].Standard(sample.Value), sample.Side)
	if sample.Tested {
		l.bank.Cover(sample.Inside, s.level, s.onClock(sample.To), s.onClock(sample.Due))
	}
	if !informs {
		return 0
	}
	l.bank.Learn(point, value)
	return (value - mean) / spread
}

// observe keeps a standardised label's miss. A bound says nothing if the prediction is on its side, and otherwise counts as its limit.
func (l *lane) observe(point adapt.Point, value float64, side labels.Side) (_ float64, informs bool) {
	if side != labels.At {
		if mean, _ := l.bank.At(point); side.Nearest(value, mean) == mean {
			return value, false
		}
	}
	if len(l.misses) == shiftLabels+calmLabels {
		l.misses = slices.Delete(l.misses, 0, 1)
	}
	l.misses = append(l.misses, value-point.Base)
	return value, true
}

// close takes the first so many pending labels into the lane's record, and lets them go.
func (s *Stream) close(l *lane, count int) {
	if count == 0 {
		return
	}
	if l.bank == nil || count < len(l.pending) {
		s.build(l, l.pending[:count])
	}
	l.record = new(l.bank.Record())
	l.pending = slices.Clone(l.pending[count:])
	l.bank = nil
}
