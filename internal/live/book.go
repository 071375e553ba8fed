package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
)

// A book holds a stream's recent predictions, and how far its labels lay from them.
type book struct {
	model   float64       // tells the model from its updates
	priors  []drift.Prior // for each target
	places  []features.Place
	values  linalg.Rows[float64] // uncorrected; with places, a ring
	written int
	tracks  []track // for each series and target
}

type track struct {
	misses     []drift.Miss // in time order
	correction drift.Correction
}

// mostMisses is how many of a series' latest labels decide its correction.
const mostMisses = 128

func newBook(c model.Content, history int) *book {
	targets := len(c.Summary.Targets)
	b := &book{priors: make([]drift.Prior, targets), places: make([]features.Place, history), values: linalg.NewRows[float64](history, targets)}
	for _, e := range c.Ensembles {
		for i, coefficient := range e.Leader().Coefficients.Data {
			b.model += math.Abs(coefficient) / float64(i+1)
		}
		for _, target := range e.Targets {
			b.priors[c.Index(target.Name)] = priorOf(c, &e, target)
		}
	}
	return b
}

// What is expected of misses before any is seen. These were set by judgement.
const (
	unvalidatedVariance, leastVariance = 0.25, 1e-12
	// The probability that they do not drift at all. If the fit found none, the labels must show it first.
	usuallySteady, foundSteady = 0.2, 0.95
)

func priorOf(c model.Content, e *model.Ensemble, target model.Target) drift.Prior {
	prior := drift.Prior{Variance: unvalidatedVariance, Steady: usuallySteady}
	prior.Spacing = max(1, float64(c.Summary.Rows)/float64(max(1, e.Store.Totals().Labels)))
	if target.Calibration != nil {
		prior.Variance = max(leastVariance, target.Calibration.Typical)
	}
	if c.Plan.Independent || e.Estimator.Process && len(e.Leader().Drift) == 0 {
		prior.Steady = foundSteady
	}
	return prior
}

func (b *book) Len() int                   { return min(b.written, len(b.places)) }
func (b *book) Place(i int) features.Place { return b.places[b.slot(i)] }
func (b *book) slot(i int) int             { return (b.written - b.Len() + i) % len(b.places) }

func (b *book) row(i int) model.Predicted {
	return model.Predicted{Place: b.Place(i), Values: b.values.Row(b.slot(i))}
}

// record adds a row, and returns the room for its predictions.
func (b *book) record(place features.Place) []float64 {
	slot := b.written % len(b.places)
	b.written++
	b.places[slot] = place
	return b.values.Row(slot)
}

func (b *book) track(series, target int) *track {
	for len(b.tracks) < (series+1)*len(b.priors) {
		b.tracks = append(b.tracks, track{})
	}
	return &b.tracks[series*len(b.priors)+target]
}

func (b *book) add(miss model.Miss) {
	t := b.insert(miss)
	t.correction = drift.Correct(t.misses, b.priors[miss.Target])
}

// insert keeps one miss for a row: the last that came.
func (b *book) insert(miss model.Miss) *track {
	t := b.track(miss.Series, miss.Target)
	at, repeated := slices.BinarySearchFunc(t.misses, miss.Time, func(m drift.Miss, time float64) int { return cmp.Compare(m.Time, time) })
	if !repeated {
		t.misses = slices.Insert(t.misses, at, drift.Miss{Time: miss.Time})
	}
	t.misses[at].Size = miss.Size
	if len(t.misses) > mostMisses {
		t.misses = slices.Delete(t.misses, 0, 1)
	}
	return t
}

// forget drops all of a series whose memory has begun afresh.
func (b *book) forget(series int) {
	for i := range b.Len() {
		if place := &b.places[i]; place.Series == series {
			place.Series = -1
		}
	}
	for t := range b.priors {
		*b.track(series, t) = track{}
	}
}

func (b *book) saved() *model.Book {
	saved := &model.Book{Model: b.model}
	values := b.values.Pick(linalg.Count(b.Len()))
	for i := range b.Len() {
		saved.Rows = append(saved.Rows, model.Predicted{Place: b.Place(i), Values: values.Row(b.slot(i))})
	}
	for i, t := range b.tracks {
		for _, miss := range t.misses {
			place := features.Place{Time: miss.Time, Series: i / len(b.priors)}
			saved.Misses = append(saved.Misses, model.Miss{Place: place, Target: i % len(b.priors), Size: miss.Size})
		}
	}
	return saved
}

// resume takes up a saved book, unless the model has been updated since: its misses are then another's.
func (b *book) resume(saved *model.Book, memory *features.Memory) error {
	if saved == nil || saved.Model != b.model {
		return nil
	}
	for _, row := range saved.Rows {
		if len(row.Values) != len(b.priors) {
			return model.ErrForeignState
		}
		copy(b.record(row.Place), row.Values)
	}
	for _, miss := range saved.Misses {
		if !memory.Has(miss.Series) || miss.Target < 0 || miss.Target >= len(b.priors) {
			return model.ErrForeignState
		}
		b.insert(miss)
	}
	for i, t := range b.tracks {
		if t.misses != nil {
			b.tracks[i].correction = drift.Correct(t.misses, b.priors[i%len(b.priors)])
		}
	}
	return nil
}
