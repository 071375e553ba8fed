package table

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/mercer/mercer/internal/atomicfile"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
)

// A Destination is where a table goes.
type Destination struct {
	// Path names a file, which is written whole or not at all and never over an input. Its extension
	// picks the format: .csv, .tsv, .xlsx, .parquet, .jsonl, .json or .npy, with .gz or .zst if wanted.
	// Any other gives delimited text.
	Path string
	// Writer takes delimited text if Path is empty or "-". If it is nil, os.Stdout does.
	Writer io.Writer
}

// A layout describes the table to be written.
type layout struct {
	from    *transcript
	columns []outputColumn
	dialect dialect

	titles, units []record // that text keeps around its header
}

type outputColumn struct {
	name    string
	heading *string // the name as the input wrote it
	kind    Type
	stored  tableformat.Kind
	comma   bool // makes a fraction of 1,234
}

func newOutputColumn(column Column) outputColumn {
	return outputColumn{kind: column.Type, stored: storedKind(column.Type)}
}

// A rowScan yields the rows to be written.
type rowScan func(yield func(*Batch) error) error

// overlapped computes the next batch while a large one is being written.
func (rows rowScan) overlapped(yield func(*Batch) error) error {
	var writing parallel.Relay
	err := rows(func(b *Batch) error {
		if b.Len*len(b.Columns) >= 1<<13 {
			return writing.Pass(func() error { return yield(b) })
		}
		if err := writing.Wait(); err != nil {
			return err
		}
		return yield(b)
	})
	return cmp.Or(err, writing.Wait())
}

func (d Destination) write(ctx context.Context, l *layout, rows rowScan) error {
	if l.from.threads != 1 && !l.from.isLive {
		rows = rows.overlapped
	}
	if d.Path == "" || d.Path == "-" {
		if d.Writer == nil {
			d.Writer = os.Stdout
		}
		return l.writeText(ctx, d.Writer, rows)
	}
	if existing, err := os.Stat(d.Path); err == nil {
		for _, input := range l.from.inputs {
			if input != nil && os.SameFile(existing, input) {
				return &OptionError{"output", d.Path, "it is also an input, which is never replaced; choose another name"}
			}
		}
	}
	format, compression, extension := tableformat.Named(d.Path)
	switch {
	case extension == ".tsv":
		l.dialect.delimiter = '\t'
	case extension == ".csv" && l.dialect.delimiter == ' ':
		l.dialect.delimiter = ','
	}
	return atomicfile.Write(ctx, d.Path, func(file io.Writer) error {
		return tableformat.Pack(file, compression, parallel.NewTeam(ctx, l.from.threads), func(w io.Writer) error {
			if format == tableformat.Text {
				return l.writeText(ctx, w, rows)
			}
			return l.writeValues(ctx, w, format, rows)
		})
	})
}
