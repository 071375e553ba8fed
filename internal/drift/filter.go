package drift

import (
	"math"

	"github.com/mercer/mercer/internal/linalg"
)

// MaxTerms is the most terms that a Filter takes.
const MaxTerms = 3

// A Filter is the Kalman filter of drift plus independent noise. Its innovations, each divided by
// its spread, are L⁻¹y for the Cholesky factor L of that covariance.
type Filter struct {
	Terms  Terms
	Series map[int]*SeriesBelief
}

// A SeriesBelief is the covariance of the terms' values given the rows so far.
type SeriesBelief struct {
	Time       float64
	Covariance [MaxTerms][MaxTerms]float64
}

// A Step is what the filter does with one row, whatever its value.
type Step struct {
	Series     int
	Fade, Gain [MaxTerms]float64
	Scale      float64 // 1 over the spread of the innovation
}

// NewFilter returns a filter that has seen no row.
func NewFilter(terms Terms) *Filter { return &Filter{terms, map[int]*SeriesBelief{}} }

// Next takes the next row in time, whose own noise has the given variance. If that is infinite the
// row counts for nothing.
func (f *Filter) Next(row []float64, noise float64) Step {
	step := Step{Series: int(row[GroupColumn]), Scale: 1 / math.Sqrt(noise)}
	if len(f.Terms) == 0 {
		return step
	}
	b := f.Series[step.Series]
	if b == nil {
		b = &SeriesBelief{Time: math.Inf(-1)}
		f.Series[step.Series] = b
	}
	for k, term := range f.Terms {
		step.Fade[k] = fade(max(0, row[TimeColumn]-b.Time), term.Scale)
	}
	b.Time = max(b.Time, row[TimeColumn])
	var shared [MaxTerms]float64 // each term's covariance with the row
	for k, term := range f.Terms {
		for l := range f.Terms {
			b.Covariance[k][l] *= step.Fade[k] * step.Fade[l]
		}
		b.Covariance[k][k] += term.Variance * (1 - step.Fade[k]*step.Fade[k])
		for l := range f.Terms {
			shared[k] += b.Covariance[k][l]
		}
		noise += shared[k]
	}
	for k := range f.Terms {
		step.Gain[k] = shared[k] / noise
		for l := range f.Terms {
			b.Covariance[k][l] -= step.Gain[k] * shared[l]
		}
	}
	step.Scale = 1 / math.Sqrt(noise)
	return step
}

// Steps are those of consecutive rows.
type Steps []Step

// Over takes all the rows x, with the given noise variances.
func (f *Filter) Over(x linalg.Rows[float64], noise []float64) Steps {
	steps := make(Steps, x.Count)
	for i := range steps {
		steps[i] = f.Next(x.Row(i), noise[i])
	}
	return steps
}

// A Memory is the filter's estimate of each term, in each series, for several vectors at once.
type Memory[T linalg.Float] map[int]linalg.Rows[T]

func (m Memory[T]) of(series, width int) linalg.Rows[T] {
	state, ok := m[series]
	if !ok {
		state = linalg.NewRows[T](MaxTerms, width)
		m[series] = state
	}
	return state
}

// Whiten replaces each column of v, which has a row for each step, by L⁻¹ times it.
func Whiten[T linalg.Float](steps Steps, terms int, v linalg.Rows[T], memory Memory[T]) {
	var state linalg.Rows[T]
	for i := range steps {
		step, row := &steps[i], v.Row(i)
		if terms == 0 {
			if step.Scale != 1 {
				linalg.Scale(row, T(step.Scale))
			}
			continue
		}
		if i == 0 || step.Series != steps[i-1].Series {
			state = memory.of(step.Series, v.Length)
		}
		innovate(step, row, state.Row(0), state.Row(1), state.Row(2))
	}
}

// innovate replaces a row by its scaled innovations, and updates the three terms' estimates. Rows are too short
// for vector routines to repay their calls. A term that the filter lacks stays 0.
func innovate[T linalg.Float](step *Step, row, first, second, third []T) {
	fade0, fade1, fade2 := T(step.Fade[0]), T(step.Fade[1]), T(step.Fade[2])
	gain0, gain1, gain2, scale := T(step.Gain[0]), T(step.Gain[1]), T(step.Gain[2]), T(step.Scale)
	first, second, third = first[:len(row)], second[:len(row)], third[:len(row)]
	for j, v := range row {
		a, b, c := fade0*first[j], fade1*second[j], fade2*third[j]
		v -= a + b + c
		first[j], second[j], third[j] = a+gain0*v, b+gain1*v, c+gain2*v
		row[j] = scale * v
	}
}

// Lower replaces v by L⁻¹v.
func (steps Steps) Lower(terms int, v []float64) {
	if terms == 0 {
		steps.scale(v)
		return
	}
	Whiten(steps, terms, linalg.Rows[float64]{Data: v, Count: len(v), Length: 1, Stride: 1}, Memory[float64]{})
}

// Solve replaces v by (LLᵀ)⁻¹v.
func (steps Steps) Solve(terms int, v []float64) {
	steps.Lower(terms, v)
	steps.Upper(terms, v)
}

// scale is all that a filter without terms does.
func (steps Steps) scale(v []float64) {
	for i := range steps {
		v[i] *= steps[i].Scale
	}
}

// Upper replaces v by L⁻ᵀv: it is Lower's transpose, run backwards.
func (steps Steps) Upper(terms int, v []float64) {
	if terms == 0 {
		steps.scale(v)
		return
	}
	memory := Memory[float64]{}
	for i := len(steps) - 1; i >= 0; i-- {
		step := &steps[i]
		v[i] *= step.Scale
		state := memory.of(step.Series, 1).Data
		v[i] += linalg.Dot(state, step.Gain[:])
		for k := range state {
			state[k] = (state[k] - v[i]) * step.Fade[k]
		}
	}
}
