package features

import (
	"math"

	"github.com/mercer/mercer/internal/linalg"
)

// A Kind says where a feature comes from.
type Kind string

// The kinds of feature.
const (
	Signal   Kind = "signal"   // signal A, less signal B if that is not −1
	Bent     Kind = "bent"     // asinh((channel A − Phase)/Period)
	Above    Kind = "above"    // 1 where channel A is above Phase
	Mix      Kind = "mix"      // the sum of the first signals times their Weights
	Fed      Kind = "fed"      // the value of loop A
	Ahead    Kind = "ahead"    // band B of channel A's [Future]
	Clock    Kind = "clock"    // cos(2π·days/Period − Phase), on the wall clock
	Cycle    Kind = "cycle"    // the same, of the time in steps
	Elapsed  Kind = "elapsed"  // the time in steps, less Phase
	Weekdays Kind = "weekdays" // 1 on the days A to B of the week, Monday being 0
	Mark     Kind = "mark"     // the root of the share of input A's variance that is unknown
	Code     Kind = "code"     // the number of input A's level
)

// Kinds lists every kind that a saved plan may have.
var Kinds = []Kind{Signal, Bent, Above, Mix, Fed, Clock, Cycle, Elapsed, Weekdays, Mark, Code}

// A Feature is a column that kernels read. Signals are numbered through the channels and then the filters.
type Feature struct {
	Name    string
	Kind    Kind
	A       int
	B       int
	Period  float64
	Phase   float64
	Weights []float64
	Centre  float64
	Scale   float64
	// Squash, if not 0, is a bound that the scaled value only approaches.
	Squash float64
}

// Shaped applies the feature's centre and scale, and its squash s as v/√(1 + v²/s²).
func (f *Feature) Shaped(v float64) float64 {
	v = (v - f.Centre) * f.Scale
	if f.Squash > 0 {
		return v / math.Sqrt(1+v*v/(f.Squash*f.Squash))
	}
	return v
}

// Of returns the value, not yet shaped, of a feature that needs only the row's own signals.
func (f *Feature) Of(signals []float64) float64 {
	switch {
	case f.Kind == Mix:
		return linalg.Dot(f.Weights, signals)
	case f.Kind == Bent:
		return f.bend(signals[f.A])
	case signals[f.A] > f.Phase:
		return 1
	}
	return 0
}

func (f *Feature) bend(x float64) float64 { return math.Asinh((x - f.Phase) / f.Period) }

// isChannel reports whether the feature is channel c as it stands.
func (f *Feature) isChannel(c int) bool {
	return f.Kind == Signal && f.A == c && f.B == -1 && f.Centre == 0 && f.Scale == 1 && f.Squash == 0
}

// fits reports whether a feature, read from a file, belongs to the plan.
func (f *Feature) fits(p *Plan) bool {
	switch f.Kind {
	case Signal:
		return within(f.A, 0, p.signals()) && within(f.B, -1, p.signals())
	case Bent, Above:
		return within(f.A, 0, len(p.Channels)) && (f.Kind == Above || f.Period > 0)
	case Mix:
		return within(len(f.Weights), 1, p.signals()+1)
	case Fed:
		return within(f.A, 0, len(p.Loops))
	case Mark, Code:
		return within(f.A, 0, len(p.Inputs))
	}
	return f.Kind != Ahead
}

// InputOf returns the one input that a feature comes from, or −1 if it comes from the time or from several.
func (p *Plan) InputOf(f Feature) int {
	switch f.Kind {
	case Signal, Bent, Above, Ahead:
		return p.Channels[p.Filter(f.A).Channel].Input
	case Mark, Code:
		return f.A
	}
	return -1
}

// Slowest returns the filter that a feature's memory is most like, and whether it reads any signal.
func (p *Plan) Slowest(f Feature) (slowest Filter, reads bool) {
	if f.Kind == Signal {
		return p.Filter(max(f.A, f.B)), true
	}
	if f.Kind == Mix {
		return p.slowestMixed(f.Weights), true
	}
	if f.Kind != Fed {
		return slowest, false
	}
	for _, w := range p.Loops[f.A].Witnesses {
		if filter := p.Filter(w.Signal); filter.Reach() > slowest.Reach() {
			slowest = filter
		}
	}
	return slowest, true
}

// slowestMixed returns the filter that adds most to the reach of a mix.
func (p *Plan) slowestMixed(weights []float64) (slowest Filter) {
	var most float64
	for signal, w := range weights {
		if filter := p.Filter(signal); w*w*filter.Reach() > most {
			slowest, most = filter, w*w*filter.Reach()
		}
	}
	return slowest
}

// SourceOf is InputOf, except that all features of several inputs share one source after the last input.
func (p *Plan) SourceOf(f Feature) int {
	if f.Kind == Mix || f.Kind == Fed {
		return len(p.Inputs)
	}
	return p.InputOf(f)
}

// Sources is their number.
func (p *Plan) Sources() int { return len(p.Inputs) + 1 }

// Blend returns each input's share in a feature of several, and nil for any other feature.
func (p *Plan) Blend(f Feature) []float64 {
	if p.SourceOf(f) < len(p.Inputs) {
		return nil
	}
	shares := make([]float64, len(p.Inputs))
	total := linalg.Dot(f.Weights, f.Weights)
	for signal, w := range f.Weights {
		shares[p.Channels[p.Filter(signal).Channel].Input] += w * w / total
	}
	if f.Kind == Fed {
		for _, w := range p.Loops[f.A].Witnesses {
			shares[p.Channels[p.Filter(w.Signal).Channel].Input] += w.Share
		}
	}
	return shares
}

// Replacing returns a copy of some rows in which each has one source's features from another row.
func (p *Plan) Replacing(x linalg.Rows[float64], source int, other func(i int) []float64) linalg.Rows[float64] {
	replaced := x.Clone()
	for k, f := range p.Features {
		if p.SourceOf(f) != source {
			continue
		}
		for i := range x.Count {
			replaced.Row(i)[Column(k)] = other(i)[Column(k)]
		}
	}
	return replaced
}
