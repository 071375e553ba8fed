package views

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/kernel"
)

const (
	// From measuredFrom, Akaike's 2p/n is too rough, and the flattery is measured in nestedFolds.
	measuredFrom, nestedFolds = 0.3, 4
	// Independent rows are validated in about fineFolds. Flattery grows with the labels that a fold keeps.
	fineFolds = 10
	// leastNested is the fewest labels that leave each fold a few.
	leastNested = 3 * nestedFolds
)

// Freedom returns, for each view, the number p of parameters for which tuning on the n labels lowers
// their held-out squared errors by the factor exp(2p/n).
func (s *Study) Freedom(team parallel.Team, set *labels.Set) (map[string]float64, error) {
	n, best, scale := float64(set.Len()), s.likeliest(), 1.0
	if s.candidates[0].name == Plain && s.present.name == chosenName { // tuning afresh would not choose the inputs afresh
		best = s.candidates[0]
	}
	if counted := 2 * best.Freedom() / n; counted > measuredFrom && set.Len() >= leastNested && set.Len() <= firstSample {
		measured, err := s.flattery(team, best, set)
		if err != nil {
			return nil, err
		}
		// Few labels measure it roughly, so it is taken to be no less than where measuring starts.
		scale = max(measured, measuredFrom) / counted
	}
	freedom := map[string]float64{}
	for _, c := range s.candidates {
		freedom[c.name] = scale*c.Freedom() + c.learned
	}
	return freedom, nil
}

// missSums are the weighted sums of some misses' squares and sizes.
type missSums struct{ square, size float64 }

// logLoss is ln(RMSE · mean absolute miss), up to a constant, which a spike sways less than the squares alone.
func logLoss(folds []missSums) float64 {
	var square, size float64
	for _, f := range folds {
		square += f.square
		size += f.size
	}
	return math.Log(square)/2 + math.Log(size)
}

// flattery returns the logarithm of the factor by which a candidate's held-out squared errors rise when
// it is tuned again without the labels that are held out.
func (s *Study) flattery(team parallel.Team, c *candidate, set *labels.Set) (float64, error) {
	honest, err := s.crossValidate(team, c, set, nestedFolds, true)
	if err != nil {
		return 0, err
	}
	folds := nestedFolds
	if !s.Dependence.Rows() {
		folds = fineFolds
	}
	flattered, err := s.crossValidate(team, c, set, folds, false)
	flattery := logLoss(honest) - logLoss(flattered)
	if math.IsNaN(flattery) || math.IsInf(flattery, 0) { // there was no fit, or a perfect one
		flattery = 0
	}
	return flattery, err
}

// crossValidate returns a candidate's misses in each of some contiguous folds, for which it may be tuned afresh.
func (s *Study) crossValidate(team parallel.Team, c *candidate, set *labels.Set, folds int, afresh bool) ([]missSums, error) {
	sums, errs, all := make([]missSums, folds), make([]error, folds), linalg.Count(set.Len())
	err := team.For(folds, func(_, f int) {
		lo, hi := f*len(all)/folds, (f+1)*len(all)/folds
		kept, out := c.block(set, slices.Concat(all[:lo], all[hi:])), c.block(set, all[lo:hi])
		tuned, tuner := c, tune.Tuner{Device: s.bank.Device}
		defer tuner.Close()
		if afresh {
			tuned = s.candidate(c.view)
			errs[f] = tuner.Maximise(team.Share(folds), &tuned.Process, c.names, []tune.Block{kept}, firstSteps)
		}
		sums[f] = s.misses(team.Share(folds), &tuner, tuned, kept, out)
	})
	return sums, cmp.Or(err, cmp.Or(errs...), team.Err())
}

// misses returns those of a candidate on some labels, given others. They are NaN if it cannot be fitted.
func (s *Study) misses(team parallel.Team, tuner *tune.Tuner, c *candidate, given, wanted tune.Block) (sums missSums) {
	failed := missSums{math.NaN(), math.NaN()}
	evidence, err := tuner.Evidence(team, &c.Process, c.names, given)
	if err != nil {
		return failed
	}
	k := kernel.Sum(append(c.Terms(), kernel.Constant())...)
	points := cpu.Compile[float64](k, c.names, given.X.Row(given.X.Count/2)).Pack(nil, given.X)
	predicted, err := points.Predict(team, linalg.Stack(evidence.Coefficients), wanted.X)
	if err != nil {
		return failed
	}
	for i, y := range wanted.Y {
		miss := y - predicted.Row(0)[i]
		sums.square += wanted.Weights[i] * miss * miss
		sums.size += wanted.Weights[i] * math.Abs(miss)
	}
	return sums
}
