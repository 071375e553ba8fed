package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/model"
)

// former returns the label that a sample's row already has. If a refit has absorbed that, it is returned
// as a retraction, which is the sample that would take it out of the fit again.
func (s *Stream) former(l *lane, sample model.Sample) (_ model.Sample, found bool) {
	if k := l.find(sample.Row, false); k >= 0 {
		return l.pending[k], true
	}
	if l.find(sample.Row, true) >= 0 {
		return sample, false
	}
	former := model.Sample{Target: sample.Target, Series: sample.Series, Row: sample.Row, From: sample.From, To: sample.To, Retracts: true}
	former.Value = s.journal.entry(s.journal.index(sample.Row), sample.Target)[labelCell]
	if !math.IsNaN(former.Value) || s.tied {
		return former, !math.IsNaN(former.Value)
	}
	own := s.fit.targets[l.target].labels[l.series]
	from := s.onClock(sample.From) - sameTime
	k, _ := slices.BinarySearchFunc(own, from, func(label fittedLabel, time float64) int { return cmp.Compare(label.time(), time) })
	if k == len(own) || own[k].time() > s.onClock(sample.To)+sameTime {
		return sample, false
	}
	former.Value = own[k].value
	return former, true
}

// find returns the place of a row's pending label or retraction, or −1.
func (l *lane) find(row int64, retracts bool) int {
	return slices.IndexFunc(l.pending, func(p model.Sample) bool { return p.Row == row && p.Retracts == retracts })
}

// repeats reports a sample that would leave its row as it is.
func (s *Stream) repeats(sample, former model.Sample, found bool) bool {
	if sample.Retracts {
		return !found
	}
	return found && agree(&s.fit.targets[sample.Target].Target.Target, sample.Value, former.Value)
}

// take makes an examined sample its row's label. It reports whether that is a change.
func (s *Stream) take(sample model.Sample) bool {
	l := s.lane(sample.Target, sample.Series)
	former, found := s.former(l, sample)
	if s.repeats(sample, former, found) {
		return false
	}
	switch {
	case found && former.Retracts: // the next refit takes it out
		s.insert(l, former)
	case found:
		s.remove(l, l.find(sample.Row, false))
	}
	entry := s.journal.entry(s.journal.index(sample.Row), sample.Target)
	entry[labelCell], entry[sideCell], entry[fromCell] = math.NaN(), float64(sample.Side), sample.From
	if !sample.Retracts {
		entry[labelCell] = sample.Value
		s.add(l, sample)
	}
	s.hold(l)
	if !found && !sample.Retracts && s.onLabel != nil {
		s.onLabel(sample)
	}
	return true
}

// add gives a lane a new label, and reports an event if that is far off. The latest label only updates
// the bank; an earlier one has it built again.
func (s *Stream) add(l *lane, sample model.Sample) {
	if k := l.find(sample.Row, true); k >= 0 && s.repeats(sample, l.pending[k], true) {
		s.remove(l, k) // the fit's own label is back
		return
	}
	bank := s.bankOf(l)
	isLatest := s.timeOf(sample) > bank.Time() && (len(l.pending) == 0 || byTime(l.pending[len(l.pending)-1], sample) < 0)
	s.insert(l, sample)
	if isLatest {
		l.bank = bank
		s.judge(l, sample, s.learn(l, sample))
	}
	if len(l.pending) > 2*mostPending { // the model is one that a stream does not refit
		s.close(l, mostPending)
	}
}

func (s *Stream) insert(l *lane, sample model.Sample) {
	k, _ := slices.BinarySearchFunc(l.pending, sample, byTime)
	l.pending = slices.Insert(l.pending, k, sample)
	l.bank = nil
	s.tally(sample, 1)
}

func (s *Stream) remove(l *lane, k int) {
	s.tally(l.pending[k], -1)
	l.pending = slices.Delete(l.pending, k, k+1)
	l.bank = nil
}

// tally counts a sample that has joined the pending ones, or with −1 one that has left them.
func (s *Stream) tally(sample model.Sample, change int64) {
	s.schedule.count(sample, int(change))
	if sample.Retracts {
		change = -change
	}
	stated := &s.content.Summary.Targets[sample.Target]
	stated.Labelled += change
	stated.Unlabelled = max(0, stated.Unlabelled-change)
}
