// Package adapt corrects a model's predictions of one series from its latest labels.
//
// Rival Kalman filters follow the misses, from one that hardly adapts to one that only repeats the last
// label. Each counts by how well it has lately foreseen the labels. All values are standardised, and
// times are in steps.
package adapt

import (
	"math"
	"slices"
)

// A Point is a row's time, and the model's prediction for it with that's variance.
type Point struct{ Time, Base, Variance float64 }

// A Prior is what is known before any label.
type Prior struct {
	Variance   float64 // that is usual for the model's misses
	Spacing    float64 // the time between labels
	Turnaround float64 // the time until a label is known
	Steady     bool    // the misses are not expected to persist
}

// A Record is what the labels have shown of the rivals. It stays valid when the model is fitted again.
type Record struct {
	Count          float64 // of the labels that it rests on, the older ones counting less
	Stretch        float64 // the logarithm of the factor that the intervals have needed
	Scores, Scales []float64
}

// RecordLength is that of a record's numbers.
func RecordLength() int { return 2 + 2*len(rivals) }

// Numbers returns the record as a list.
func (r Record) Numbers() []float64 {
	return slices.Concat([]float64{r.Count, r.Stretch}, r.Scores, r.Scales)
}

// RecordOf is the inverse of Numbers, for a list of the [RecordLength].
func RecordOf(numbers []float64) Record {
	return Record{numbers[0], numbers[1], numbers[2:][:len(rivals)], numbers[2+len(rivals):]}
}

const leastVariance = 1e-12

// NewRecord returns that of no label.
func NewRecord(p Prior) Record {
	return Record{Scores: make([]float64, len(rivals)), Scales: slices.Repeat([]float64{max(leastVariance, p.Variance*0.6)}, len(rivals))}
}

// A Bank has a filter for each rival. It takes labels in time order.
type Bank struct {
	prior          Prior
	count, stretch float64
	scores         []float64
	weights        []float64
	now            standing
	// tested is how the filters stood a turnaround or more ago. A label is scored against that, since
	// no prediction can use a later one.
	tested standing
	lapse  lapse
}

// A standing is the filters after some label.
type standing struct {
	filters       []filter
	time, spacing float64
}

func (s *standing) set(to *standing) {
	s.filters = append(s.filters[:0], to.filters...)
	s.time, s.spacing = to.time, to.spacing
}

// New returns a bank that has a record, and knows nothing of the misses as they now are.
func New(p Prior, r Record) *Bank {
	b := &Bank{prior: p, count: r.Count, stretch: r.Stretch, scores: slices.Clone(r.Scores), weights: make([]float64, len(rivals))}
	b.now = standing{filters: make([]filter, len(rivals)), time: math.Inf(-1), spacing: max(p.Spacing, 1)}
	for k := range rivals {
		b.now.filters[k] = filter{rival: &rivals[k], scale: r.Scales[k]}
		b.now.filters[k].start()
	}
	b.tested.set(&b.now)
	b.weigh()
	return b
}

// Record returns a copy of the bank's.
func (b *Bank) Record() Record {
	r := Record{Count: b.count, Stretch: b.stretch, Scores: slices.Clone(b.scores)}
	for _, f := range b.now.filters {
		r.Scales = append(r.Scales, f.scale)
	}
	return r
}

// Time is that of the last label.
func (b *Bank) Time() float64 { return b.now.time }

// A row is a point as the filters read it.
type row struct{ base, loudness float64 }

const loudPower, mostLoud = 0.5, 10

func (b *Bank) rowOf(p Point) row {
	ratio := p.Variance / max(leastVariance, b.prior.Variance)
	return row{p.Base, min(max(math.Pow(ratio, loudPower), 1.0/mostLoud), mostLoud)}
}

