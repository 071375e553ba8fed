package mercer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// A Label is a lab value for a row that a [Stream] has seen.
type Label struct {
	Target string // may be empty if the model has one
	Group  string
	// Time is when the sample was taken, and picks the last row at or before it. Without one,
	// Ago counts back from the group's latest row, which is 0.
	Time  time.Time
	Ago   int
	Value float64
}

// Label corrects the estimates from the next row on, by as much of the label's miss as is likely to
// persist. Labels may come late and in any order, and a second one for a row replaces the first.
// One that is refused changes nothing.
func (s *Stream) Label(l Label) error {
	reader, t := s.run.decoder.Reader, s.run.model.saved.place(l.Target)
	if l.Target == "" && len(s.targets) == 1 {
		t = 0
	}
	if t < 0 {
		return fmt.Errorf("the label is of %q, and the model predicts %q", l.Target, s.run.model.Targets())
	}
	at, target, expected := math.Inf(1), s.targets[t], s.lab.expected[t]
	switch z := target.Standard(l.Value); {
	case !(expected.low <= z && z <= expected.high && math.Abs(z) < 1e100):
		return fmt.Errorf("%g is far beyond every known value of %s; check the label", l.Value, target.Name)
	case l.Ago < 0 || !l.Time.IsZero() && (l.Ago != 0 || !reader.Plan.Timed):
		return errors.New("give a label either a Time, if the model's log has times, or an Ago of 0 or more")
	case !l.Time.IsZero():
		if at = math.Inf(-1); inNanoseconds(l.Time) {
			at = reader.Plan.Steps(l.Time.UnixNano())
		}
	}
	series := slices.IndexFunc(reader.State.Series, func(m *features.Series) bool { return m.Name == l.Group })
	switch row := s.lab.find(series, at, l.Ago); {
	case row == nil:
		return fmt.Errorf("the label finds no row among the stream's last %d; check its time and group, or raise History or Tolerance", s.lab.rows.Count)
	case math.IsNaN(row[firstValue+t]):
		return errors.New("the label's row was excluded or had a stale input, so its miss says nothing of drift")
	default:
		s.lab.add(series, t, drift.Miss{Time: row[drift.TimeColumn], Size: (l.Value - row[firstValue+t]) / target.Scale})
	}
	return nil
}

// A labBook holds a stream's recent predictions, and how far its labels lay from them.
type labBook struct {
	model     float64 // tells the model from its updates
	tolerance float64
	expected  []expectation // for each target
	rows      rows          // a ring, each row a time, a series and the uncorrected predictions
	written   int
	tracks    []track // for each series and target
}

const firstValue = 2

// mostMisses is how many of a series' latest labels decide its correction.
const mostMisses = 128

type expectation struct {
	drift.Prior
	low, high float64 // of a plausible label, standardised
}

type track struct {
	misses     []drift.Miss // in time order
	correction drift.Correction
}

func newLabBook(m *Model, history int, tolerance float64) *labBook {
	b := &labBook{tolerance: tolerance, expected: make([]expectation, len(m.saved.Stated.Targets))}
	b.rows = linalg.NewRows[float64](history, firstValue+len(b.expected))
	for _, e := range m.saved.Ensembles {
		coefficients := e.Members[e.Leader()].Coefficients.Data
		for i, c := range coefficients {
			b.model += math.Abs(c) / float64(i+1)
		}
		for _, target := range e.Targets {
			b.expected[m.saved.place(target.Name)] = m.saved.expect(e, target)
		}
	}
	return b
}

func (c *content) expect(e *ensemble.Ensemble, target ensemble.Target) (x expectation) {
	x.low, x.high = e.Plausible()
	x.Prior = drift.Prior{Variance: 0.25, Steady: 0.2, Spacing: max(1, float64(c.Stated.Rows)/float64(max(1, e.Totals.Labels)))}
	if target.Calibration != nil {
		x.Variance = max(1e-12, target.Calibration.Later.Variance)
	}
	if c.Plan.Independent || e.Method == ensemble.Auto && len(e.Members[e.Leader()].Drift) == 0 {
		x.Steady = 0.95 // the fit found no drift, so the labels must show it first
	}
	return x
}

