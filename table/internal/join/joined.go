package join

import (
	"cmp"
	"context"
	"io/fs"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/inmemory"
	"github.com/mercer/mercer/table/internal/transcript"
)

// A Joined is a log with labels from another file. A column that the log lacked comes last.
type Joined struct {
	Unmatched *inmemory.Table // the samples that found no row
	OwnNotes  note.List       // on how the labels were read and joined

	log        frame.Source
	by         *rule
	composites composites
	bounded    bool // some label is a bound, which only its text can show
	file       fs.FileInfo
	schema     frame.Schema
	targets    []int   // in the schema
	labels     []label // in the order of a scan
}

// A label is the values for one row.
type label struct {
	position int64
	values   []result
}

func (j *Joined) addColumns(lab *sheet) error {
	j.schema.Columns = slices.Clone(j.schema.Columns)
	for _, k := range lab.columns {
		name := lab.schema.Columns[k].Name
		at := frame.Index(&j.schema, name)
		if at < 0 {
			at = len(j.schema.Columns)
			j.schema.Columns = append(j.schema.Columns, frame.Column{Name: name, Type: frame.Number, Joined: true})
		}
		if !j.schema.Columns[at].Type.HoldsNumbers() {
			return note.Fail(note.BadData, "the log also has a column {column:quoted}, which does not hold numbers; rename one of them", name)
		}
		j.schema.Columns[at].Type = frame.Number
		j.schema.Columns[at].Undetected = j.schema.Columns[at].Undetected || lab.schema.Columns[k].Undetected
		j.bounded = j.bounded || lab.all.Columns[k].Qualifiers != nil
		j.targets = append(j.targets, at)
	}
	return nil
}

// Schema describes the columns.
func (j *Joined) Schema() *frame.Schema { return &j.schema }

// Notes returns those of the log, and then its own.
func (j *Joined) Notes() note.List { return slices.Concat(frame.NotesOf(j.log), j.OwnNotes) }

// Scan yields the rows in time order.
func (j *Joined) Scan(ctx context.Context, yield func(*frame.Batch) error) error {
	return j.Transcribe(transcript.Request{}).Scan(ctx, yield)
}

// Transcribe writes the labels into the log's transcript, in its dialect.
func (j *Joined) Transcribe(asked transcript.Request) *transcript.Transcript {
	own := len(j.log.Schema().Columns)
	asked.Columns = asked.Columns[:min(own, len(asked.Columns))]
	t := transcript.Of(j.log, asked)
	t.Columns = append(t.Columns, transcript.New(&j.schema).Columns[own:]...)
	for _, at := range j.targets {
		t.Columns[at].Stored = tableformat.Float
		t.Columns[at].Changed = true
	}
	t.Inputs = append(t.Inputs, j.file)
	scan := t.Scan
	t.Scan = func(ctx context.Context, yield func(*frame.Batch) error) error {
		rest := j.labels
		var start int64
		return scan(ctx, func(b *frame.Batch) error {
			end := start + int64(b.Len)
			n, _ := slices.BinarySearchFunc(rest, end, func(l label, end int64) int { return cmp.Compare(l.position, end) })
			labelled := j.label(b, rest[:n], start, t.Dialect, j.bounded && asked.Columns != nil)
			rest = rest[n:]
			start = end
			return yield(labelled)
		})
	}
	return t
}

// label returns a copy of the batch, which starts at the given position, with the labels in it.
// A column that it adds has the cells as written too, if it spells.
func (j *Joined) label(b *frame.Batch, labels []label, start int64, d transcript.Dialect, spells bool) *frame.Batch {
	b = b.Slice(0, b.Len)
	for len(b.Columns) < len(j.schema.Columns) {
		added := frame.Values{Numbers: linalg.Filled(b.Len, math.NaN())}
		if spells {
			frame.SetWritten(&added, make([]string, b.Len))
		}
		b.Columns = append(b.Columns, added)
	}
	for _, at := range j.targets {
		frame.Own(&b.Columns[at])
	}
	j.composites.mark(b, j.by, start, j.targets)
	for k, at := range j.targets {
		mark := frame.FilledMark(&j.schema, j.schema.Columns[at].Name)
		if mark >= 0 {
			frame.Own(&b.Columns[mark])
		}
		for _, l := range labels {
			r, i := l.values[k], int(l.position-start)
			if math.IsNaN(r.number) && r.qualifier&frame.Undetected == 0 {
				continue
			}
			r.put(&b.Columns[at], i, d)
			if mark >= 0 {
				unmark(&b.Columns[mark], i)
			}
		}
	}
	return b
}

// A result is a number with its qualifier.
type result struct {
	number    float64
	qualifier frame.Qualifier
}

func (r result) put(v *frame.Values, i int, d transcript.Dialect) {
	v.Numbers[i] = r.number
	frame.Qualify(v, i, r.qualifier|v.Qualifier(i)&(frame.InSpan|frame.Opens))
	if frame.Written(v) == nil {
		return
	}
	var text []byte
	switch {
	case r.qualifier&frame.Undetected != 0:
		frame.Written(v)[i] = "ND"
		return
	case r.qualifier&frame.Below != 0:
		text = []byte("<")
	case r.qualifier&frame.Above != 0:
		text = []byte(">")
	}
	frame.Written(v)[i] = string(d.AppendNumber(text, v.Limit(i)))
}

// unmark says that a cell is no longer what an earlier fill wrote.
func unmark(v *frame.Values, i int) {
	if v.Numbers != nil {
		v.Numbers[i] = 0
	} else {
		v.Strings[i] = "false"
	}
}
