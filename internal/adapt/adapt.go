// Package adapt corrects a model's predictions of one series from its latest labels.
//
// Rival Kalman filters follow the misses, from one that hardly adapts to one that only repeats the last
// label. Each counts by how well it has lately foreseen the labels. All values are standardised, and
// times are in steps. The constants were chosen on the logs of docs/live.md.
package adapt

import (
	"math"
	"slices"
)

// A Point is a row, with the model's prediction for it.
type Point struct {
	Time, Base float64
	// Unknown is the variance that failed inputs add to the prediction's error, and Variance all the rest.
	Variance, Unknown float64
	// Leapt is how long ago an input last leapt to another level, counting the leap's own step, or 0 if none has.
	Leapt float64
}

// A Prior is what is known before any label.
type Prior struct {
	Variance   float64 // that is usual for the model's misses
	Spacing    float64 // the time between labels
	Turnaround float64 // the time until a label is known
	Steady     bool    // the misses are not expected to persist
}

// A Record is what the labels have shown of the rivals. It stays valid when the model is fitted again.
type Record struct {
	count          float64   // of the labels that its scales rest on
	stretch        float64   // the logarithm of the factor that the intervals have needed
	stretched      float64   // the time until which rows were answered without the last change of that
	scores, scales []float64 // of each rival: how well it has lately foreseen the labels, and its variance
}

// leastVariance keeps a perfect model's scales above 0.
const leastVariance = 1e-12

// NewRecord returns the record before any label.
func NewRecord(p Prior) Record {
	const unexplained = 0.6 // the share of the usual variance that is left to the wave and the noise
	return Record{stretched: -math.MaxFloat64, scores: make([]float64, len(rivals)), scales: slices.Repeat([]float64{max(leastVariance, unexplained*p.Variance)}, len(rivals))}
}

// Numbers returns the record as a list.
func (r Record) Numbers() []float64 {
	return slices.Concat([]float64{r.count, r.stretch, r.stretched}, r.scores, r.scales)
}

// RecordOf is the inverse of Numbers. It reports false for a list of another length, as from a release with other rivals.
func RecordOf(numbers []float64) (Record, bool) {
	const single = 3
	if len(numbers) != single+2*len(rivals) {
		return Record{}, false
	}
	return Record{numbers[0], numbers[1], numbers[2], numbers[single:][:len(rivals)], numbers[single+len(rivals):]}, true
}

// Scaled returns the record for a target whose standardised values have been multiplied by a factor.
func (r Record) Scaled(factor float64) Record {
	r.scales = slices.Clone(r.scales)
	for k := range r.scales {
		r.scales[k] = max(leastVariance, r.scales[k]*factor*factor)
	}
	return r
}

// A Bank has a filter for each rival. It takes labels in time order.
type Bank struct {
	prior                     Prior
	count, stretch, stretched float64
	scores, weights           []float64
	now                       standing
	// tested is how the filters stood a turnaround or more ago. A label is scored against that, since
	// no prediction can use a later one.
	tested standing
	lapse  lapse
}

// A standing is the filters after some label.
type standing struct {
	filters              []filter
	time, label, spacing float64
}

func (s *standing) set(to *standing) {
	s.filters = append(s.filters[:0], to.filters...)
	s.time, s.label, s.spacing = to.time, to.label, to.spacing
}

// New returns a bank that has a record, and knows nothing of the misses as they now are.
func New(p Prior, r Record) *Bank {
	b := &Bank{prior: p, count: r.count, stretch: r.stretch, stretched: r.stretched, scores: slices.Clone(r.scores), weights: make([]float64, len(rivals))}
	b.now = standing{filters: make([]filter, len(rivals)), time: math.Inf(-1), spacing: max(p.Spacing, 1)}
	for k := range rivals {
		b.now.filters[k] = newFilter(&rivals[k], r.scales[k])
	}
	b.tested.set(&b.now)
	b.weigh()
	return b
}

// Record returns a copy of the bank's record.
func (b *Bank) Record() Record {
	r := Record{count: b.count, stretch: b.stretch, stretched: b.stretched, scores: slices.Clone(b.scores), scales: make([]float64, len(rivals))}
	for k := range r.scales {
		r.scales[k] = b.now.filters[k].scale
	}
	return r
}

// Time is the time of the last label.
func (b *Bank) Time() float64 { return b.now.time }

// A row is a point as the filters read it.
type row struct {
	base, loudness, rootLoudness, blindness float64
	leapt                                   bool // an input has, since the last label
}

