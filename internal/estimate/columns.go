package estimate

import (
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

// Columns lists those that [Run.Write] adds.
func (r *Run) Columns() (columns []table.Column) {
	for t, name := range r.Model.Targets() {
		columns = append(columns, table.Column{Name: name + "_pred", Type: table.Number})
		columns = append(columns, r.intervalColumns(t)...)
	}
	return columns
}

// Cells returns a target's part of the [Run.Columns], for estimates that were made one at a time.
func (r *Run) Cells(target int, estimates []Estimate) []table.Cells {
	result := model.NewResult(len(estimates), r.options.Level != 0)
	var chances []float64
	for i, e := range estimates {
		result.Value[i] = e.Value
		if result.Status != nil {
			result.Low[i], result.High[i], result.Status[i] = e.Low, e.High, e.Status
		}
		if r.Limits[target] != nil {
			chances = append(chances, e.OffSpec)
		}
	}
	return append([]table.Cells{{Numbers: result.Value}}, intervalCells(result, chances)...)
}
