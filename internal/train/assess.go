package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/internal/validate"
)

// An assessment finds how wrong a fit's predictions may be.
type assessment struct {
	fit
	team      parallel.Team
	features  *features.Plan
	candidate Candidate
	plain     []float64 // the held-out predictions of the view without memory, if there is one
	trends    []float64 // of each target

	labelled        []int
	weights, series []float64 // of the labels
	novelties       []float64 // of the held-out rows
	strata          *validate.Strata
}

// assess returns the ensemble with its intervals, and states each target's errors and inputs.
func (a assessment) assess(stated []summary.Target) (_ model.Ensemble, err error) {
	names := a.features.Names()
	if a.Novelty, err = a.MeasureNovelty(names); err != nil {
		return a.Ensemble, err
	}
	influence, err := measureInfluence(a.team, &a.Ensemble, a.features)
	if err != nil {
		return a.Ensemble, err
	}
	for k := range stated {
		stated[k].Inputs = ranked(a.features, a.candidate.Lags, influence.byInput(a.features, k))
	}
	if len(a.plan.Folds) == 0 {
		return a.Ensemble, nil
	}
	if err := a.prepare(a.Leader().Slopes(names)); err != nil {
		return a.Ensemble, err
	}
	a.Targets = slices.Clone(a.Targets)
	trials := make([]validate.Trial, len(stated))
	for k := range a.Targets {
		a.Targets[k].Sensitivity = model.Sensitivity(a.features, variancesOf(influence.moves.Row(k)), influence.shares.Row(k))
		trials[k] = a.calibrate(k)
	}
	onBlanks, err := a.predictBlanks()
	if err != nil {
		return a.Ensemble, err
	}
	for k := range stated {
		a.state(&stated[k], &a.Targets[k], trials[k], onBlanks[k].Variance)
		forSingleRows(&a.Targets[k], &stated[k])
	}
	return a.Ensemble, nil
}

// variancesOf returns what each input explains. Shuffling one moves predictions by twice that, in mean square.
func variancesOf(moves []float64) (variances []float64) {
	const mostMove = 4 // what turning the whole prediction over would give
	for _, move := range moves {
		if !(move < mostMove) {
			move = mostMove
		}
		variances = append(variances, move/2)
	}
	return variances
}

// prepare finds what all the targets share. Noise may depend on the columns that the leader reads, the steepest first.
func (a *assessment) prepare(slopes []float64) (err error) {
	set := a.Store.Set()
	a.labelled = set.Labelled()
	a.weights = linalg.Pick(set.Weights, a.labelled)
	a.series = linalg.Pick(set.X.Column(drift.GroupColumn), a.labelled)
	read := slices.DeleteFunc(linalg.Count(len(slopes)), func(j int) bool { return j < features.Column(0) || slopes[j] == 0 })
	slices.SortStableFunc(read, func(i, j int) int { return cmp.Compare(slopes[j], slopes[i]) })
	read = read[:min(len(read), validate.MostStrata)]
	slices.Sort(read)
	a.strata = a.plan.NewStrata(a.row, read)
	a.novelties, err = a.HeldOutNovelty(a.team, a.features.Names(), a.plan.Folds)
	return err
}

func (a *assessment) row(label int) []float64 { return a.Store.Set().X.Row(a.labelled[label]) }

func (a *assessment) unknown(label int) []float64 {
	if len(a.candidate.Unknown) != a.Store.Set().Len() {
		return nil
	}
	return a.candidate.Unknown[a.labelled[label]]
}

