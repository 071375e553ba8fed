package model

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
)

// Novelty measures how unlike the labelled rows a row's inputs are: as the variance that the leading
// member's kernel leaves, given a few of those rows, the anchors.
type Novelty struct {
	Noise float64 // on an anchor, which stands for many labels
	Unit  float64 // the kernel's variance that equals the standardised target's
	// Usual and Most are the upper quartile and the maximum on other labelled rows.
	Usual, Most float64
}

const (
	mostAnchors  = 96 // which every prediction pays for
	mostCompared = 500
	// leastAnchorNoise, as a share of the kernel's peak, keeps the anchors' matrix definite.
	leastAnchorNoise = 1e-8
	leastPositive    = 1e-300
)

type gauge struct {
	anchors *cpu.Points[float64]
	whiten  *linalg.Matrix[float64] // the inverse of the anchors' Cholesky factor
}

// anchors lists at most half of the labelled rows, so that others are left to compare with.
func (e *Ensemble) anchors() []int {
	labelled := e.Store.Set().Valued()
	return linalg.Pick(labelled, linalg.Spread(len(labelled), min(mostAnchors, (len(labelled)+1)/2)))
}

func (e *Ensemble) anchorPoints(names []string) *cpu.Points[float64] {
	x := e.Store.Set().X.Pick(e.anchors())
	return cpu.Compile[float64](e.Leader().Lasting().Kernel, names, x.Row(0)).Pack(nil, x)
}

func (e *Ensemble) newGauge(names []string, noise float64) (gauge, error) {
	anchors := e.anchorPoints(names)
	n, factor := anchors.Count, new(linalg.Matrix[float64])
	if err := anchors.Factor(parallel.NewTeam(context.Background(), 1), factor, linalg.Filled(n, noise)); err != nil {
		return gauge{}, err
	}
	columns := linalg.NewRows[float64](n, linalg.Padded[float64](n))
	for j := range n {
		columns.Row(j)[j] = 1
	}
	linalg.SolveLower(factor, columns)
	whiten := linalg.New[float64](linalg.Full, n, n)
	for j := range n {
		whiten.SetColumn(j, columns.Row(j))
	}
	return gauge{anchors, whiten}, nil
}

func (g gauge) measure(dst []float64, x rows, s *cpu.Scratch[float64]) {
	g.anchors.Unexplained(dst, g.whiten, x, s)
}

// MeasureNovelty returns the ensemble's, once its members have their weights.
func (e *Ensemble) MeasureNovelty(names []string) (*Novelty, error) {
	set, leader, points := e.Store.Set(), e.Leader(), e.anchorPoints(names)
	count, labelled := float64(points.Count), set.Valued()
	var mean, peak float64
	for i := range points.Count {
		mean += points.Diagonal(i) / count
		peak = max(peak, points.Diagonal(i))
	}
	n := &Novelty{Noise: e.Lambda * count, Unit: max(mean, leastPositive)}
	if e.Estimator.Process {
		n = &Novelty{Noise: (leader.Noise + leader.Drift.Variance()) * count / float64(len(labelled)), Unit: 1}
	}
	n.Noise = max(n.Noise, leastAnchorNoise*peak, leastPositive)
	g, err := e.newGauge(names, n.Noise)
	if err != nil {
		return nil, err
	}
	anchors := e.anchors()
	others := slices.DeleteFunc(labelled, func(i int) bool { return slices.Contains(anchors, i) })
	if x := set.X.Pick(linalg.Pick(others, linalg.Spread(len(others), mostCompared))); x.Count > 0 {
		values := make([]float64, x.Count)
		g.measure(values, x, new(cpu.Scratch[float64]))
		slices.Sort(values)
		n.Usual = values[len(values)*3/4]
		n.Most = values[len(values)-1]
	}
	return n, nil
}

// HeldOutNovelty returns the novelty of each fold's scored rows, fold after fold, had the anchors that
// the fold leaves out been unknown. The folds count the labelled rows. With P the inverse of the
// anchors' covariance and a = P·k(x), leaving out the anchors B adds a_Bᵀ·(P_BB)⁻¹·a_B.
func (e *Ensemble) HeldOutNovelty(team parallel.Team, names []string, folds []solve.Fold) ([]float64, error) {
	g, err := e.newGauge(names, e.Novelty.Noise)
	if err != nil {
		return nil, err
	}
	set, inverse := e.Store.Set(), g.inverse()
	labelled, anchors := set.Labelled(), e.anchors()
	novelties := make([][]float64, len(folds))
	scratch, coefficients := make([]cpu.Scratch[float64], team.Size()), cpu.NewCoefficients(inverse)
	err = team.For(len(folds), func(worker, f int) {
		x := set.X.Pick(linalg.Pick(labelled, folds[f].Scored))
		novelties[f] = make([]float64, x.Count)
		for lo := 0; lo < x.Count; lo += gaugeRows {
			hi := min(lo+gaugeRows, x.Count)
			g.measure(novelties[f][lo:hi], x.Slice(lo, hi), &scratch[worker])
		}
		out := slices.DeleteFunc(linalg.Count(len(anchors)), func(k int) bool {
			label, _ := slices.BinarySearch(labelled, anchors[k])
			_, isOut := slices.BinarySearch(folds[f].Out, label)
			return !isOut
		})
		var block mat.Cholesky
		if len(out) == 0 || !block.Factorize(mat.NewSymDense(len(out), inverse.Pick(out).PickColumns(out).Data)) {
			return
		}
		a := linalg.NewRows[float64](inverse.Count, x.Count)
		g.anchors.Evaluate(a, coefficients, x, &scratch[worker])
		own := mat.NewDense(len(out), x.Count, a.Pick(out).Data)
		var solved mat.Dense
		_ = block.SolveTo(&solved, own) // a poor condition only blurs a measure that is rough anyway
		for i := range x.Count {
			novelties[f][i] += mat.Dot(own.ColView(i), solved.ColView(i))
		}
	})
	return slices.Concat(novelties...), err
}

// gaugeRows is how many rows are measured at once, so that their kernel values stay in cache.
const gaugeRows = 64

// inverse returns that of the anchors' covariance: WᵀW.
func (g gauge) inverse() rows {
	n := g.anchors.Count
	inverse, row := linalg.NewRows[float64](n, n), make([]float64, n)
	for i := range n {
		g.whiten.Row(row, i, 0)
		for j, w := range row {
			linalg.Axpy(inverse.Row(j), w, row)
		}
	}
	return inverse
}
