// Package regular inserts a blank row for each time step that a log lacks.
package regular

import (
	"container/heap"
	"context"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/clock"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/timeline"
	"github.com/mercer/mercer/table/internal/transcript"
)

// A Completed is a log with those rows.
type Completed struct {
	Step     time.Duration
	Inserted int64

	log   frame.Source
	group timeline.Grouping
	gaps  gaps
}

// More rows than surelyGaps, and than insertedPerStep times the log's, come of a mistyped time.
const (
	surelyGaps      = 100_000
	insertedPerStep = 10
)

// Complete finds the steps that are absent between the rows of each series. The group may be "".
func Complete(ctx context.Context, log frame.Source, group string) (_ *Completed, err error) {
	if !log.Schema().HasTime() {
		return nil, frame.BadOption("Regular", "true", "the log has no times, so no step can be absent; name them with {@Time}")
	}
	c := &Completed{log: log}
	if c.group, err = timeline.FindGrouping(log.Schema(), group); err != nil {
		return nil, err
	}
	if c.Step, err = c.group.UsualStep(ctx, log); err != nil {
		return nil, err
	}
	if c.Step == 0 {
		return c, nil
	}
	return c, c.findGaps(ctx)
}

func (c *Completed) findGaps(ctx context.Context) error {
	var steps, longest int64
	var where string
	err := c.group.EachStep(ctx, c.log, func(b *frame.Batch, i int, before int64) {
		steps++
		count := timeline.AbsentIn(b.Time[i]-before, int64(c.Step))
		if count == 0 {
			return
		}
		g := gap{next: before + int64(c.Step), count: count, end: b.Row(i), name: c.group.Of(b, i)}
		if c.group != timeline.OneSeries && b.Columns[c.group].Numbers != nil {
			g.number = b.Columns[c.group].Numbers[i]
		}
		c.gaps = append(c.gaps, g)
		c.Inserted += count
		if count > longest {
			longest = count
			where = b.Where(i)
		}
	})
	if err != nil {
		return err
	}
	if c.Inserted > max(surelyGaps, insertedPerStep*steps) {
		return note.Fail(note.BadData,
			"{place}: at a step of {step}, {rows:row} would be inserted above this one and {total} in all; correct its time, or leave out {@Regular}",
			where, phrase.Duration(c.Step), longest, c.Inserted)
	}
	heap.Init(&c.gaps)
	return nil
}

// Schema describes the columns.
func (c *Completed) Schema() *frame.Schema { return c.log.Schema() }

// Notes returns those of the log, and then one on the rows that were inserted.
func (c *Completed) Notes() note.List {
	return append(frame.NotesOf(c.log), note.New(note.RowsInserted, "{@Regular} inserted {rows} rows, at steps of {step}.", c.Inserted, phrase.Duration(c.Step)))
}

// Scan yields the rows in time order.
func (c *Completed) Scan(ctx context.Context, yield func(*frame.Batch) error) error {
	return c.Transcribe(transcript.Request{}).Scan(ctx, yield)
}

// Transcribe writes the inserted rows into the log's transcript, as the log spells its own.
func (c *Completed) Transcribe(asked transcript.Request) *transcript.Transcript {
	t := transcript.Of(c.log, asked)
	if c.Inserted > 0 {
		t.Originals = nil
	}
	scan := t.Scan
	t.Scan = func(ctx context.Context, yield func(*frame.Batch) error) error {
		pending := slices.Clone(c.gaps)
		return frame.InBatches(ctx, func(piece func(*frame.Batch) error) error {
			return scan(ctx, func(b *frame.Batch) error { return c.complete(b, &pending, t.Dialect, piece) })
		}, yield)
	}
	return t
}

// complete yields the batch with the absent steps that precede its rows. Each starts as a copy of
// the row that follows it.
func (c *Completed) complete(b *frame.Batch, pending *gaps, d transcript.Dialect, yield func(*frame.Batch) error) error {
	size := frame.BatchRows(len(b.Columns))
	for i := 0; i < b.Len; {
		var rows []int32
		inserted := map[int]gap{}
		for i < b.Len && len(rows) < size {
			rows = append(rows, int32(i))
			if pending.hasStepBefore(b.Time[i]) {
				inserted[len(rows)-1] = pending.takeStep(c.Step)
			} else {
				i++
			}
		}
		piece := frame.Take(b, rows)
		for at, g := range inserted {
			c.blank(piece, at, g, d)
		}
		if err := yield(piece); err != nil {
			return err
		}
	}
	return nil
}

// blank makes row i the next step of the gap.
func (c *Completed) blank(b *frame.Batch, i int, g gap, d transcript.Dialect) {
	frame.Shift(b, i, g.next-b.Time[i])
	clock.Respell(c.Schema(), b, i, d.Comma)
	frame.OriginOf(b).Rows[i] = ^g.end
	for j := range b.Columns {
		number, name := math.NaN(), ""
		if j == int(c.group) {
			number, name = g.number, g.name
		}
		v := &b.Columns[j]
		if v.Strings != nil {
			v.Strings[i] = name
		}
		if v.Numbers != nil {
			v.Numbers[i] = number
			frame.Qualify(v, i, 0)
			if name != "" {
				name = string(numparse.Append(nil, number, d.Comma))
			}
		}
		if written := frame.Written(v); written != nil && c.Schema().Columns[j].Type != frame.Time {
			written[i] = string(delimited.AppendCell(nil, name, d.Delimiter))
		}
	}
}