// calibrate gives target k its intervals, and returns what they rest on.
func (a *assessment) calibrate(k int) validate.Trial {
	plan, target := a.plan, &a.Targets[k]
	y := linalg.Pick(a.Store.Set().Y.Row(k), a.labelled)
	baseline := plan.Baseline(y, a.weights)
	predicted, dissent := a.blend(k, baseline)
	target.Baseline = plan.Loss(plan.Later, baseline, y)
	trial := validate.Trial{
		Labels: y, HeldOut: plan.Situations(predicted, a.row), Strata: a.strata, Trend: a.trends[k], Baseline: target.Baseline,
		OwnBaseline: plan.Loss(plan.Later, plan.OwnMeans(baseline, y, a.weights, a.series), y),
		Optimism:    a.optimism(a.candidate.Freedom), Drifts: a.Estimator.Process,
	}
	for i, label := range plan.Rows {
		trial.HeldOut[i].Doubt = a.Doubt(target, model.Signs{Novelty: a.novelties[i], Dissent: dissent[i], Unknown: a.unknown(label)})
	}
	target.Calibration = plan.Calibrate(trial)
	target.HeldOut = nil
	for _, i := range linalg.Spread(len(predicted), model.MostHeldOut) {
		target.HeldOut = append(target.HeldOut, model.HeldOut{
			Place: features.PlaceOf(a.row(plan.Rows[i])),
			Label: target.Original(y[plan.Rows[i]]), Prediction: target.Value(predicted[i]),
			Forward: i < plan.Later.To && !plan.Independent,
		})
	}
	return trial
}

// predictBlanks returns each target's variances on a sample of the blanks.
func (a *assessment) predictBlanks() ([]model.Result, error) {
	const most, chunk, anyLevel = 512, 64, 0.5
	results := make([]model.Result, len(a.Targets))
	if a.plan.Gaps.Len() == 0 {
		return results, nil
	}
	predictor, err := model.NewPredictor(&a.Ensemble, a.features.Names())
	if err != nil {
		return nil, err
	}
	c := a.candidate
	// A plain stride could fall in step with a cycle, or with a sensor that is logged now and then.
	sample := rand.New(rand.NewPCG(1, 1)).Perm(c.Blanks.Count)[:min(most, c.Blanks.Count)]
	blanks := model.Rows{X: c.Blanks.Pick(sample)}
	if len(c.BlanksUnknown) == c.Blanks.Count {
		blanks.Unknown = linalg.Pick(c.BlanksUnknown, sample)
	}
	for k := range results {
		results[k] = model.NewResult(len(sample), true)
		results[k].Variance = make([]float64, len(sample))
	}
	scratch := make([]model.Scratch, a.team.Size())
	return results, a.team.Chunks(len(sample), chunk, func(worker, lo, hi int) {
		var parts []model.Result
		for _, r := range results {
			parts = append(parts, r.Slice(lo, hi))
		}
		predictor.Predict(parts, blanks.Slice(lo, hi), anyLevel, &scratch[worker])
	})
}

// state gives the errors of a target, whose calibration gives the blanks some variances.
func (a *assessment) state(stated *summary.Target, target *model.Target, trial validate.Trial, variances []float64) {
	plan, y := a.plan, trial.Labels
	root := func(loss float64) *float64 { return new(min(target.Scale*math.Sqrt(loss), math.MaxFloat64)) }
	later, gaps := target.Calibration.Typical, 0.0
	stated.Error.Later = root(later)
	stated.Error.Baseline = root(trial.OwnBaseline)
	if variances != nil {
		gaps = plan.OnBlanks(target.Calibration, trial, variances)
		stated.Error.Gaps = root(gaps)
	}
	if a.plain == nil || !slices.ContainsFunc(a.Members, func(m model.Member) bool { return m.Reach > 0 }) {
		return
	}
	// Without memory, an error gains what the plain view's held-out one does.
	blend := make([]float64, len(trial.HeldOut))
	for i, s := range trial.HeldOut {
		blend[i] = s.Prediction
	}
	without := func(part validate.Part, loss float64) *float64 {
		plain, whole := plan.Loss(part, a.plain, y), plan.Loss(part, blend, y)
		if plain < whole {
			return root(loss * plain / whole)
		}
		return root(loss + trial.Optimism*(plain-whole))
	}
	stated.WithoutMemory = &summary.Errors{Later: without(plan.Later, later), Baseline: stated.Error.Baseline}
	if variances != nil {
		stated.WithoutMemory.Gaps = without(plan.Gaps, gaps)
	}
}
