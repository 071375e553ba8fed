package table

import (
	"context"

	"github.com/mercer/mercer/table/internal/write"
)

// An Annotation says what [Annotate] writes.
//
//	KeepAll bool     copies every column, and in text the dialect, titles and units too
//	Keep    []int    otherwise the columns to copy, by their indices in the schema
//	Drop    []int    the columns that KeepAll leaves out
//	Fill    []int    copied columns of numbers in which Compute may replace cells
//	Add     []Column new columns of type Number, Flag or Category
//	Compute func(*Batch) ([]Cells, error)
//	OmitBlank bool   leaves out the rows whose first added column has no number
//
// Compute is called with each batch, in time order. It returns the cells for each column of Fill
// and then of Add, and must not change them afterwards. It may be nil if there are none.
type Annotation = write.Annotation

// Cells are a computed column's Numbers, Flags or Strings for the rows of one batch, as its type
// says. NaN is written as a blank, or in a column of Fill leaves the cell as it was.
type Cells = write.Cells

// A Destination is where a table goes. Its Path names a file, which is written whole or not at all
// and never over an input, in the format that its extension asks for. If Path is empty or "-", its
// Writer takes delimited text, or os.Stdout if that is nil. With a [Result] it stays in memory.
// With Append, rows are added to a text file as they come.
type Destination = write.Destination

// Annotate writes one row for each row of the source, in the order of the input: copied cells as
// they were written, then computed ones. The rows of a [Stream] are written as they arrive.
// A row that was left out for want of a readable time is copied too, with no computed cells.
func Annotate(ctx context.Context, source Source, to Destination, a Annotation) error {
	return write.Annotate(ctx, inner(source), to, a)
}
