package write

import (
	"slices"

	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/transcript"
)

// A layout describes the table to be written.
type layout struct {
	from    *transcript.Transcript
	columns []transcript.Column
	names   []string
	dialect transcript.Dialect

	titles, units []recognise.Record // that stay around the header

	originals []tableformat.Original // that may be amended
	dropped   []int                  // the places in those
}

func newLayout(schema *frame.Schema, t *transcript.Transcript, a *Annotation) *layout {
	l := &layout{from: t, dialect: transcript.CSV}
	if a.KeepAll {
		l.dialect = t.Dialect
		l.titles, l.units = t.Heading.Titles, withoutCells(t.Heading.Units, a.Drop)
		l.originals = t.Originals
		for _, j := range a.Drop {
			if place := t.Columns[j].Place; place > 0 {
				l.dropped = append(l.dropped, place)
			}
		}
	}
	for _, j := range a.Keep {
		column := t.Columns[j]
		if slices.Contains(a.Fill, j) {
			column.Stored = tableformat.Float
			column.Changed = true
		}
		if !a.KeepAll {
			column.Heading = nil
		}
		l.columns = append(l.columns, column)
		l.names = append(l.names, schema.Columns[j].Name)
	}
	for _, column := range a.Add {
		l.columns = append(l.columns, transcript.NewColumn(column.Type))
		l.names = append(l.names, column.Name)
	}
	l.names = frame.DistinctNames(l.names)
	return l
}

// withoutCells returns the rows of units without those of some columns.
func withoutCells(units []recognise.Record, dropped []int) []recognise.Record {
	units = slices.Clone(units)
	for i, r := range units {
		if r.IsComment {
			continue
		}
		units[i].Cells = nil
		for j, cell := range r.Cells {
			if !slices.Contains(dropped, j) {
				units[i].Cells = append(units[i].Cells, cell)
			}
		}
	}
	return units
}
