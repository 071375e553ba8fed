package views

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
)

// A target often changes along only a few mixtures of its features. A kernel on those needs far fewer labels
// and centres than one on all of them.
const (
	// The mixtures are learned from leastTurning to mostTurning labels, in so many rounds of a fit on so many centres.
	leastTurning, mostTurning     = 1100, 6000
	turningRounds, turningCentres = 4, 192
	// They mix from leastTurned to mostTurned features, and at most mostTurns of them are kept.
	leastTurned, mostTurned, mostTurns = 3, 256, 10
	// turnedSpread is the total variance of the turned rows, in squared lengthscales of the fit's kernel.
	turnedSpread = 2
	// leastSlope is the share of the mean squared slope that every direction keeps, so that none is lost for good.
	leastSlope = 1e-3
	// coarseNoise is about what so few centres leave of the target's variance.
	coarseNoise = 0.02
)

const turnPrefix = "@turn "

// A turning is the rows x of some features under a linear map: z = x·P.
type turning struct {
	x, z linalg.Rows[float64]
	p    linalg.Rows[float64] // Pᵀ
	// x is the features less their means, times their scales.
	means, scales []float64

	system solve.System // whose rows end in z
}

// findTurns gives the plan the mixtures of a view's features along which the target changes most, and returns
// their names. Only the labels that no forward fold scores choose them, so they do not flatter the error on later rows.
func (s *Study) findTurns(team parallel.Team, set *labels.Set) ([]string, error) {
	all, base := set.ForTuning(), s.likeliestLinear()
	early := all[:int(validate.FirstOrigin*float64(len(all)))]
	if len(early) < leastTurning || base == nil {
		return nil, nil
	}
	columns := slices.DeleteFunc(linalg.Count(len(s.names)), func(j int) bool { return !slices.Contains(base.inputs, s.names[j]) })
	if len(columns) < leastTurned || len(columns) > mostTurned {
		return nil, nil
	}
	t := s.newTurning(base, set.Pick(linalg.Pick(early, linalg.Spread(len(early), mostTurning))), columns)
	options := solve.Options{Team: team.Watched(nil), Device: s.bank.Device, Solver: solve.Nystrom, Centres: turningCentres, Memory: math.Inf(1)}
	for range turningRounds {
		if err := t.turn(options); errors.Is(err, errFlat) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	return s.bank.addTurns(team, t, columns)
}

// likeliestLinear returns the likeliest view whose features are all linear in the signals, or nil.
func (s *Study) likeliestLinear() (best *candidate) {
	isBent := func(name string) bool { return s.bank.byName[name].Kind != features.Signal }
	for _, c := range s.candidates {
		if len(c.inputs) > 0 && c.warp == nil && !slices.ContainsFunc(c.inputs, isBent) && (best == nil || c.Loss < best.Loss) {
			best = c
		}
	}
	return best
}

// newTurning starts from a view's own lengthscales. The calendar keeps its own, and is not turned.
func (s *Study) newTurning(base *candidate, set *labels.Set, columns []int) *turning {
	shape, member := base.Terms()[0].Parts[0], s.bank.member(base)
	lengthscale := func(name string) float64 { return shape.Lengthscales[slices.Index(shape.Columns, name)] }
	t := &turning{p: linalg.NewRows[float64](len(columns), len(columns))}
	var byColumn linalg.Rows[float64]
	for k, j := range columns {
		values := s.bank.signalsOf(set.X, []int{j - features.Column(0)}).Row(0)
		t.means = append(t.means, stat.Mean(values, nil))
		t.scales = append(t.scales, s.bank.Plan.Features[j-features.Column(0)].Scale/lengthscale(s.names[j]))
		floats.AddConst(-t.means[k], values)
		floats.Scale(t.scales[k], values)
		byColumn.Append(values)
		t.p.Row(k)[k] = 1
	}
	t.x = byColumn.Transposed()

	k := kernel.Gaussian().On(turnPrefix)
	k.Lengthscales = []float64{1}
	kept := linalg.Count(features.Column(0))
	for j, name := range s.names {
		if slices.Contains(shape.Columns, name) && !slices.Contains(base.inputs, name) {
			kept = append(kept, j)
		}
	}
	for _, name := range shape.Columns[len(base.inputs):] {
		k.Columns = append(k.Columns, name)
		k.Lengthscales = append(k.Lengthscales, lengthscale(name))
	}
	names := slices.Concat(linalg.Pick(s.names, kept), linalg.Filled(len(columns), turnPrefix))
	t.system = solve.System{
		Kernel: k, Drift: member.Drift, Noise: member.Noise + coarseNoise, Names: names,
		X: set.X.PickColumns(slices.Concat(kept, columns)), Y: set.Y.Slice(0, 1), Weights: set.Weights,
	}
	t.z = t.system.X.Columns(len(kept), len(names))
	return t
}

var errFlat = errors.New("the fit has no slope")

// apply sets z for the present map, which it first scales to the turnedSpread.
func (t *turning) apply(team parallel.Team) error {
	z, err := linalg.Products(team, linalg.Pack(t.x), linalg.Pack(t.p))
	if err != nil {
		return err
	}
	scale := math.Sqrt(turnedSpread * float64(z.Count) / linalg.Dot(z.Data, z.Data))
	if !(scale > 0) || math.IsInf(scale, 0) {
		return errFlat
	}
	linalg.Scale(t.p.Data, scale)
	linalg.Scale(z.Data, scale)
	for i := range z.Count {
		copy(t.z.Row(i), z.Row(i))
	}
	return nil
}

// turn fits the labels on z, and then measures distance by that fit f: PPᵀ becomes the mean of ∇f·∇fᵀ. This
// is a round of a recursive feature machine (Radhakrishnan, Beaglehole, Pandit and Belkin 2024).
func (t *turning) turn(o solve.Options) error {
	if err := t.apply(o.Team); err != nil {
		return err
	}
	slopes, err := t.slopes(o)
	if err != nil {
		return err
	}
	packed := linalg.Pack(slopes)
	outer, err := linalg.Products(o.Team, packed, packed)
	if err != nil {
		return err
	}
	var half, metric mat.Dense
	p := mat.NewDense(t.p.Count, t.p.Length, t.p.Data)
	half.Mul(mat.NewDense(outer.Count, outer.Length, outer.Data), p)
	metric.Mul(p.T(), &half)
	floor := leastSlope * metric.Trace() / float64(t.p.Count)
	for k := range t.p.Count {
		metric.Set(k, k, metric.At(k, k)+floor)
	}
	var root mat.Cholesky
	if !root.Factorize(mat.NewSymDense(t.p.Count, metric.RawMatrix().Data)) {
		return errFlat
	}
	p.Copy(root.RawU())
	return nil
}

// slopes fits the labels, and returns ∂f/∂zₖ in row k. For a Gaussian kernel with the centres aⱼ,
//
//	∇f(z) = Σⱼ cⱼ·k(z, aⱼ)·(aⱼ − z).
func (t *turning) slopes(o solve.Options) (slopes linalg.Rows[float64], err error) {
	system := t.system
	solution, err := solve.Solve(system, o)
	if err != nil {
		return slopes, err
	}
	centres, c := solution.Centres, solution.Coefficients.Row(0)
	weights := centres.Columns(centres.Length-t.z.Length, centres.Length).Transposed()
	for k := range weights.Count {
		linalg.Multiply(weights.Row(k), weights.Row(k), c)
	}
	weights.Append(c)
	points := cpu.Compile[float64](system.Kernel, system.Names, centres.Row(0)).Pack(nil, centres)
	sums, err := points.Predict(o.Team, weights, system.X)
	if err != nil {
		return slopes, err
	}
	slopes, fitted := t.z.Transposed(), sums.Row(t.z.Length)
	for k := range slopes.Count {
		linalg.Multiply(slopes.Row(k), slopes.Row(k), fitted)
		floats.SubTo(slopes.Row(k), sums.Row(k), slopes.Row(k))
	}
	return slopes, nil
}

// addTurns gives the plan the principal directions of z, each scaled to the spread 1, and returns their names.
func (b *Bank) addTurns(team parallel.Team, t *turning, columns []int) (names []string, err error) {
	if err := t.apply(team); err != nil {
		return nil, team.Err()
	}
	directions, sizes, err := principal(team, t.z.Transposed(), min(mostTurns, len(columns)))
	if err != nil {
		return nil, err
	}
	byFeature := t.p.Transposed()
	for k, size := range sizes {
		if !(size > leastDirection*sizes[0]) {
			break
		}
		mix := features.Feature{Kind: features.Mix, Scale: math.Sqrt(float64(t.z.Count)) / size, Squash: directionSquash}
		mix.Weights = make([]float64, len(b.Plan.Channels)+len(b.Plan.Filters))
		for i, j := range columns {
			f, weight := b.Plan.Features[j-features.Column(0)], t.scales[i]*linalg.Dot(directions.Row(k), byFeature.Row(i))
			mix.Centre += weight * t.means[i]
			mix.Weights[f.A] += weight
			if f.B >= 0 {
				mix.Weights[f.B] -= weight
			}
		}
		names = append(names, b.add(fmt.Sprint(turnPrefix, len(b.Plan.Features)), mix))
	}
	return names, nil
}
