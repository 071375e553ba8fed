package table

import (
	"context"
	"io/fs"

	"github.com/mercer/mercer/internal/tableformat"
)

// A transcript is a source as [Annotate] needs it: with cells as they were written, and with what
// it takes to write more in the same way.
type transcript struct {
	scan        func(context.Context, func(*Batch) error) error
	columns     []outputColumn // parallel to the schema's
	dialect     dialect
	shuffled    bool // time order is not the input's
	newestFirst bool
	live        bool
	isText      bool // all the input is
	memory      int64
	threads     int
	inputs      []fs.FileInfo
}

// A transcriber is a source that can keep as written the columns that keep marks.
type transcriber interface {
	transcribe(keep []bool) *transcript
}

func transcribe(source Source, keep []bool) *transcript {
	if known, ok := source.(transcriber); ok {
		return known.transcribe(keep)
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

func (t *Table) transcribe([]bool) *transcript {
	whole := newTranscript(t.schema)
	whole.scan, whole.shuffled = t.Scan, t.shuffled
	return whole
}

func newTranscript(schema *Schema) *transcript {
	t := &transcript{dialect: dialect{delimiter: ','}, memory: share(0)}
	for _, column := range schema.Columns {
		t.columns = append(t.columns, outputColumn{kind: column.Type})
	}
	return t
}

func (p *plan) transcript() *transcript {
	t, first := newTranscript(&p.schema), p.parts[0]
	t.dialect, t.memory, t.threads, t.isText = first.dialect, share(p.MaxMemory), p.Threads, true
	for i, j := range first.columnOf {
		if i < len(first.written) {
			t.columns[j].heading = &first.written[i]
		}
	}
	for _, part := range p.parts {
		t.isText = t.isText && part.format == tableformat.Text
		t.inputs = append(t.inputs, part.info)
	}
	return t
}
