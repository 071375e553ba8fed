// Package write copies a source to a file of any format, with computed columns beside its own.
package write

import (
	"context"
	"slices"

	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/transcript"
)

// An Annotation says what is written.
type Annotation struct {
	// KeepAll copies every column, and in text the dialect, titles and units too. Otherwise Keep
	// lists the columns to copy, by their indices in the schema.
	KeepAll bool
	Keep    []int
	// Drop lists the columns that KeepAll leaves out.
	Drop []int
	// Fill lists copied columns of numbers in which Compute may replace cells.
	Fill []int
	// Add lists the new columns, of type Number, Flag or Category. A name that is taken gets a
	// number at its end.
	Add []frame.Column
	// Compute is called with each batch, in time order. It returns the cells for each column of
	// Fill and then of Add, and must not change them afterwards. It may be nil if there are none.
	Compute func(*frame.Batch) ([]Cells, error)
	// OmitBlank leaves out the rows whose first added column has no number, and those without a readable time.
	OmitBlank bool
}

// Annotate writes one row for each row of the source, in the order of the input.
func Annotate(ctx context.Context, source frame.Source, to Destination, a Annotation) error {
	schema := source.Schema()
	if a.KeepAll {
		a.Keep = frame.Count(make([]int, len(schema.Columns)), 0)
		a.Keep = slices.DeleteFunc(a.Keep, func(j int) bool { return slices.Contains(a.Drop, j) })
	}
	if err := a.check(schema); err != nil {
		return err
	}
	if to.Result != nil {
		return a.collect(ctx, source, to.Result)
	}
	keep := make([]bool, len(schema.Columns))
	for _, j := range a.Keep {
		keep[j] = true
	}
	toText := tableformat.Named(to.Path).Format == tableformat.Text
	t := transcript.Of(source, transcript.Request{Columns: keep, ToText: toText})
	return to.write(ctx, newLayout(schema, t, &a), func(yield func(*frame.Batch) error) error { return a.rows(ctx, t, yield) })
}

func (a *Annotation) check(schema *frame.Schema) error {
	for _, j := range a.Keep {
		if j < 0 || j >= len(schema.Columns) {
			return note.Fail(note.Mismatch, "there is no column {index} to copy", j)
		}
	}
	for _, j := range a.Fill {
		if !slices.Contains(a.Keep, j) || !schema.Columns[j].Type.HoldsNumbers() {
			return note.Fail(note.Mismatch, "column {index} cannot be filled, as it is not a copied column of numbers", j)
		}
	}
	return nil
}