// since sets the lapse from a standing to a time.
func (b *Bank) since(s *standing, time float64) *lapse {
	const longest = 1000 // spacings, after which the level is as good as unknown
	spacings := min(max(0, time-s.time)/max(s.spacing, b.prior.Turnaround/2), longest)
	if math.IsInf(s.time, -1) {
		spacings = 0
	}
	b.lapse.set(spacings)
	return &b.lapse
}

// At returns the corrected prediction for a point, and its spread.
func (b *Bank) At(p Point) (mean, spread float64) { return b.mixed(&b.now, p) }

// Known is At for a point whose label is the next to be learned, without the labels that were still in the lab at its time.
func (b *Bank) Known(p Point) (mean, spread float64) { return b.mixed(&b.tested, p) }

func (b *Bank) mixed(s *standing, p Point) (mean, spread float64) {
	r, l := b.rowOf(p), b.since(s, p.Time)
	var square float64
	for k, weight := range b.weights {
		if weight > 0 {
			own, variance := s.filters[k].foresee(&r, l)
			own -= p.Base
			mean += weight * own
			square += weight * (variance + own*own)
		}
	}
	return p.Base + mean, math.Exp(b.stretch) * usualSpread * math.Sqrt(max(leastVariance, square-mean*mean))
}

const usualSpread = 1.15

// Recall takes a label that the model has been fitted on, which therefore tests no rival.
func (b *Bank) Recall(p Point, label float64) {
	b.take(p, label)
	b.tested.set(&b.now)
}

const spacingGain = 0.15

func (b *Bank) take(p Point, label float64) {
	r, l := b.rowOf(p), b.since(&b.now, p.Time)
	for k := range b.now.filters {
		b.now.filters[k].wait(l)
		b.now.filters[k].take(&r, label)
	}
	if gap := p.Time - b.now.time; gap > 0 && !math.IsInf(gap, 1) {
		const mostRatio = 8 // so that one pause or one repeated sample does not set the spacing
		b.now.spacing *= math.Pow(min(max(gap/b.now.spacing, 1.0/mostRatio), mostRatio), spacingGain)
	}
	b.now.time = max(b.now.time, p.Time)
}

const (
	memory, scaleMemory = 50, 25
	temper              = 0.7
)

// Learn takes a label that is new to the model.
func (b *Bank) Learn(p Point, label float64) {
	if p.Time-b.tested.time < b.prior.Turnaround {
		b.take(p, label)
		return
	}
	const priorLabels = 3 // what the first scales are worth
	r, l := b.rowOf(p), b.since(&b.tested, p.Time)
	b.count = min(b.count+1, scaleMemory)
	for k := range b.scores {
		score, excess := b.tested.filters[k].judge(&r, label, l)
		b.scores[k] += score - b.scores[k]/memory
		b.now.filters[k].rescale(1 + (excess-1)/(b.count+priorLabels))
	}
	b.weigh()
	b.Recall(p, label)
}

// weigh sets the weights from the scores.
func (b *Bank) weigh() {
	const negligible = 1e-3 // of the best rival's weight
	for k, r := range rivals {
		b.weights[k] = r.prior + temper*b.scores[k]
	}
	if b.prior.Steady {
		b.weights[0] += steadyBonus
	}
	best, total := slices.Max(b.weights), 0.0
	for k, w := range b.weights {
		b.weights[k] = max(0, math.Exp(w-best)-negligible)
		total += b.weights[k]
	}
	for k := range b.weights {
		b.weights[k] /= total
	}
}

const steadyBonus, coverGain = 3, 0.1

// Cover widens the spreads after a label that lay outside its interval, and narrows them after one that lay
// inside, so that in the long run the intervals have their level (Gibbs and Candès 2021).
func (b *Bank) Cover(inside bool, level float64) {
	const least, most = -1, 3 // a level that cannot be met, as when labels are at a bound, must not wind it up
	b.stretch += coverGain * level
	if inside {
		b.stretch -= coverGain
	}
	b.stretch = min(max(b.stretch, least), most)
}