func (b *labBook) record(now float64, series int, usable bool, estimates []Estimate) {
	row := b.next()
	row[drift.TimeColumn], row[drift.GroupColumn] = now, float64(series)
	for t, e := range estimates {
		if row[firstValue+t] = e.Value; !usable {
			row[firstValue+t] = math.NaN()
		}
	}
}

func (b *labBook) next() []float64 {
	b.written++
	return b.rows.Row((b.written - 1) % b.rows.Count)
}

// recent yields the rows that the ring holds, the latest first.
func (b *labBook) recent(yield func([]float64) bool) {
	for i := b.written - 1; i >= max(0, b.written-b.rows.Count); i-- {
		if !yield(b.rows.Row(i % b.rows.Count)) {
			return
		}
	}
}

// find returns a series' last row at or before a time, or if that is +Inf the one so many rows ago.
func (b *labBook) find(series int, at float64, ago int) []float64 {
	for row := range b.recent {
		if series < 0 || row[drift.GroupColumn] != float64(series) || row[drift.TimeColumn] > at {
			continue
		}
		if at-row[drift.TimeColumn] > b.tolerance && !math.IsInf(at, 1) {
			break
		}
		if ago--; ago < 0 {
			return row
		}
	}
	return nil
}

func (b *labBook) track(series, target int) *track {
	for len(b.tracks) < (series+1)*len(b.expected) {
		b.tracks = append(b.tracks, track{})
	}
	return &b.tracks[series*len(b.expected)+target]
}

func (b *labBook) add(series, target int, miss drift.Miss) {
	t := b.track(series, target)
	t.insert(miss)
	t.correction = drift.Correct(t.misses, b.expected[target].Prior)
}

func (t *track) insert(miss drift.Miss) {
	at, repeated := slices.BinarySearchFunc(t.misses, miss, func(a, b drift.Miss) int { return cmp.Compare(a.Time, b.Time) })
	if repeated {
		t.misses[at] = miss
	} else if t.misses = slices.Insert(t.misses, at, miss); len(t.misses) > mostMisses {
		t.misses = slices.Delete(t.misses, 0, 1)
	}
}

// forget drops all of a series whose memory has begun afresh.
func (b *labBook) forget(series int) {
	for row := range b.recent {
		if row[drift.GroupColumn] == float64(series) {
			row[drift.GroupColumn] = -1
		}
	}
	for t := range b.expected {
		*b.track(series, t) = track{}
	}
}

// A savedLab is a labBook in a [State].
type savedLab struct {
	Model  float64 `json:"model"`
	Rows   rows    `json:"-" tensor:"rows"`   // the latest first
	Misses rows    `json:"-" tensor:"misses"` // each a time, a series, a target and a size
}

func (b *labBook) saved() *savedLab {
	s := &savedLab{Model: b.model}
	for row := range b.recent {
		s.Rows.Append(row)
	}
	for i, t := range b.tracks {
		for _, miss := range t.misses {
			s.Misses.Append([]float64{miss.Time, float64(i / len(b.expected)), float64(i % len(b.expected)), miss.Size})
		}
	}
	return s
}

// resume takes up a saved book, unless the model has been updated since: its misses are then another's.
func (b *labBook) resume(s *savedLab, memory *features.State) error {
	if s == nil || s.Model != b.model || s.Rows.Count == 0 {
		return nil
	}
	if s.Rows.Length != b.rows.Length || s.Misses.Count > 0 && s.Misses.Length != 4 {
		return errForeignState
	}
	for i := s.Rows.Count - 1; i >= 0; i-- {
		copy(b.next(), s.Rows.Row(i))
	}
	for i := range s.Misses.Count {
		row := s.Misses.Row(i)
		if !memory.Has(row[1]) || !(0 <= row[2] && row[2] < float64(len(b.expected))) {
			return errForeignState
		}
		b.track(int(row[1]), int(row[2])).insert(drift.Miss{Time: row[0], Size: row[3]})
	}
	for i, t := range b.tracks {
		if t.misses != nil {
			b.tracks[i].correction = drift.Correct(t.misses, b.expected[i%len(b.expected)].Prior)
		}
	}
	return nil
}
