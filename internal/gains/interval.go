package gains

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/note"
)

const (
	// blocks is how many stretches of the log are taken to be independent.
	blocks = 8
	// mostBounded is how many inputs get an interval, whose cost grows as their cube.
	mostBounded = 100
	// slowerBy is how many times as long a second regressor's memory is, which stands for a tail that the model may have missed.
	slowerBy = 4
	// shapeShare is the error of a gain that comes of the model having only some lags to make a response from.
	// It was chosen on the plants of bench/answers.py, with another seed.
	shapeShare = 0.04
)

// bound gives the gains their intervals, by asking how much gain the model's held-out misses still show.
//
// The misses are regressed on two lags of each input, and the sum c of those coefficients corrects its
// gain g. The interval spans g and g + c ± t·s, where s² has five parts: the jackknife over stretches of
// the log, which allows for noise that persists; what the labels cannot determine of a prior, by which
// one spread of an input moves the target by about its own; half of c, since the folds' fits are not
// the final one; a share of g; and the sampling of operating points.
func (s *study) bound(effects []effect) {
	tested := s.tested()
	if len(tested) < 2*blocks {
		if s.level != 0 {
			s.notes.Add(note.FewLabels, "{target} has too few labels to give its gains intervals.", s.target.Name)
		}
		return
	}
	var columns rows
	own := make([][]int, min(len(effects), mostBounded)) // each effect's columns
	for k := range own {
		sensor := &s.sensors[effects[k].input]
		for _, signal := range s.probes(&effects[k]) {
			values := linalg.Pick(signal.values, tested)
			mean := stat.Mean(values, nil)
			for i, v := range values {
				values[i] = (v - mean) * (sensor.channel.Scale / sensor.spread)
			}
			own[k] = append(own[k], columns.Count)
			columns.Append(values)
		}
	}
	columns.Append(linalg.Filled(len(tested), 1.0))
	fit, ok := jackknife(columns, linalg.Pick(s.missed, tested), linalg.Pick(s.weights, tested))
	reach := distuv.StudentsT{Sigma: 1, Nu: blocks - 1}.Quantile((1 + s.level) / 2)
	for k := 0; ok && k < len(own); k++ {
		if e := &effects[k]; own[k] != nil {
			unit := s.target.Scale / e.Spread
			correction, spread := fit.sum(own[k])
			if e.MovesWith != nil { // only what they leave of it tells it from them, whatever lags the model has of each
				spread = max(spread, 1/math.Sqrt(1+s.worth*float64(len(tested))*e.alone/fit.noise))
			}
			centre, margin := *e.Gain+unit*correction, reach*floats.Norm([]float64{unit * spread, unit * correction / 2, shapeShare * *e.Gain, e.sampled}, 2)
			if low, high := min(*e.Gain, centre-margin), max(*e.Gain, centre+margin); finite(high-low) != nil {
				e.GainLow, e.GainHigh = &low, &high
			}
		}
	}
}

// probes returns the known lag of an input that is most like its response, and one that is slower.
func (s *study) probes(e *effect) (probes []signal) {
	own := slices.DeleteFunc(slices.Clone(s.signals), func(signal signal) bool { return s.inputOf(signal) != e.input })
	if e.Gain == nil || len(own) == 0 {
		return nil
	}
	nearest := func(mean float64) signal {
		apart := func(signal signal) float64 {
			return math.Abs(math.Log1p(float64(signal.Delay)+signal.HalfLife/math.Ln2) - math.Log1p(mean))
		}
		return slices.MinFunc(own, func(a, b signal) int { return cmp.Compare(apart(a), apart(b)) })
	}
	mean := *e.DeadTime + *e.TimeConstant
	like, slower := nearest(mean), nearest(slowerBy*(1+mean))
	if like.Filter == slower.Filter {
		return []signal{like}
	}
	return []signal{like, slower}
}

// A regression has its coefficients from all rows, and from all but each block.
type regression struct {
	noise   float64 // the variance of the values
	whole   *mat.VecDense
	without [blocks]*mat.VecDense
	// unknown takes coefficients to the part of them that the fit cannot see.
	unknown mat.Dense
}

// jackknife regresses y on some columns, under a prior by which each coefficient has the variance 1.
func jackknife(columns rows, y, weights []float64) (r regression, ok bool) {
	const leastNoise = 1e-12
	n, p := len(y), columns.Count
	r.noise = max(leastNoise, stat.PopVariance(y, weights))
	var grams [blocks]*mat.SymDense
	var sides [blocks]*mat.VecDense
	gram, side := mat.NewSymDense(p, nil), mat.NewVecDense(p, nil)
	for b := range blocks {
		lo, hi := b*n/blocks, (b+1)*n/blocks
		grams[b], sides[b] = normalEquations(columns.Columns(lo, hi), y[lo:hi], weights[lo:hi])
		gram.AddSym(gram, grams[b])
		side.AddVec(side, sides[b])
	}
	prior := mat.NewDiagDense(p, linalg.Filled(p, r.noise))
	gram.AddSym(gram, prior)
	var factor mat.Cholesky
	solve := func(gram *mat.SymDense, side *mat.VecDense) *mat.VecDense {
		solved := mat.NewVecDense(p, nil)
		if ok = ok && factor.Factorize(gram); ok {
			_ = factor.SolveVecTo(solved, side) // a poor condition shows in the interval
		}
		return solved
	}
	ok = true
	for b := range blocks {
		grams[b].ScaleSym(-1, grams[b])
		grams[b].AddSym(grams[b], gram)
		sides[b].SubVec(side, sides[b])
		r.without[b] = solve(grams[b], sides[b])
	}
	if r.whole = solve(gram, side); ok {
		_ = factor.SolveTo(&r.unknown, prior)
	}
	return r, ok
}

// normalEquations returns ZWZᵀ and ZWy, for a Z with a row for each regressor.
func normalEquations(z rows, y, weights []float64) (*mat.SymDense, *mat.VecDense) {
	gram, side, weighted := mat.NewSymDense(z.Count, nil), mat.NewVecDense(z.Count, nil), make([]float64, len(y))
	for j := range z.Count {
		linalg.Multiply(weighted, z.Row(j), weights)
		side.SetVec(j, linalg.Dot(weighted, y))
		for k := range j + 1 {
			gram.SetSym(k, j, linalg.Dot(weighted, z.Row(k)))
		}
	}
	return gram, side
}

// sum returns that of some coefficients, and its standard error.
func (r *regression) sum(which []int) (sum, spread float64) {
	picked := mat.NewVecDense(r.whole.Len(), nil)
	for _, j := range which {
		picked.SetVec(j, 1)
	}
	var sums [blocks]float64
	for b, coefficients := range r.without {
		sums[b] = mat.Dot(picked, coefficients)
	}
	var unseen mat.VecDense
	unseen.MulVec(&r.unknown, picked)
	return mat.Dot(picked, r.whole), math.Sqrt((blocks-1)*stat.PopVariance(sums[:], nil) + mat.Dot(&unseen, &unseen))
}
