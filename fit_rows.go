package mercer

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/auto"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

type rows = linalg.Rows[float64]

// A problem is an ensemble that is being fitted.
type problem struct {
	*ensemble.Ensemble
	sample       *features.Sample
	targets      []int            // among the sample's
	blanks       rows             // a sample of the unlabelled rows
	summed       *features.Sample // counts the rows as they pass, if they are not all held
	labelWeights []float64        // as the user gave them
	study        *auto.Study
	wild         []int // which of the sample's labels were left out as slips
}

// Limits on the rows that are held in memory.
const (
	mostRows    = 1 << 19 // beyond it the rows are summed as they pass
	mostCells   = 1 << 26
	sampleOfAll = 1 << 16 // and this many are held for tuning, drift and validation
	sampleBlank = 4096
)

// rowsThatFit allows for a few copies of each row, in half of the memory.
func (j *job) rowsThatFit(width int) int64 { return max(16, j.Memory()/int64(64*width)) }

func (j *job) mostHeld(width int) int64 {
	return min(j.rowsThatFit(width), mostRows, mostCells/int64(width))
}

// samples returns an empty one for each set of targets that are labelled on the same rows.
func (f *fitter) samples(width int) ([]*features.Sample, error) {
	var samples []*features.Sample
	shared := map[[2]uint64]*features.Sample{}
	fits := f.rowsThatFit(width)
	for _, t := range f.found.Targets {
		key := [2]uint64{t.Pattern, uint64(t.Labelled)}
		if shared[key] != nil {
			shared[key].Columns = append(shared[key].Columns, t.Column)
			continue
		}
		blanks := f.found.Rows - f.found.Excluded - t.Labelled
		s, needed := &features.Sample{Columns: []int{t.Column}, LabelStride: 1, BlankStride: 1 + blanks/sampleBlank, Expected: t.Labelled}, t.Labelled
		if f.options.Method == Semi {
			needed += blanks
		}
		switch whole := f.Solver == Exact || f.Solver == Iterative; {
		case whole && needed > fits:
			return nil, &solve.MemoryError{What: fmt.Sprintf("the %s solver on %d rows", f.Solver, needed), Need: solve.Needs(string(f.Solver), needed, width), Have: float64(f.Memory())}
		case !whole && needed > f.mostHeld(width):
			s.LabelStride, s.Thinned = 1+t.Labelled/min(fits, sampleOfAll), true
		case f.options.Method == Semi:
			s.BlankStride = 1
		}
		shared[key], samples = s, append(samples, s)
	}
	return samples, nil
}

// gather reads the data into the samples, and leaves the state and the tail as they are at its end.
func (f *fitter) gather(samples []*features.Sample) error {
	if f.State, f.Tail = new(features.State), nil; f.Plan.Timed && !f.Plan.Independent {
		f.Tail = new(features.Tail)
	}
	decoder, err := features.NewReader(f.Plan, f.State).Bind(f.data.Schema(), f.options.Exclude)
	if err != nil {
		return err
	}
	for _, s := range samples {
		s.Reserve(int(min(s.Expected, s.Expected/s.LabelStride+1024)+(f.found.Rows-s.Expected)/s.BlankStride+1), f.Plan.Width())
	}
	if err := decoder.Gather(f.ctx, f.watched("reading", f.data), samples, f.Tail); err != nil {
		return err
	}
	f.filled = decoder.Filled
	for _, s := range samples {
		if s.Labels == 0 {
			return fmt.Errorf("none of the labels of %q can be used: %d have a stale input and %d a weight of 0; check those columns, or --ignore them",
				f.data.Schema().Columns[s.Columns[0]].Name, s.Stale, s.Weightless)
		}
	}
	return nil
}

// newProblem standardises some consecutive targets of a sample.
func (f *fitter) newProblem(s *features.Sample, targets []int) *problem {
	e := &ensemble.Ensemble{Method: string(f.options.Method), Totals: s.Totals, Sampled: s.Thinned, GapScale: 1}
	p := &problem{Ensemble: e, sample: s, targets: targets}
	var labelled, blank []int
	labels := s.Y.Columns(targets[0], targets[0]+len(targets)).Transposed()
	first := labels.Row(0)
	for i, y := range first {
		if math.IsNaN(y) {
			blank = append(blank, i)
		} else {
			labelled = append(labelled, i)
		}
	}
	if f.options.Method == Auto {
		p.wild = auto.Wild(linalg.Pick(first, labelled))
		for _, at := range slices.Backward(p.wild) {
			labelled = slices.Delete(labelled, at, at+1)
		}
	}
	p.blanks = s.X.Pick(linalg.Pick(blank, linalg.Spread(len(blank), sampleBlank)))
	trained, weights := labelled, linalg.Pick(s.Weights, labelled)
	if f.options.Method == Semi {
		trained = linalg.Count(s.X.Count)
	}
	if e.X, e.Weights, e.WeightUnit = s.X, linalg.Pick(s.Weights, trained), stat.Mean(weights, nil); len(trained) < s.X.Count {
		e.X = s.X.Pick(trained)
	}
	p.labelWeights = weights
	if slices.Max(weights) > 0.5*e.WeightUnit*float64(len(weights)) && len(weights) > 10 {
		f.warn("One row has over half of all the weight, so the fit and its stated errors are mostly that row's.")
	}
	for i, row := range trained {
		if e.Weights[i] /= e.WeightUnit; math.IsNaN(first[row]) { // it stands for those that were not kept
			e.Weights[i] *= float64(s.BlankStride) / float64(s.LabelStride)
		}
	}
	e.Totals.LabelWeight, e.Totals.BlankWeight = s.LabelWeight/e.WeightUnit, s.BlankWeight/e.WeightUnit
	e.Y = linalg.NewRows[float64](len(targets), len(trained))
	for at, k := range targets {
		y, z := labels.Row(at), e.Y.Row(at)
		t := f.newTarget(f.data.Schema().Columns[s.Columns[k]].Name, linalg.Pick(y, labelled), weights)
		for i, row := range trained {
			z[i] = t.Standard(y[row])
		}
		if f.options.Method == Auto {
			t.Knees = auto.Knees(z)
		}
		e.Targets = append(e.Targets, t)
	}
	return p
}

func (f *fitter) newTarget(name string, y, weights []float64) ensemble.Target {
	t := ensemble.Target{Name: name, Floor: -math.MaxFloat64, Ceiling: math.MaxFloat64}
	// A power of two scales exactly, and keeps squares from overflowing.
	_, exponent := math.Frexp(max(slices.Max(y), -slices.Min(y), 1e-300))
	if t.Scale = math.Ldexp(0.5, exponent); !f.options.Raw {
		z := make([]float64, len(y))
		for i, v := range y {
			z[i] = v/t.Scale - y[0]/t.Scale
		}
		mean, spread := stat.PopMeanStdDev(z, weights)
		if t.Centre = (y[0]/t.Scale + mean) * t.Scale; spread > 0 {
			t.Scale = max(t.Scale*spread, math.SmallestNonzeroFloat64)
		}
	}
	floor, ceiling := math.Inf(-1), math.Inf(1)
	if f.options.Range != nil {
		floor, ceiling = f.options.Range[0], f.options.Range[1]
	} else if t.Piled = f.options.Method == Auto; t.Piled {
		floor, ceiling = auto.Bounds(y)
	}
	t.Floor, t.Ceiling = max(t.Floor, floor), min(t.Ceiling, ceiling)
	return t
}
