package live

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/table"
)

// OutputColumns lists the columns that are written for each row, beside its time and group.
func (s *Stream) OutputColumns() []table.Column { return s.layout.Columns() }

// annotation says what is written for the rows of the schema that the stream is reading.
func (s *Stream) annotation(schema *table.Schema) table.Annotation {
	a := table.Annotation{Keep: schema.TimeColumns(), Add: s.OutputColumns()}
	if s.rows.GroupColumn >= 0 {
		a.Keep = append(a.Keep, s.rows.GroupColumn)
	}
	return a
}

// cells returns the output columns, from each target's estimates.
func (s *Stream) cells(estimates [][]estimate.Estimate) (cells []table.Cells) {
	for t, own := range estimates {
		cells = append(cells, s.layout.Cells(t, own)...)
	}
	return cells
}

// blankEstimates returns, for each target, so many estimates without a value.
func (s *Stream) blankEstimates(rows int) [][]estimate.Estimate {
	blank := estimate.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN(), OffSpec: math.NaN()}
	all := make([][]estimate.Estimate, len(s.estimates))
	for t := range all {
		all[t] = slices.Repeat([]estimate.Estimate{blank}, rows)
	}
	return all
}
