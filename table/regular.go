package table

import (
	"container/heap"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/phrase"
)

// A Completed is a log with a blank row for each time step that it lacked.
type Completed struct {
	Step     time.Duration // the log's median step
	Inserted int64

	log   Source
	group grouping
	gaps  gaps
}

// A gap is a run of absent steps in one series.
type gap struct {
	next, count int64
	end         int64  // the row that follows
	name        string // of the series, and its number if the group column has numbers
	number      float64
}

// gaps are a heap with the earliest absent step on top.
type gaps []gap

func (g gaps) Len() int           { return len(g) }
func (g gaps) Less(i, j int) bool { return g[i].next < g[j].next }
func (g gaps) Swap(i, j int)      { g[i], g[j] = g[j], g[i] }
func (g *gaps) Push(x any)        { *g = append(*g, x.(gap)) }
func (g *gaps) Pop() any          { *g = (*g)[:len(*g)-1]; return nil }

// Regular inserts the steps that are absent between the rows of each series. The group column may
// be "". An inserted row has a time and a group and nothing else, and its [Batch.Row] is -1.
func Regular(ctx context.Context, log Source, group string) (_ *Completed, err error) {
	if !log.Schema().HasTime() {
		return nil, &OptionError{"regular", "true", "the log has no times, so no step can be absent; name them with --time"}
	}
	c := &Completed{log: log}
	if c.group, err = findGrouping(log.Schema(), group); err != nil {
		return nil, err
	}
	if c.Step, err = c.group.usualStep(ctx, log); err != nil || c.Step == 0 {
		return c, err
	}
	var steps, longest int64
	var where string
	err = c.group.eachStep(ctx, log, func(b *Batch, i int, before int64) {
		steps++
		g := gap{next: before + int64(c.Step), count: absentIn(b.Time[i]-before, int64(c.Step)), end: b.Row(i)}
		if g.count == 0 {
			return
		}
		if g.name = c.group.of(b, i); c.group >= 0 && b.Columns[c.group].Numbers != nil {
			g.number = b.Columns[c.group].Numbers[i]
		}
		if c.gaps, c.Inserted = append(c.gaps, g), c.Inserted+g.count; g.count > longest {
			longest, where = g.count, b.Where(i)
		}
	})
	if err == nil && c.Inserted > max(100_000, 10*steps) {
		err = fmt.Errorf("%s: at a step of %s, %s would be inserted above this one and %d in all; correct its time, or leave out --regular",
			where, spoken(c.Step), phrase.Counted(longest, "row"), c.Inserted)
	}
	heap.Init(&c.gaps)
	return c, err
}

// Schema describes the columns.
func (c *Completed) Schema() *Schema { return c.log.Schema() }

// Scan yields the rows in time order.
func (c *Completed) Scan(ctx context.Context, yield func(*Batch) error) error {
	return c.transcribe(request{}).scan(ctx, yield)
}

func (c *Completed) transcribe(asked request) *transcript {
	t := transcribe(c.log, asked)
	scan := t.scan
	t.scan = func(ctx context.Context, yield func(*Batch) error) error {
		pending := slices.Clone(c.gaps)
		return inBatches(ctx, func(piece func(*Batch) error) error {
			return scan(ctx, func(b *Batch) error { return c.complete(b, &pending, t.dialect, piece) })
		}, yield)
	}
	return t
}

// complete yields the batch with the absent steps that precede its rows. Each starts as a copy of
// the row that follows it.
func (c *Completed) complete(b *Batch, pending *gaps, d dialect, yield func(*Batch) error) error {
	for i := 0; i < b.Len; {
		var rows []int32
		inserted := map[int]gap{}
		for i < b.Len && len(rows) < batchRows(len(b.Columns)) {
			if rows = append(rows, int32(i)); len(*pending) == 0 || (*pending)[0].next >= b.Time[i] {
				i++
				continue
			}
			top := &(*pending)[0]
			inserted[len(rows)-1] = *top
			if top.next, top.count = top.next+int64(c.Step), top.count-1; top.count == 0 {
				heap.Pop(pending)
			} else {
				heap.Fix(pending, 0)
			}
		}
		piece := b.take(rows)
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
func (c *Completed) blank(b *Batch, i int, g gap, d dialect) {
	wall := g.next + b.Wall(i) - b.Time[i]
	respellTime(c.Schema(), b, i, wall, d)
	if b.Time[i], b.rows[i] = g.next, ^g.end; b.wall != nil {
		b.wall[i] = wall
	}
	for j, v := range b.Columns {
		number, name := math.NaN(), ""
		if j == int(c.group) {
			number, name = g.number, g.name
		}
		if v.Strings != nil {
			v.Strings[i] = name
		}
		if v.Numbers != nil {
			if v.Numbers[i] = number; name != "" {
				name = string(numparse.Append(nil, number, d.comma))
			}
		}
		if v.written != nil && c.Schema().Columns[j].Type != Time {
			v.written[i] = string(delimited.AppendCell(nil, name, d.delimiter))
		}
	}
}
