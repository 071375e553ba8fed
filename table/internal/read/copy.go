package read

import (
	"context"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/decode"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/infer"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/sorting"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/transcript"
)

// enoughToWrite is the rows from which a piece is written as it is. The output does not depend on
// where batches end.
const enoughToWrite = 512

// Transcribe reads the files again only if a column that is asked for is needed as written, and not held so.
func (f *File) Transcribe(asked transcript.Request) *transcript.Transcript {
	t := newTranscript(f.plan, f.seen)
	for _, file := range f.replaced {
		t.Inputs = append(t.Inputs, file.Info)
	}
	if f.First().Columnar == nil || !f.HasBlankRows() {
		for _, file := range f.files {
			t.Originals = append(t.Originals, file.Original())
		}
	}
	t.Shuffled = f.order != nil
	t.NewestFirst = f.filed.IsNewestFirst()
	keep := make([]bool, len(t.Columns))
	mustRead := false
	for j, copied := range asked.Columns {
		keep[j] = copied && !f.valuesSuffice(j, t.Columns[j].Stored, asked.ToText)
		mustRead = mustRead || keep[j] && !f.holdsWritten(j)
	}
	t.Scan = func(ctx context.Context, yield func(*frame.Batch) error) error {
		read := func(each func(*frame.Batch) error) error {
			return f.reread(ctx, keep, func(piece decode.Piece) error {
				t.Asides = append(t.Asides, piece.Asides...)
				return each(piece.Batch)
			})
		}
		scan := func(piece func(*frame.Batch) error) error {
			switch {
			case !mustRead:
				return f.pieces(ctx, keep, piece)
			case f.order == nil:
				return read(piece)
			}
			return sorting.Reordered(ctx, f.order, t.Memory, read, piece)
		}
		if asked.Columns == nil {
			return frame.InBatches(ctx, scan, yield)
		}
		return frame.InBatchesOf(ctx, enoughToWrite, scan, yield)
	}
	return t
}

func (f *File) holdsWritten(j int) bool {
	return f.fits && f.plan.Spelled != nil && f.plan.Spelled[j] && f.seen.Untimed.Count == 0
}

// valuesSuffice reports whether column j comes out the same if it is written from its values, and
// not from its cells. Text that goes to text never does, as it has its own spelling.
func (f *File) valuesSuffice(j int, stored tableformat.Kind, toText bool) bool {
	schema := f.Schema()
	column := &schema.Columns[j]
	c := &f.seen.Columns[j]
	switch {
	case len(f.files) > 1 || toText && f.First().Columnar == nil || f.seen.Untimed.Count > 0 || c.Respelled:
		return false
	case column.Type == frame.Time:
		return len(schema.Time) == 1 && schema.HasCalendar() && stored.IsTime() && !f.filed.HasMended() && !f.plan.DropsZone
	case column.Type.HoldsStrings():
		return c.Senses[sense.Absent] == 0
	}
	return len(c.Words) == 0 && !slices.ContainsFunc(column.Missing, func(code float64) bool { return c.Codes[code] > 0 })
}

// newTranscript returns one without a scan.
func newTranscript(plan *infer.Plan, seen *tally.Tally) *transcript.Transcript {
	first := plan.Parts[0]
	t := transcript.New(&plan.Schema)
	t.Dialect = transcript.Dialect{Delimiter: first.Delimiter, Comma: first.Comma, CRLF: first.CRLF, BOM: first.NeedsBOM}
	t.Heading = first.Heading
	t.IsColumnar = first.Format.Columnar()
	t.DateOrder = timeparse.Order(plan.Schema.DateOrder)
	t.Memory = plan.Settings.Share()
	t.Threads = plan.Settings.Threads

	isUnlikeFirst := func(part *decode.Part) bool {
		return !slices.Equal(part.Names, first.Names) || !slices.Equal(part.Stated.Kinds, first.Stated.Kinds)
	}
	_, samples := plan.FirstRows()
	for j := range t.Columns {
		t.Columns[j].Stored = storedKind(&plan.Schema, j, &seen.Columns[j], samples[j].Cells)
		t.Columns[j].Comma = first.Commas[j]
	}
	for i, j := range first.ColumnOf {
		t.Columns[j].Place = i + 1
		if t.IsColumnar && !slices.ContainsFunc(plan.Parts, isUnlikeFirst) {
			t.Columns[j].Stored = keptKind(first.Stated.Kinds[i], &seen.Columns[j])
		}
		if i < len(first.Written) {
			t.Columns[j].Heading = &first.Written[i]
		}
	}

	t.IsText = true
	t.Delimiter = first.Delimiter
	for _, part := range plan.Parts {
		if !part.IsText() || part.Delimiter != t.Delimiter || part.Delimiter == delimited.Blanks {
			t.Delimiter = 0
		}
		t.IsText = t.IsText && part.IsText()
		t.Inputs = append(t.Inputs, part.Info)
	}
	return t
}