// read returns a point's row, and the time from a standing to it.
func (b *Bank) read(s *standing, p Point) (row, *lapse) {
	// The model's variance tells more than its root would: errors in a loud spell are large, and last too.
	const power, loudest = 0.75, 10
	const longest = 1000 // spacings, after which the level is as good as unknown
	loudness := min(max(math.Pow(p.Variance/max(leastVariance, b.prior.Variance), power), 1.0/loudest), loudest)
	r := row{base: p.Base, loudness: loudness, rootLoudness: math.Sqrt(loudness), blindness: math.Sqrt(p.Unknown)}
	if math.IsInf(s.time, -1) {
		b.lapse.set(0)
		return r, &b.lapse
	}
	r.leapt = p.Leapt > 0 && p.Time-p.Leapt >= s.time
	b.lapse.set(min(max(0, p.Time-s.time)/max(s.spacing, b.prior.Turnaround/2), longest))
	return r, &b.lapse
}

// At returns the corrected prediction for a point, and its spread.
func (b *Bank) At(p Point) (mean, spread float64) { return b.mixed(&b.now, p) }

// Known is At for a point whose label is the next to be learned, without the labels that were still in the lab at its time.
func (b *Bank) Known(p Point) (mean, spread float64) { return b.mixed(&b.tested, p) }

// mixed returns the mean and spread of the rivals' forecasts together. Between an input's leap and the next
// label, the leap is more likely its sensor's than the plant's, so the last label counts for most.
func (b *Bank) mixed(s *standing, p Point) (mean, spread float64) {
	const sensorsShare = 0.7
	const withBursts = 1.15 // times the usual spread
	r, l := b.read(s, p)
	var square float64 // of the correction, which unlike the prediction is small beside its spread
	for k, weight := range b.weights {
		if weight > 0 {
			own, variance := s.filters[k].foresee(&r, l)
			own -= p.Base
			mean += weight * own
			square += weight * (variance + own*own)
		}
	}
	if held := s.label - p.Base; r.leapt {
		square += sensorsShare * (held*held - mean*mean)
		mean += sensorsShare * (held - mean)
	}
	return p.Base + mean, math.Exp(b.stretch) * withBursts * math.Sqrt(max(leastVariance, square-mean*mean))
}

// Recall takes a label that the model has been fitted on, which therefore tests no rival.
func (b *Bank) Recall(p Point, label float64) {
	b.take(p, label)
	b.tested.set(&b.now)
}

func (b *Bank) take(p Point, label float64) {
	r, l := b.read(&b.now, p)
	for k := range b.now.filters {
		b.now.filters[k].take(&r, l, label)
	}
	if gap := p.Time - b.now.time; gap > 0 && !math.IsInf(gap, 1) {
		// The spacing follows a change within ten labels, but not one pause or one repeated sample.
		const gain, mostRatio = 0.15, 8
		b.now.spacing *= math.Pow(min(max(gap/b.now.spacing, 1.0/mostRatio), mostRatio), gain)
	}
	b.now.time, b.now.label = max(b.now.time, p.Time), label
}

// A score forgets over scoreMemory labels, and a scale over scaleMemory. The first scales are worth priorLabels.
const scoreMemory, scaleMemory, priorLabels = 50, 25, 3

// Learn takes a label that is new to the model.
func (b *Bank) Learn(p Point, label float64) {
	if p.Time-b.tested.time < b.prior.Turnaround {
		b.take(p, label)
		return
	}
	r, l := b.read(&b.tested, p)
	b.count = min(b.count+1, scaleMemory)
	for k := range b.scores {
		score, excess := b.tested.filters[k].judge(&r, l, label)
		b.scores[k] += score - b.scores[k]/scoreMemory
		b.now.filters[k].rescale(1 + excess/(b.count+priorLabels))
	}
	b.weigh()
	b.Recall(p, label)
}

// weigh gives each rival the weight exp(prior + trust·score). The trust is below 1 since none of them is the truth.
func (b *Bank) weigh() {
	const trust, negligible = 0.7, 1e-3
	for k := range rivals {
		b.weights[k] = rivals[k].prior + trust*b.scores[k]
	}
	if b.prior.Steady {
		b.weights[0] += steadyPrior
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

// Cover widens the spreads after a label that lay outside its interval, and narrows them after one that lay
// inside, so that in the long run the intervals have their level. This is the adaptive conformal inference of
// Gibbs and Candès (2021), on the logarithm of the width:
//
//	stretch ← stretch + gain·(level − inside)
//
// The label's row is at one time, and it became known at another. Rows that were answered in between could not
// show the change, so theirs count for nothing: many late labels would otherwise all push one way.
func (b *Bank) Cover(inside bool, level, time, known float64) {
	if time <= b.stretched {
		return
	}
	b.stretched = known
	const gain = 0.1
	const least, most = -1, 3 // a level that cannot be met, as when labels are at a bound, must not wind it up
	b.stretch += gain * level
	if inside {
		b.stretch -= gain
	}
	b.stretch = min(max(b.stretch, least), most)
}
