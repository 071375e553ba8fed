package ensemble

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
	Noise float64 `json:"noise"` // on an anchor, which stands for many labels
	Unit  float64 `json:"unit"`  // the kernel's variance that equals the standardised target's
	// Usual and Most are the upper quartile and the maximum on other labelled rows.
	Usual float64 `json:"usual"`
	Most  float64 `json:"most"`
}

const mostAnchors = 96

type noveltyGauge struct {
	anchors *cpu.Points[float64]
	whiten  *linalg.Matrix[float64] // the inverse of the anchors' Cholesky factor
}

func (e *Ensemble) anchors() []int {
	labelled := e.Labelled()
	return linalg.Pick(labelled, linalg.Spread(len(labelled), min(mostAnchors, (len(labelled)+1)/2)))
}

func (e *Ensemble) gauge(names []string) (noveltyGauge, error) {
	x, team := e.X.Pick(e.anchors()), parallel.NewTeam(context.Background(), 1)
	g := noveltyGauge{cpu.Compile[float64](e.Members[e.Leader()].Kernel, names, x.Row(0)).Pack(nil, x), linalg.New[float64](linalg.Full, x.Count, x.Count)}
	factor := new(linalg.Matrix[float64])
	if err := g.anchors.Factor(team, factor, linalg.Filled(x.Count, e.Novelty.Noise)); err != nil {
		return g, err
	}
	columns := linalg.NewRows[float64](x.Count, linalg.Padded[float64](x.Count))
	for j := range x.Count {
		columns.Row(j)[j] = 1
	}
	linalg.SolveLower(factor, columns)
	for j := range x.Count {
		g.whiten.SetColumn(j, columns.Row(j))
	}
	return g, nil
}

// MeasureNovelty sets the ensemble's Novelty, once its members have their weights.
func (e *Ensemble) MeasureNovelty(names []string) error {
	leader, anchors, labelled := e.Members[e.Leader()], e.anchors(), e.Labelled()
	points := cpu.Compile[float64](leader.Kernel, names, e.X.Row(0)).Pack(nil, e.X.Pick(anchors))
	var mean, peak float64
	for i := range anchors {
		mean, peak = mean+points.Diagonal(i)/float64(len(anchors)), max(peak, points.Diagonal(i))
	}
	e.Novelty = &Novelty{Noise: e.Lambda * float64(len(anchors)), Unit: max(mean, 1e-300)}
	if e.Method == Auto {
		e.Novelty.Noise, e.Novelty.Unit = (leader.Noise+leader.Drift.Variance())*float64(len(anchors))/float64(len(labelled)), 1
	}
	e.Novelty.Noise = max(e.Novelty.Noise, 1e-8*peak, 1e-300)
	g, err := e.gauge(names)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(labelled, func(i int) bool { return slices.Contains(anchors, i) })
	if x := e.X.Pick(linalg.Pick(others, linalg.Spread(len(others), 500))); x.Count > 0 {
		values := make([]float64, x.Count)
		g.anchors.Unexplained(values, g.whiten, x, new(cpu.Scratch[float64]))
		slices.Sort(values)
		e.Novelty.Usual, e.Novelty.Most = values[len(values)*3/4], values[len(values)-1]
	}
	return nil
}
