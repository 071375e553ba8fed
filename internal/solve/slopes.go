package solve

import (
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

// unitCentres returns a unit vector for each column that a linear kernel reads. Their coefficients are slopes.
func (s System) unitCentres() rows {
	columns := s.primalColumns()
	centres := linalg.NewRows[float64](len(columns), len(s.Names))
	for i, j := range columns {
		centres.Row(i)[j] = 1
	}
	return centres
}

// A slopeBlock loads a linear kernel at unit centres. That is a copy of some columns, where the kernel's
// own product would take twice as long as the sums do.
type slopeBlock struct {
	device.Block[float64]
	columns   []int
	steepness []float64 // the kernel at each centre and itself
	host      linalg.Matrix[float64]
	features  device.Matrix[float64]
}

// withSlopes returns a block that is quicker for the system, if it is linear on unit centres and has no drift.
func withSlopes(block device.Block[float64], s System, work device.Workspace) device.Block[float64] {
	if s.Kernel.Kind != kernel.KindLinear || len(s.Drift) > 0 {
		return block
	}
	columns := s.primalColumns()
	if s.Centres.Count != len(columns) || !slices.Equal(s.Centres.Data, s.unitCentres().Data) {
		return block
	}
	steepness := device.Diagonal[float64](s.bind(s.Kernel, s.Centres), s.Centres)
	return &slopeBlock{Block: block, columns: columns, steepness: steepness, features: empty[float64](work)}
}

func (b *slopeBlock) LoadKernel(team parallel.Team, steps drift.Steps, _ device.Points[float64], x rows) (device.Matrix[float64], error) {
	b.host.Reshape(linalg.Full, len(b.columns), x.Count)
	err := team.For(b.host.Panels(), func(_, panel int) {
		dst := b.host.PanelRows(panel, 0, x.Count)
		first := panel * dst.Length
		columns := b.columns[first:min(first+dst.Length, len(b.columns))]
		for i := range x.Count {
			from, to := x.Row(i), dst.Row(i)
			for k, j := range columns {
				to[k] = b.steepness[first+k] * from[j] * steps[i].Scale
			}
		}
		b.host.ClearPadding(panel, 0, x.Count)
	})
	b.features.Load(&b.host)
	return b.features, err
}
