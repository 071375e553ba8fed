package live

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A Label is the root package's, which describes it.
type Label struct {
	Target, Group string
	Time          time.Time
	Ago           int
	Value         float64
}

// Label takes a lab value. One that is refused changes nothing.
func (s *Stream) Label(l Label) error { return s.give(l, false) }

// Withdraw takes back the label of a row, whatever its value. It does nothing if the row has none.
func (s *Stream) Withdraw(l Label) error { return s.give(l, true) }

func (s *Stream) give(l Label, withdraws bool) (err error) {
	defer guard(&err)
	sample := model.Sample{Target: s.content.Index(l.Target), Series: s.reader.Find(l.Group), From: latest, To: latest, Value: l.Value, Retracts: withdraws}
	if l.Target == "" && len(s.estimates) == 1 {
		sample.Target = 0
	}
	switch timed := !l.Time.IsZero(); {
	case sample.Target < 0:
		return note.Fail(note.BadData, "the label is of {target:quoted}, and the model predicts {targets}", l.Target, fmt.Sprintf("%q", s.content.Targets()))
	case l.Ago < 0 || timed && (l.Ago != 0 || !s.reader.Plan.Timed):
		return note.Fail(note.BadData, "give a label either a Time, if the model's log has times, or an Ago of 0 or more")
	case timed && !inNanoseconds(l.Time):
		sample.From, sample.To = nowhere, nowhere
	case timed:
		_, ahead := l.Time.Zone()
		sample.From = s.content.Plan.StepsAt(l.Time.UnixNano(), l.Time.UnixNano()+int64(ahead)*int64(time.Second), s.content.Schema.Zoned)
		sample.To = sample.From
	}
	if row := s.bookedRow(sample, l.Ago); row != nil {
		return s.labelBooked(sample, row)
	}
	if sample, err = s.locate(sample, l.Ago); err != nil {
		return err
	}
	if sample, err = s.examine(sample); err == nil {
		s.take(sample)
	}
	return err
}

// locate gives a sample its rows: the last at or before its time, or one so many before that, or those of its span.
func (s *Stream) locate(sample model.Sample, ago int) (model.Sample, error) {
	first, last := -1, -1
	if span := sample.To - sample.From; span > 0 {
		rows := 0
		for i := range s.rowsOf(features.Place{Time: sample.To - sameTime, Series: sample.Series}, span) {
			first, last = i, max(last, i)
			rows++
		}
		if float64(rows+1) <= table.LeastCovered*math.Ceil(span) {
			last = -1
		}
	} else {
		last = s.rowOf(features.Place{Time: sample.To, Series: sample.Series}, s.tolerance, ago)
		first = last
	}
	if last < 0 {
		return sample, note.Fail(note.BadData, "the label finds no row among the stream's last {count}; check its time and group", s.journal.most)
	}
	sample.Row, sample.From, sample.To = s.journal.first+int64(last), s.journal.Place(first).Time, s.journal.Place(last).Time
	return sample, nil
}

// rowsIn lists the places in the journal of a located sample's rows.
func (s *Stream) rowsIn(sample model.Sample) []int {
	last := s.journal.index(sample.Row)
	if last < 0 || s.journal.Place(last).Series != sample.Series { // it has gone, or was taken back
		return nil
	}
	rows := []int{last}
	for i := last - 1; i >= 0 && sample.From < sample.To; i-- {
		row := s.journal.Place(i)
		if row.Series != sample.Series {
			continue
		}
		if row.Time < sample.From {
			break
		}
		rows = append(rows, i)
	}
	slices.Reverse(rows)
	return rows
}

var errUnusableRow = note.Fail(note.BadData, "the label's row was excluded or had a stale input, so the model cannot learn from it")

// examine returns a located sample with its features, or why it cannot be taken. It changes nothing that bears on a number.
func (s *Stream) examine(sample model.Sample) (model.Sample, error) {
	rows, name := s.rowsIn(sample), s.fit.targets[sample.Target].Name
	if rows == nil {
		return sample, note.Fail(note.BadData, "the label's row is no longer among the stream's last {count}", s.journal.most)
	}
	if err := s.checkValue(sample); err != nil {
		return sample, err
	}
	l := s.lane(sample.Target, sample.Series)
	former, found := s.former(l, sample)
	if s.repeats(sample, former, found) {
		return sample, nil
	}
	if e := s.content.Ensembles[s.fit.targets[l.target].ensemble]; found && former.Retracts && !e.Store.Whole() {
		return sample, note.Fail(note.BadData, "the row's label of {target} has been added into the sums that a model this large keeps, so only a new fit can change it", name)
	}
	if sample.Retracts {
		return sample, nil
	}
	sample, usable := s.withFeatures(sample, rows, s.replay, &l.cursor, func() {})
	if !usable {
		return sample, errUnusableRow
	}
	if said := s.journal.entry(rows[0], sample.Target).estimate(); len(rows) == 1 && !math.IsNaN(said.Low) {
		nearest := sample.Side.Nearest(sample.Value, said.Value)
		sample.Due = s.reader.Memory.Series[sample.Series].End()
		sample.Tested, sample.Inside = true, said.Low <= nearest && nearest <= said.High
	}
	return sample, nil
}

// checkValue refuses a label that is absurdly large.
func (s *Stream) checkValue(sample model.Sample) error {
	if !sample.Retracts && sample.Side == labels.At && math.IsNaN(s.admit(sample.Target, sample.Value, 1, 0)) {
		return note.Fail(note.BadData, "{value} is far beyond every known value of {target}; check the label", sample.Value, s.fit.targets[sample.Target].Name)
	}
	return nil
}

// withFeatures returns a sample with the mean features of those of its rows that can take a label, if any can.
// While the replay's reader is on such a row, it calls each.
func (s *Stream) withFeatures(sample model.Sample, rows []int, r replay, c *cursor, each func()) (_ model.Sample, usable bool) {
	var mean labels.Composite
	var all features.Flags
	r.visit(s.journal, c, sample.Series, rows[0], rows[len(rows)-1], func(flags features.Flags) {
		if s.takes(flags) {
			mean.Add(r.reader)
			each()
			all |= flags &^ features.Outside
		}
	})
	if mean.Rows == 0 {
		return sample, false
	}
	sample.X, sample.Flags = make([]float64, s.content.Plan.Width()), all
	sample.Unknown = mean.Mean(sample.X)
	return sample, true
}

// agree reports whether two values of a target are the same but for the rounding of standardising them.
func agree(t *labels.Target, a, b float64) bool {
	const ofScale, ofValue = 1e-9, 1e-14
	return math.Abs(a-b) <= ofScale*t.Scale+ofValue*math.Abs(a)
}

// isSample reports whether a fit's label is a sample, whose times are on the log's clock.
func isSample(sample model.Sample, t *labels.Target, label fittedLabel) bool {
	place := features.PlaceOf(label.x)
	return place.Series == sample.Series && sample.From-sameTime <= place.Time && place.Time <= sample.To+sameTime && agree(t, sample.Value, label.value)
}

// clocked returns a sample with its times on the log's clock.
func (s *Stream) clocked(sample model.Sample) model.Sample {
	sample.From, sample.To = s.onClock(sample.From), s.onClock(sample.To)
	return sample
}
