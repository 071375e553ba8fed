package model

import (
	"context"
	"slices"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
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
	labelled := e.Store.Set().Labelled()
	return linalg.Pick(labelled, linalg.Spread(len(labelled), min(mostAnchors, (len(labelled)+1)/2)))
}

func (e *Ensemble) anchorPoints(names []string) *cpu.Points[float64] {
	x := e.Store.Set().X.Pick(e.anchors())
	return cpu.Compile[float64](e.Leader().Kernel, names, x.Row(0)).Pack(nil, x)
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
	count, labelled := float64(points.Count), set.Labelled()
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
