package mercer

import (
	"context"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// TotalOptions say what [Total] adds up, beside how it fits.
type TotalOptions struct {
	Options
	// Per is "hour", "day", "week", "month", "year", "all", a duration such as "8h" or "10d", or a number
	// of rows. Periods follow the log's own clock, and weeks start on Monday.
	Per string
	// Times names a column by which each value is multiplied first, such as a flow, for loads.
	Times string
}

type (
	// Totals are a log's means and sums: its Periods, and the Step in which their sums count time.
	// Write writes them as a table.
	Totals = estimate.Totals
	// A Period is the rows of one Group from Start up to End: how many Rows there are and how many were
	// Labelled, the Steps that they stand for and those that are Absent, and a total for each of the Targets.
	Period = estimate.Period
	// A PeriodTotal is one target's Mean and Sum over a period, each with the Low and High of its interval.
	PeriodTotal = estimate.Total
)

// Total fits as [Fill] does, and adds up each series by period. Labels count as measured, and the
// intervals allow for errors that persist from row to row. The model's summary has the notes.
func Total(ctx context.Context, data table.Source, options TotalOptions) (totals *Totals, _ *Model, _ error) {
	if len(options.Spec) > 0 {
		return nil, nil, note.Fail(note.BadOption, "{@Spec} applies to rows, not to totals")
	}
	what, err := estimate.NewTotalling(options.Per, options.Times, options.Targets, data.Schema())
	if err != nil {
		return nil, nil, err
	}
	m, err := lookBack(ctx, data, options.Options, func(m *Model, r *estimate.Run, data table.Source) (_ *Model, err error) {
		var notes note.List
		totals, notes, err = r.Totals(data, what)
		return (*Model)(m.inner().Noting(notes...)), err
	})
	return totals, m, err
}
