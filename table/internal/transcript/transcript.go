// Package transcript is what passes from a source to the writer: rows with their cells as they were
// written, and what it takes to write more in the same way.
package transcript

import (
	"context"
	"io/fs"

	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/settings"
)

// A Transcript is a source as the writer needs it.
type Transcript struct {
	Scan    func(context.Context, func(*frame.Batch) error) error
	Columns []Column      // parallel to the schema's
	Asides  []frame.Aside // that Scan has met, and that are yet to be written

	// Of the first file.
	Dialect    Dialect
	Heading    recognise.Heading
	IsColumnar bool

	// Of all the input.
	Inputs      []fs.FileInfo          // of which any may be nil
	Originals   []tableformat.Original // nil unless the rows are just those of these files
	IsText      bool
	Delimiter   byte // that all of it has, and so no cell outside quotes; or 0
	DateOrder   timeparse.Order
	Shuffled    bool // time order is not the input's
	NewestFirst bool
	IsLive      bool

	Memory  int64
	Threads int
}

// A Column says how to write a column's cells.
type Column struct {
	Type    frame.Type
	Stored  tableformat.Kind // by a format that has types
	Heading *string          // the name as the input wrote it
	Comma   bool             // makes a fraction of 1,234
	Place   int              // among the first file's cells, from 1; 0 if it lacks the column
	Changed bool             // some cells are no longer the input's
}

// NewColumn returns the column of a type that no file has written.
func NewColumn(t frame.Type) Column {
	c := Column{Type: t, Stored: tableformat.String}
	switch t {
	case frame.Number, frame.Empty:
		c.Stored = tableformat.Float
	case frame.Flag:
		c.Stored = tableformat.Bool
	case frame.Time:
		c.Stored = tableformat.Time
	}
	return c
}

// New returns the transcript, as yet without a scan, of rows that come from no file.
func New(schema *frame.Schema) *Transcript {
	t := &Transcript{Dialect: CSV, Memory: settings.DefaultShare}
	for _, column := range schema.Columns {
		t.Columns = append(t.Columns, NewColumn(column.Type))
	}
	return t
}

// A Request says what is to be copied from a source.
type Request struct {
	Columns []bool // parallel to the schema's, or nil for none
	ToText  bool
}

// A Transcriber is a source that knows more of its rows than their values.
type Transcriber interface {
	Transcribe(Request) *Transcript
}

// Of returns the transcript of any source.
func Of(source frame.Source, asked Request) *Transcript {
	if known, ok := source.(Transcriber); ok {
		return known.Transcribe(asked)
	}
	t := New(source.Schema())
	t.Shuffled = source.Schema().HasTime()
	t.Scan = func(ctx context.Context, yield func(*frame.Batch) error) error {
		var rows int64
		return source.Scan(ctx, func(b *frame.Batch) error {
			if frame.OriginOf(b).Rows == nil {
				b = frame.Renumbered(b, rows)
			}
			rows += int64(b.Len)
			return yield(b)
		})
	}
	return t
}
