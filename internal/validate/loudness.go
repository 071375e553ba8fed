package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/mixing"
)

// Loudness is how the size of the noise depends on a row: as the exponential of a sum of ramps.
type Loudness struct {
	Ramps []Ramp
	// Least and Most bound the sum to what labelled rows had.
	Least, Most float64
}

// A Ramp rises from 0 to Rise as a column of the row passes from From to To.
type Ramp struct {
	Column   int
	From, To float64
	Rise     float64
}

// OnPrediction is the column of a ramp that reads the prediction.
const OnPrediction = -1

func (r Ramp) at(prediction float64, row []float64) float64 {
	value := prediction
	if r.Column != OnPrediction {
		value = row[r.Column]
	}
	switch {
	case value <= r.From:
		return 0
	case value >= r.To:
		return r.Rise
	}
	return r.Rise * (value - r.From) / (r.To - r.From)
}

func (l *Loudness) factor(s *Situation) float64 {
	if len(l.Ramps) == 0 {
		return 1
	}
	var sum float64
	for _, r := range l.Ramps {
		sum += r.at(s.Prediction, s.Row)
	}
	return math.Exp(min(max(sum, l.Least), l.Most))
}

// Keeping returns the loudness for rows that keep only some columns, among them all that it reads.
func (l Loudness) Keeping(columns []int) Loudness {
	l.Ramps = slices.Clone(l.Ramps)
	for i, r := range l.Ramps {
		if r.Column != OnPrediction {
			l.Ramps[i].Column = slices.Index(columns, r.Column)
		}
	}
	return l
}

// The search for ramps. The last three constants were chosen on the logs of docs/accuracy.md.
const (
	// MostStrata and mostStratified bound its columns and labels, and so its cost.
	MostStrata, mostStratified = 64, 4096
	// A column is cut into strataBins, by the quantiles of strataSample values.
	strataBins, strataSample = 16, 256
	// One ramp changes the logarithm of the noise by at most mostRise, and all by twice that, since misses can be 0.
	leastRise, mostRise = 0.02, math.Ln10
	// rampPrice is the gain in deviance that a ramp must pass, beside ln(columns) for the choice of its own.
	rampPrice = 4
	rampRate  = 0.7
	mostRamps = 12
)

// Strata are held-out labels, sorted into bins along the columns that their noise may depend on.
type Strata struct {
	labels  []int // ascending
	rows    [][]float64
	columns []stratum
}

type stratum struct {
	column int
	sorted []float64 // a sample of its values
	bins   []uint8   // for each label
}

// NewStrata returns those along some columns, which serve every target. x has a row for each label.
func (p *Plan) NewStrata(x func(label int) []float64, columns []int) *Strata {
	scored := distinct(p.Rows)
	s := &Strata{labels: linalg.Pick(scored, linalg.Spread(len(scored), mostStratified))}
	for _, label := range s.labels {
		s.rows = append(s.rows, x(label))
	}
	values := make([]float64, len(s.rows))
	for _, column := range columns {
		for i, row := range s.rows {
			values[i] = row[column]
		}
		s.columns = append(s.columns, newStratum(column, values))
	}
	return s
}

func newStratum(column int, values []float64) stratum {
	s := stratum{column: column, sorted: linalg.Pick(values, linalg.Spread(len(values), strataSample)), bins: make([]uint8, len(values))}
	slices.Sort(s.sorted)
	var edges [strataBins - 1]float64
	for k := range edges {
		edges[k] = s.quantile(float64(k+1) / strataBins)
	}
	for i, v := range values {
		for _, edge := range edges {
			if v > edge {
				s.bins[i]++
			}
		}
	}
	return s
}

func (s stratum) quantile(share float64) float64 {
	return s.sorted[min(max(0, int(math.Ceil(share*float64(len(s.sorted))))-1), len(s.sorted)-1)]
}

