package gains

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/note"
)

type rows = linalg.Rows[float64]

// A study is of one target.
type study struct {
	job       *job.Job
	plan      *features.Plan     // which takes any reading as it is, and squashes no feature
	squashes  []features.Feature // what it leaves out, for each column of a row
	predictor *model.Predictor
	place     int // of the target among the predictor's
	target    *model.Target
	columns   []string // the inputs, in the order of the log
	series    []*features.Series
	level     float64
	worth     float64 // of a label, against an independent one
	notes     note.List

	// These are of the labels that the model believes.
	x          rows
	loose      rows // the same before their squashes, so that changes add to them
	y, weights []float64
	signals    []signal
	blends     []blend
	sensors    []sensor // for each input
	// missed is each label less the model's prediction without it, from earlier labels if rows have an order, or NaN.
	missed      []float64
	independent bool
}

// A signal is a channel under a first-order lag, with its value at each label.
type signal struct {
	features.Filter
	values    []float64
	estimated bool // from blends, and so not exact
}

// A sensor is what the labelled rows show of an input, in its own units.
type sensor struct {
	channel            *features.Channel // nil unless the input is a plain number
	readings           []float64         // at each label; nil if the model keeps none
	isTotal            bool              // the input is a running total, and these are of its rise in a step
	low, high          float64
	mean, spread, step float64 // the last is the size of the steps that are tried
}

// mostLabels bounds the work on a very large model.
const mostLabels = 20_000

func newStudy(j *job.Job, c model.Content, p *model.Predictor, place int) *study {
	s := &study{job: j, plan: trusting(c.Plan), predictor: p, place: place, target: &p.Targets[place], columns: c.Summary.Features, series: c.Memory.Series, level: c.Level}
	stated := c.Summary.Targets[c.Index(s.target.Name)]
	s.worth = min(1, stated.EffectiveLabels/float64(max(1, stated.Labelled)))
	set := p.Store.Set()
	doubted := map[labels.Slip]bool{}
	for _, slip := range set.Doubted {
		doubted[slip] = true
	}
	believed := slices.DeleteFunc(set.Labelled(), func(i int) bool { return doubted[set.Slip(i)] })
	if len(believed) == 0 {
		believed = set.Labelled()
	}
	believed = s.target.Sampled(set, believed, mostLabels)
	s.x, s.y, s.weights = set.X.Pick(believed), linalg.Pick(set.Y.Row(place), believed), linalg.Pick(set.Weights, believed)
	s.loosen(c.Plan)
	s.findSignals()
	s.findSensors(c.Plan)
	s.readSensors(s.signals)
	s.findBlends()
	blended := s.blendedSignals()
	s.readSensors(blended)
	s.signals = append(s.signals, blended...)
	s.findMisses()
	return s
}

// trusting returns a plan under which no reading is repaired, stuck or of another run.
func trusting(plan *features.Plan) *features.Plan {
	plan = plan.Repaired()
	plan.Landmarks = nil
	for j := range plan.Inputs {
		plan.Inputs[j].StuckAfter = 0
	}
	return plan
}

// loosen takes the squashes out of the plan and of the labels' rows. That of v by s is v/√(1 + v²/s²).
func (s *study) loosen(plan *features.Plan) {
	const nearest = 1e-15 // to its bound, that a value can be told to be
	s.loose, s.squashes = s.x.Clone(), slices.Repeat([]features.Feature{{Scale: 1}}, plan.Width())
	for i, f := range plan.Features {
		k := features.Column(i)
		s.squashes[k].Squash, s.plan.Features[i].Squash = f.Squash, 0
		for label := 0; f.Squash > 0 && label < s.x.Count; label++ {
			v := &s.loose.Row(label)[k]
			share := *v / f.Squash
			*v /= math.Sqrt(max(nearest, 1-share*share))
		}
	}
}

