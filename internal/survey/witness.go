package survey

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/mixing"
)

// A testimony is some labelled rows, which say whether the plant did what a sensor shows. The labels
// are the first target's, so that another target changes no repair.
type testimony struct {
	places   []features.Place
	series   int // more than any of theirs
	labels   []float64
	readings linalg.Rows[float64]
	standard [][]float64 // the readings' columns, once they are centred
}

// mostWitnesses is the most labels that are heard.
const mostWitnesses = 2048

// A sighting is a row as a testimony passes it.
type sighting struct {
	features.Row
	label float64
	heard bool // it is in the testimony
}

// hear goes through the log with a decoder. It also shows each row to visit, if that is set.
func (s *Survey) hear(j *job.Job, d *features.Decoder, visit func(sighting)) (*testimony, error) {
	w, target := new(testimony), s.Targets[0]
	stride, passed := 1+target.Labelled/mostWitnesses, int64(0)
	return w, j.Scan("reading", s.Data, d.Each(func(row features.Row) error {
		seen := sighting{Row: row, label: row.Batch.Columns[target.Column].Numbers[row.Index]}
		if !row.Excluded && !math.IsNaN(seen.label) {
			seen.heard = passed%stride == 0
			passed++
		}
		if seen.heard {
			w.places = append(w.places, row.Place)
			w.series = max(w.series, row.Series+1)
			w.labels = append(w.labels, seen.label)
			w.readings.Append(d.Readings())
		}
		if visit != nil {
			visit(seen)
		}
		return nil
	}))
}

// column returns an input's readings.
func (w *testimony) column(input int) []float64 {
	if len(w.labels) == 0 {
		return nil
	}
	return w.readings.Column(input)
}

// follows reports whether the labels lie elsewhere on the rows where an input is odd: their root mean
// square about the usual mean is as if they were a standard deviation off, and two standard errors more.
func (w *testimony) follows(input int, isOdd func(x float64) bool) bool {
	var odd, usual []float64
	for i, x := range w.column(input) {
		if isOdd(x) {
			odd = append(odd, w.labels[i])
		} else {
			usual = append(usual, w.labels[i])
		}
	}
	if len(odd) == 0 || len(usual) < 2 {
		return len(odd) > 0
	}
	mean, spread := stat.MeanStdDev(usual, nil)
	var square float64
	for _, y := range odd {
		square += (y - mean) * (y - mean)
	}
	return math.Sqrt(square/float64(len(odd))) > spread*(math.Sqrt2+2/math.Sqrt(float64(len(odd))))
}

// isUsual reports whether an input is odd on every row of one series among several, which then just has a level of its own.
func (w *testimony) isUsual(input int, isOdd func(x float64) bool) bool {
	always := map[int]bool{}
	for i, x := range w.column(input) {
		soFar, seen := always[w.places[i].Series]
		if !math.IsNaN(x) {
			always[w.places[i].Series] = (soFar || !seen) && isOdd(x)
		}
	}
	return len(always) > 1 && slices.Contains(slices.Collect(maps.Values(always)), true)
}

// A regression is the labels less their least-squares fit on some columns.
type regression struct {
	*testimony
	basis    [][]float64 // orthonormal
	residual []float64
}

// besides returns the regression on the few of the first so many inputs that explain most, but for one of them.
func (w *testimony) besides(input, inputs int) regression {
	const mostOthers, labelsEach = 8, 10
	for len(w.standard) < inputs {
		w.standard = append(w.standard, w.centred(w.column(len(w.standard))))
	}
	r := regression{testimony: w, residual: w.centred(w.labels)}
	for range min(mostOthers, inputs-1, len(w.labels)/labelsEach) {
		fits := make([]float64, inputs)
		for other, column := range w.standard {
			fits[other] = math.Abs(linalg.Dot(column, r.residual))
		}
		fits[input] = -1
		r = r.with(w.standard[floats.MaxIdx(fits)])
	}
	return r
}

// centred returns a column less each series' mean, with 0 for a blank, at the length 1.
func (w *testimony) centred(column []float64) []float64 {
	// Each reading is taken from its series' first, so that a constant leaves exact zeros.
	type sums struct{ first, sum, count float64 }
	bySeries := make([]sums, w.series)
	for i, x := range column {
		if s := &bySeries[w.places[i].Series]; !math.IsNaN(x) {
			if s.count == 0 {
				s.first = x
			}
			s.sum += x - s.first
			s.count++
		}
	}
	z := make([]float64, len(column))
	var largest float64
	for i, x := range column {
		if s := &bySeries[w.places[i].Series]; !math.IsNaN(x) {
			z[i] = x - s.first - s.sum/s.count
			largest = max(largest, math.Abs(z[i]))
		}
	}
	if largest > 0 {
		linalg.Scale(z, 1/largest) // so that no square overflows
		linalg.Scale(z, 1/math.Sqrt(linalg.Dot(z, z)))
	}
	return z
}

// with returns the regression on one more column.
func (r regression) with(column []float64) regression {
	const collinear = 1e-6
	z := r.centred(column)
	for _, known := range r.basis {
		linalg.Axpy(z, -linalg.Dot(known, z), known)
	}
	length := math.Sqrt(linalg.Dot(z, z))
	if !(length > collinear) {
		return r
	}
	linalg.Scale(z, 1/length)
	r.basis = append(slices.Clip(r.basis), z)
	r.residual = slices.Clone(r.residual)
	linalg.Axpy(r.residual, -linalg.Dot(z, r.residual), z)
	return r
}

// withCurve returns the regression on a cubic of a column.
func (r regression) withCurve(column []float64) regression {
	z := r.centred(column)
	square, cube := make([]float64, len(z)), make([]float64, len(z))
	linalg.Multiply(square, z, z)
	linalg.Multiply(cube, square, z)
	return r.with(z).with(square).with(cube)
}

// mostIndependent is the most labels that count as independent, since what a line leaves of them persists.
const mostIndependent = 100

// loss is the negative log likelihood, (n/2)·ln Σ residual².
func (r regression) loss() float64 {
	const rounding = 1e-12
	return float64(min(len(r.residual), mostIndependent)) / 2 * math.Log(rounding+linalg.Dot(r.residual, r.residual))
}

// decisive is the fall in loss that chance gives to a few parameters about once in 10,000 times.
const decisive = 10

// decisiveFall is decisive, or more where what the regression leaves persists so long that its n labels
// are worth fewer than loss counts: n/(1 + 2L), for a correlation length L. So it is in a few campaigns.
func (r regression) decisiveFall() float64 {
	n := float64(len(r.residual))
	worth := n / (1 + 2*mixing.CorrelationLength(r.residual))
	return decisive * max(1, min(n, mostIndependent)/worth)
}
