package table

import (
	"context"
	"io/fs"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
)

// A transcript is a source as [Annotate] needs it: with cells as they were written, and with what
// it takes to write more in the same way.
type transcript struct {
	scan        func(context.Context, func(*Batch) error) error
	columns     []outputColumn // parallel to the schema's
	dialect     dialect
	heading     heading // of the first file
	shuffled    bool    // time order is not the input's
	newestFirst bool
	order       timeparse.Order
	asides      []aside // that scan has met, and that are yet to be written
	isText      bool    // all the input is
	delimiter   byte    // that all the input has, and so no cell outside quotes; or 0
	isLive      bool
	isColumnar  bool // the first file is
	memory      int64
	threads     int
	inputs      []fs.FileInfo
}

// An aside is a row without a readable time. No batch holds it, but it is written out in its place.
type aside struct {
	before  int64 // the row that follows it
	written []string
}

// A request says what is to be copied from a source.
type request struct {
	columns []bool // parallel to the schema's, or nil for none
	toText  bool
}

// A transcriber is a source that can keep cells as they were written.
type transcriber interface {
	transcribe(request) *transcript
}

func transcribe(source Source, asked request) *transcript {
	if known, ok := source.(transcriber); ok {
		return known.transcribe(asked)
	}
	t := newTranscript(source.Schema())
	t.scan = func(ctx context.Context, yield func(*Batch) error) error {
		var rows int64
		return source.Scan(ctx, func(b *Batch) error {
			if b.rows == nil {
				b = b.Slice(0, b.Len)
				b.rows = countFrom(rows, b.Len)
			}
			rows += int64(b.Len)
			return yield(b)
		})
	}
	t.shuffled = source.Schema().HasTime()
	return t
}

func (t *Table) transcribe(request) *transcript {
	whole := newTranscript(t.schema)
	whole.scan, whole.shuffled = t.Scan, t.shuffled
	return whole
}

func newTranscript(schema *Schema) *transcript {
	t := &transcript{dialect: dialect{delimiter: ','}, memory: share(0)}
	for _, column := range schema.Columns {
		t.columns = append(t.columns, newOutputColumn(column))
	}
	return t
}

func (p *plan) transcript() *transcript {
	t, first := newTranscript(&p.schema), p.parts[0]
	t.dialect, t.memory, t.threads, t.isText = first.dialect, share(p.MaxMemory), p.Threads, true
	t.heading, t.order = first.heading, timeparse.Order(p.schema.DateOrder)
	t.isColumnar = first.format.Columnar()
	_, sample := p.firstRows()
	for j, column := range p.schema.Columns {
		t.columns[j].stored, t.columns[j].comma = storedLike(column, &p.seen.columns[j], len(p.schema.Time) > 1, sample[j]), first.commas[j]
	}
	for i, j := range first.columnOf {
		if len(p.parts) == 1 && first.format.Columnar() {
			t.columns[j].stored = first.stated.Kinds[i]
		}
		if i < len(first.written) {
			t.columns[j].heading = &first.written[i]
		}
	}
	t.delimiter = first.delimiter
	for _, part := range p.parts {
		if part.format != tableformat.Text || part.delimiter != t.delimiter || part.delimiter == delimited.Blanks {
			t.delimiter = 0
		}
		t.isText = t.isText && part.format == tableformat.Text
		t.inputs = append(t.inputs, part.info)
	}
	return t
}