// findSignals works out, from the labels' features, each first-order lag that those fix.
func (s *study) findSignals() {
	known := map[int][]float64{-1: make([]float64, s.x.Count)} // by their numbers, with −1 for none
	for grew := true; grew; {
		grew = false
		for i, f := range s.plan.Features {
			a, b := known[f.A], known[f.B]
			if f.Kind != features.Signal || (a == nil) == (b == nil) {
				continue
			}
			difference := unshaped(f, s.loose.Column(features.Column(i)))
			if a == nil {
				known[f.A] = floats.AddTo(difference, b, difference)
			} else {
				known[f.B] = floats.SubTo(difference, a, difference)
			}
			grew = true
		}
	}
	for number := range len(s.plan.Channels) + len(s.plan.Filters) {
		f, values := s.plan.Filter(number), known[number]
		isFirstOrder := f == features.Filter{Channel: f.Channel, Delay: f.Delay, HalfLife: f.HalfLife}
		if isFirstOrder && values != nil && finite(linalg.Dot(values, values)) != nil {
			s.signals = append(s.signals, signal{Filter: f, values: values})
		}
	}
}

// unshaped undoes [features.Feature.Shaped] in place, for a feature without a squash.
func unshaped(f features.Feature, values []float64) []float64 {
	origin := f.Shaped(0)
	unit := f.Shaped(1) - origin
	for i, v := range values {
		values[i] = (v - origin) / unit
	}
	return values
}

func (s *study) findSensors(plan *features.Plan) {
	const spreadsInRange = 4 // as a guess, where there are no readings
	s.sensors = make([]sensor, len(s.plan.Inputs))
	for c := range s.plan.Channels {
		channel := &s.plan.Channels[c]
		if channel.Level >= 0 || channel.Period > 0 {
			continue
		}
		low, high := s.plan.Labelled(channel.Input)
		spread := (high - low) / spreadsInRange
		s.sensors[channel.Input] = sensor{channel: channel, isTotal: plan.Inputs[channel.Input].Total, low: low, high: high, mean: min(max(channel.Centre, low), high), spread: spread, step: spread}
	}
}

// readSensors gives the sensors the readings that are among some signals.
func (s *study) readSensors(signals []signal) {
	for _, signal := range signals {
		if sensor := &s.sensors[s.inputOf(signal)]; sensor.channel != nil && signal.Reach() == 0 {
			sensor.take(signal.values)
		}
	}
}

// take describes the sensor by its channel's values at the labels. A switch is stepped from one of its values to the other.
func (s *sensor) take(values []float64) {
	unit := func(v float64) float64 { return s.channel.Centre + s.channel.Scale*v }
	for _, v := range values {
		s.readings = append(s.readings, unit(v))
	}
	mean, spread := stat.PopMeanStdDev(values, nil)
	low, high := slices.Min(values), slices.Max(values)
	s.low, s.high, s.mean = unit(low), unit(high), unit(mean)
	s.spread = s.channel.Scale * spread
	s.step = s.spread
	if !slices.ContainsFunc(values, func(v float64) bool { return min(v-low, high-v) > rounding*(high-low) }) {
		s.step = s.high - s.low
	}
}

func (s *study) inputOf(signal signal) int { return s.plan.Channels[signal.Channel].Input }

func (s *study) findMisses() {
	held := s.target.HeldOut
	s.independent = s.plan.Independent || held != nil && !slices.ContainsFunc(held, func(h model.HeldOut) bool { return h.Forward })
	missed := map[features.Place]float64{}
	for _, h := range held { // a later fold, which has seen more, replaces an earlier one
		if h.Forward != s.independent {
			missed[h.Place] = s.target.Standard(h.Label) - s.target.Standard(h.Prediction)
		}
	}
	s.missed = linalg.Filled(s.x.Count, math.NaN())
	for i := range s.missed {
		if miss, known := missed[features.PlaceOf(s.x.Row(i))]; known {
			s.missed[i] = miss
		}
	}
}

// tested lists the labels that the model has predicted without them.
func (s *study) tested() []int {
	return slices.DeleteFunc(linalg.Count(s.x.Count), func(i int) bool { return math.IsNaN(s.missed[i]) })
}

// layout describes some labels' rows for their folds.
func (s *study) layout(x rows) validate.Layout {
	return validate.Layout{Labels: x.Columns(0, features.AgeColumn), Independent: s.independent}
}

// standardised returns values with the mean 0 and the variance 1, or zeros if they do not vary.
func standardised(values []float64) []float64 {
	mean, spread := stat.PopMeanStdDev(values, nil)
	standard := make([]float64, len(values))
	for i := 0; i < len(values) && spread > rounding*math.Abs(mean); i++ {
		standard[i] = (values[i] - mean) / spread
	}
	return standard
}
