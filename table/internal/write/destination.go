package write

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/mercer/mercer/internal/atomicfile"
	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/frame"
)

// A Destination is where a table goes.
type Destination struct {
	// Path names a file, which is written whole or not at all and never over an input. Its extension
	// picks the format: .csv, .tsv, .xlsx, .parquet, .jsonl, .json or .npy, with .gz or .zst if wanted.
	// Any other gives delimited text.
	Path string
	// Writer takes delimited text if Path is empty or "-". If it is nil, os.Stdout does.
	Writer io.Writer
	// Result, unless nil, takes the table in memory, and nothing is written.
	Result *Result
	// Append adds each row to the file at Path as it comes. That must be plain text, with the same columns if it exists.
	Append bool
}

func (d Destination) write(ctx context.Context, l *layout, rows frame.Scan) error {
	team := parallel.NewTeam(ctx, l.from.Threads)
	if l.from.Threads != 1 && !l.from.IsLive {
		rows = overlapped(rows, team)
	}
	if d.Path == "" || d.Path == "-" {
		if d.Writer == nil {
			d.Writer = os.Stdout
		}
		return l.writeText(team, d.Writer, rows)
	}
	if isOneOf(d.Path, l.from.Inputs) {
		return frame.BadOption("Output", d.Path, "it is also an input, which is never replaced; choose another name")
	}
	name := tableformat.Named(d.Path)
	switch {
	case name.Extension == ".tsv":
		l.dialect.Delimiter = '\t'
	case name.Extension == ".csv" && l.dialect.Delimiter == delimited.Blanks:
		l.dialect.Delimiter = ','
	}
	if d.Append {
		return l.appendTo(team, d.Path, rows)
	}
	return atomicfile.Write(ctx, d.Path, func(file io.Writer) error {
		return tableformat.Pack(file, name.Compression, team, func(w io.Writer) error {
			if name.Format == tableformat.Text {
				return l.writeText(team, w, rows)
			}
			return l.writeValues(team, w, name.Format, rows)
		})
	})
}

func isOneOf(path string, files []fs.FileInfo) bool {
	existing, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(files, func(file fs.FileInfo) bool { return file != nil && os.SameFile(existing, file) })
}

// cellsToOverlap is how many make a batch worth handing to another goroutine.
const cellsToOverlap = 1 << 13

// overlapped computes the next batch while a large one is being written.
func overlapped(rows frame.Scan, team parallel.Team) frame.Scan {
	return func(yield func(*frame.Batch) error) error {
		writing := team.Relay()
		err := rows(func(b *frame.Batch) error {
			if b.Len*len(b.Columns) >= cellsToOverlap {
				return writing.Pass(func() error { return yield(b) })
			}
			if err := writing.Wait(); err != nil {
				return err
			}
			return yield(b)
		})
		return cmp.Or(err, writing.Wait())
	}
}
