package model

import (
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// RowWork estimates the flops of one row's prediction, for choosing a device.
func (p *Predictor) RowWork() (flops float64) {
	for _, m := range p.members {
		flops += float64(m.centres.Count) * m.centres.Kernel().Cost()
	}
	return flops
}

// Portable reports whether any device can run the kernels.
func (p *Predictor) Portable() bool {
	return !slices.ContainsFunc(p.members, func(m member) bool { return m.centres.Kernel().HasOwn() })
}

// Placed is a predictor's kernels in a workspace.
type Placed struct {
	predictor *Predictor
	centres   []device.Points[float64] // for each member
}

// Place puts the kernels on a device, for rows whose columns have the given names.
func (p *Predictor) Place(team parallel.Team, w device.Workspace, names []string) Placed {
	placed := Placed{predictor: p}
	for _, m := range p.members {
		placed.centres = append(placed.centres, p.PointsIn(team, w, m.rest, names))
	}
	return placed
}

// Values returns what [Predictor.Finish] takes.
func (p Placed) Values(team parallel.Team, x rows) (values linalg.Rows[float64], _ error) {
	for k, m := range p.predictor.members {
		predicted, err := p.centres[k].Predict(team, m.rest.Coefficients, x)
		if err != nil {
			return values, err
		}
		for t := range predicted.Count {
			values.Append(predicted.Row(t))
		}
	}
	return values, nil
}
