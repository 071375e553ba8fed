// Package measured leaves in a table's targets only what a lab has measured: no earlier estimates,
// no copies, and a limit for every bound.
package measured

import (
	"context"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/timeline"
	"github.com/mercer/mercer/table/internal/transcript"
)

// Options say which columns are targets, and what is known of them.
type Options struct {
	// Targets names the columns. Any that the table lacks is passed over.
	Targets []string
	// Group names the column that marks separate series.
	Group string
	// DetectionLimit is what ND and <LOD lie below. The default is Like's, or the column's least number.
	DetectionLimit *float64
	// KeepCopies only notes lab values that were copied down. Independent rows have none.
	KeepCopies, Independent bool
	// FindGroup seeks the group where the times repeat, among the columns that are not Taken.
	FindGroup bool
	Taken     []string
	// Like is a model's schema, which knows the limit and the copying of its own log.
	Like *frame.Schema
	// Known, if set, reports whether a value is the last that a series had before these rows.
	Known func(target, series string, value float64) bool
}

// A Source is a table with only measurements in its targets.
type Source struct {
	log     frame.Source
	schema  frame.Schema
	notes   note.List
	series  timeline.Grouping
	targets []target
	known   func(target, series string, value float64) bool
}

// A target is a column, and what is to be done to it.
type target struct {
	index, mark int  // in the schema; the mark of filled cells may be -1
	spelled     bool // its numbers come as words
}

// Of returns the table of measurements, or nil if the log is one as it stands. Unless the log is live,
// it reads the first rows, or all if a target has bounds or estimates.
func Of(ctx context.Context, log frame.Source, isLive bool, o Options) (*Source, error) {
	s := &Source{log: log, schema: *log.Schema(), known: o.Known}
	s.schema.Columns = slices.Clone(s.schema.Columns)
	if o.FindGroup && !isLive {
		if err := s.findGroup(ctx, slices.Concat(o.Taken, o.Targets)); err != nil {
			return nil, err
		}
		o.Group = s.schema.FoundGroup
	}
	s.series, _ = timeline.FindGrouping(&s.schema, o.Group) // whoever uses the group reports its absence
	for _, name := range o.Targets {
		if j := frame.Index(&s.schema, name); j >= 0 && s.schema.Columns[j].Type != frame.Time {
			s.add(j, o)
		}
	}
	if !isLive && len(s.targets) > 0 {
		if err := s.survey(ctx, o); err != nil {
			return nil, err
		}
	}
	s.targets = slices.DeleteFunc(s.targets, func(t target) bool {
		column := &s.schema.Columns[t.index]
		return !column.Type.HoldsNumbers() || t.mark < 0 && !t.spelled && column.Copied == 0 && column.DetectionLimit == nil
	})
	if len(s.targets) == 0 && len(s.notes) == 0 {
		return nil, nil
	}
	return s, nil
}

func (s *Source) add(j int, o Options) {
	column := &s.schema.Columns[j]
	if o.Like != nil {
		if k := frame.Index(o.Like, column.Name); k >= 0 {
			column.DetectionLimit = o.Like.Columns[k].DetectionLimit
			column.Copied = o.Like.Columns[k].Copied
		}
	}
	if o.DetectionLimit != nil {
		column.DetectionLimit = new(*o.DetectionLimit)
	}
	if column.Joined || o.KeepCopies || o.Independent {
		column.Copied = 0
	}
	s.targets = append(s.targets, target{j, frame.FilledMark(&s.schema, column.Name), column.Type.HoldsStrings()})
}

// Schema describes the columns.
func (s *Source) Schema() *frame.Schema { return &s.schema }

// Notes returns those of the log, and then its own.
func (s *Source) Notes() note.List {
	isAnswered := func(n note.Note) bool { return n.Kind == note.RepeatedTimes && s.schema.FoundGroup != "" }
	return slices.DeleteFunc(slices.Clone(frame.NotesOf(s.log)), isAnswered).With(s.notes...)
}

// Scan yields the rows in time order.
func (s *Source) Scan(ctx context.Context, yield func(*frame.Batch) error) error {
	return s.log.Scan(ctx, s.cleaning(yield))
}

// Transcribe leaves every cell as it was written.
func (s *Source) Transcribe(asked transcript.Request) *transcript.Transcript {
	t := transcript.Of(s.log, asked)
	for _, target := range s.targets {
		t.Columns[target.index].Type = frame.Number
		t.Columns[target.index].Stored = tableformat.Float
	}
	scan := t.Scan
	t.Scan = func(ctx context.Context, yield func(*frame.Batch) error) error { return scan(ctx, s.cleaning(yield)) }
	return t
}

// cleaning returns what one scan does with each of the log's batches.
func (s *Source) cleaning(yield func(*frame.Batch) error) func(*frame.Batch) error {
	holds := make([]holds, len(s.targets))
	return func(b *frame.Batch) error {
		b = b.Slice(0, b.Len)
		for k, t := range s.targets {
			column := &s.schema.Columns[t.index]
			v, _, _ := t.cells(b)
			if column.Copied != 0 {
				s.blankCopies(b, &v, column, &holds[k])
			}
			if column.DetectionLimit != nil {
				giveLimit(&v, *column.DetectionLimit)
			}
			b.Columns[t.index] = v
		}
		return yield(b)
	}
}

func giveLimit(v *frame.Values, limit float64) {
	for i, q := range v.Qualifiers {
		if q&frame.Undetected != 0 {
			v.Numbers[i] = frame.Halved(limit)
			v.Qualifiers[i] = q&^frame.Undetected | frame.Below
		}
	}
}

func blank(v *frame.Values, i int) {
	v.Numbers[i] = math.NaN()
	frame.Qualify(v, i, v.Qualifier(i)&^(frame.Below|frame.Above|frame.Undetected))
}