// sizes returns those of the misses, with what distance and part explain taken out.
func (p *Plan) sizes(misses []float64, closeness Closeness) []float64 {
	sizes := make([]float64, len(misses))
	for i, miss := range misses {
		sizes[i] = math.Abs(miss) / math.Sqrt(closeness.factor(p.Distances[i]))
	}
	for _, part := range []Part{p.Later, p.Gaps} {
		if mean := linalg.Dot(part.Of(sizes), part.Of(p.Weights)); mean > 0 {
			linalg.Scale(part.Of(sizes), 1/mean)
		}
	}
	return sizes
}

// A sounding has, for each label of some strata, its weight and the means of its held-out results.
type sounding struct {
	weights, sizes, predictions []float64
	worth                       float64 // of a label, against an independent one
}

func (p *Plan) sound(t Trial, sizes []float64) sounding {
	n := len(t.Strata.labels)
	s := sounding{weights: make([]float64, n), sizes: make([]float64, n), predictions: make([]float64, n)}
	counts := make([]float64, n)
	for i, label := range p.Rows {
		if k, found := slices.BinarySearch(t.Strata.labels, label); found {
			counts[k]++
			s.sizes[k] += (sizes[i] - s.sizes[k]) / counts[k]
			s.predictions[k] += (t.HeldOut[i].Prediction - s.predictions[k]) / counts[k]
			s.weights[k] = p.trust(label)
		}
	}
	// Sizes persist in part because of the very inputs that are sought, so half of that counts.
	s.worth = 1 / math.Sqrt(1+2*mixing.CorrelationLength(s.sizes))
	return s
}

// fitLoudness adds ramps one by one, each the best for what those before leave of the misses' sizes.
func (p *Plan) fitLoudness(t Trial, sizes []float64) (l Loudness) {
	s := p.sound(t, sizes)
	strata := append([]stratum{newStratum(OnPrediction, s.predictions)}, t.Strata.columns...)
	sums := make([]float64, len(s.sizes))
	for range mostRamps {
		ramp, found := s.bestRamp(strata)
		if !found || math.Abs(ramp.Rise) < leastRise {
			break
		}
		l.Ramps = append(l.Ramps, ramp)
		for k, row := range t.Strata.rows {
			rise := ramp.at(s.predictions[k], row)
			sums[k] += rise
			s.sizes[k] /= math.Exp(rise)
		}
	}
	l.Most = slices.Max(sums)
	l.Least = max(slices.Min(sums), l.Most-2*mostRise)
	return l
}

// bestRamp looks for the cut that best parts small misses from large. With shares W of the n labels and
// S of the sum of the sizes below it, a Laplace distribution on each side gains in deviance
//
//	−2n·(W·ln(S/W) + (1 − W)·ln((1 − S)/(1 − W)))
//
// The ramp is the logarithm of the two sides' ratio, shrunk the more the less that exceeds its price.
func (s sounding) bestRamp(strata []stratum) (best Ramp, found bool) {
	const halfBin = 0.5 / strataBins
	n, total, most := floats.Sum(s.weights), linalg.Dot(s.weights, s.sizes), 0.0
	for _, stratum := range strata {
		price := rampPrice + math.Log(float64(len(strata)))
		if stratum.column == OnPrediction { // the likeliest of all
			price = rampPrice - 1
		}
		var weights, sizes [strataBins]float64
		for k, bin := range stratum.bins {
			weights[bin] += s.weights[k]
			sizes[bin] += s.weights[k] * s.sizes[k]
		}
		var weight, size float64
		for bin := range strataBins - 1 {
			weight += weights[bin] / n
			size += sizes[bin] / total
			if min(weight, 1-weight) < halfBin {
				continue
			}
			const leastRatio = 1e-6 // keeps the logarithms finite
			below, above := max(leastRatio, size/weight), max(leastRatio, (1-size)/(1-weight))
			gain := -2*n*s.worth*(weight*math.Log(below)+(1-weight)*math.Log(above)) - price
			if gain > most {
				most = gain
				rise := min(max(math.Log(above/below), -mostRise), mostRise)
				best = Ramp{stratum.column, stratum.quantile(weight - halfBin), stratum.quantile(weight + halfBin), rampRate * rise * gain / (gain + rampPrice)}
			}
		}
	}
	return best, most > 0
}
