package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

// A Source is a table that can be read, and read again, a batch at a time.
type Source interface {
	// Schema describes the columns. The caller must not change it.
	Schema() *Schema
	// Scan calls yield with each batch, in time order, and stops at the first error. The caller
	// may keep a batch but must not change it.
	Scan(ctx context.Context, yield func(*Batch) error) error
}

// Values is one column of a [Batch]. A column of type [Time] has neither slice.
type Values struct {
	Numbers []float64 // for [Number] and [Empty]: NaN is missing, and none is infinite
	Strings []string  // for [Category] and [Text]: "" is missing

	written []string // the cells as the file has them, quotes included; read only for Annotate
}

// IsMissing reports whether row i has no value.
func (v Values) IsMissing(i int) bool {
	if v.Numbers != nil {
		return math.IsNaN(v.Numbers[i])
	}
	return v.Strings == nil || v.Strings[i] == ""
}

// A Batch is a run of consecutive rows.
type Batch struct {
	Len int
	// Time is in Unix nanoseconds, or nil if the rows have no time. A time that was written without
	// a zone counts as UTC.
	Time    []int64
	Columns []Values // parallel to [Schema.Columns]

	wall   []int64 // nil where it equals Time
	rows   []int64 // for an inserted row, the complement of the next row of its series
	places []place
	files  []string
}

// A place is a line of one of several files. It is an int64 so that it moves with the other columns.
type place = int64

const lineBits = 44

func placeOf(file int, line int64) place { return int64(file)<<lineBits | line }

func describePlace(files []string, p place) string {
	return fmt.Sprintf("%s:%d", files[p>>lineBits], p&(1<<lineBits-1))
}

// Wall returns the time of row i as the clock on the wall showed it, in the form of [Batch.Time].
// Time of day and day of week are read from it.
func (b *Batch) Wall(i int) int64 { return b.walls()[i] }

// SetTime gives row i an instant and, from its zone, a time on the wall. It is for a batch's maker.
func (b *Batch) SetTime(i int, t time.Time) {
	if b.wall == nil {
		b.wall = slices.Clone(b.Time)
	}
	_, offset := t.Zone()
	b.Time[i], b.wall[i] = t.UnixNano(), t.UnixNano()+int64(offset)*int64(time.Second)
}

func (b *Batch) walls() []int64 {
	if b.wall != nil {
		return b.wall
	}
	return b.Time
}

// moment returns the time of row i in the zone in which it was written.
func (b *Batch) moment(i int) time.Time { return inZone(b.Time[i], b.Wall(i)) }

func inZone(absolute, wall int64) time.Time {
	if offset := time.Duration(wall - absolute); offset != 0 && offset%time.Minute == 0 {
		return time.Unix(0, absolute).In(time.FixedZone("", int(offset.Seconds())))
	}
	return time.Unix(0, wall).UTC()
}

// Row returns the position of row i among the rows of the input, from 0. It is -1 for a row that
// [Regular] inserted, and i in a batch that another package built.
func (b *Batch) Row(i int) int64 {
	if b.rows == nil {
		return int64(i)
	}
	return max(-1, b.rows[i])
}

// Where names row i for a message: "pump.csv:412", or "row 411" if it is from no file.
func (b *Batch) Where(i int) string {
	if b.Row(i) < 0 {
		return "the row inserted at " + b.moment(i).Format(time.DateTime)
	}
	if b.places == nil {
		return fmt.Sprintf("row %d", b.Row(i)+1)
	}
	return describePlace(b.files, b.places[i])
}

// Slice returns the rows from lo up to hi, without copying them.
func (b *Batch) Slice(lo, hi int) *Batch {
	part := &Batch{}
	part.add(b, selection{lo: lo, hi: hi})
	return part
}

// take returns a copy of the given rows.
func (b *Batch) take(rows []int32) *Batch {
	part := &Batch{}
	part.add(b, selection{rows: rows, hi: len(rows)})
	return part
}

// A selection is the rows lo to hi of a batch, or of a list of its rows.
type selection struct {
	rows   []int32
	lo, hi int
	room   int // the capacity to give an empty batch; if 0, a plain range is shared and not copied
}

// add appends the selected rows of from.
func (b *Batch) add(from *Batch, s selection) {
	if b.Columns == nil {
		b.Columns, b.files = make([]Values, len(from.Columns)), from.files
	}
	if b.wall != nil || from.wall != nil {
		b.wall = pick(b.walls()[:b.Len:max(b.Len, cap(b.wall))], from.walls(), s)
	}
	b.Time = pick(b.Time, from.Time, s)
	b.rows = pick(b.rows, from.rows, s)
	b.places = pick(b.places, from.places, s)
	for j, column := range from.Columns {
		to := &b.Columns[j]
		to.Numbers = pick(to.Numbers, column.Numbers, s)
		to.Strings = pick(to.Strings, column.Strings, s)
		to.written = pick(to.written, column.written, s)
	}
	b.Len += s.hi - s.lo
}

func pick[T any](to, from []T, s selection) []T {
	if from == nil {
		return to
	}
	if to == nil {
		if s.rows == nil && s.room == 0 {
			return from[s.lo:s.hi:s.hi]
		}
		to = make([]T, 0, max(s.room, s.hi-s.lo))
	}
	if s.rows == nil {
		return append(to, from[s.lo:s.hi]...)
	}
	for _, i := range s.rows[s.lo:s.hi] {
		to = append(to, from[i])
	}
	return to
}

// concatenated joins batches that have the same columns.
func concatenated(parts []*Batch) *Batch {
	if len(parts) == 1 {
		return parts[0]
	}
	whole, rows := &Batch{}, 0
	for _, part := range parts {
		rows += part.Len
	}
	for _, part := range parts {
		whole.add(part, selection{hi: part.Len, room: rows})
	}
	return whole
}

// bytes estimates the memory that the batch holds.
func (b *Batch) bytes() int64 {
	size := 8 * (len(b.Time) + len(b.wall) + len(b.rows) + len(b.places))
	for _, column := range b.Columns {
		size += 8 * len(column.Numbers)
		for _, cells := range [][]string{column.Strings, column.written} {
			for _, cell := range cells {
				size += 16 + len(cell)
			}
		}
	}
	return int64(size)
}

// batchRows is the number of rows in every batch but the last of a table with so many columns.
func batchRows(columns int) int { return min(1<<16, max(64, (1<<20)/max(1, columns))) }

// inBatches cuts or joins the pieces that scan yields into batches of the standard size, so that
// the boundaries do not depend on where the rows came from.
func inBatches(ctx context.Context, scan rowScan, yield func(*Batch) error) error {
	return inBatchesOf(ctx, math.MaxInt, scan, yield)
}

// inBatchesOf is inBatches, but spares the copy that joins pieces once there are enough rows.
func inBatchesOf(ctx context.Context, enough int, scan rowScan, yield func(*Batch) error) error {
	var pending []*Batch
	held := 0
	flush := func() error {
		if err := ctx.Err(); err != nil || held == 0 {
			return err
		}
		full := concatenated(pending)
		pending, held = nil, 0
		return yield(full)
	}
	err := scan(func(piece *Batch) error {
		size := batchRows(len(piece.Columns))
		for lo := 0; lo < piece.Len; {
			hi := min(piece.Len, lo+size-held)
			pending, held, lo = append(pending, piece.Slice(lo, hi)), held+hi-lo, hi
			if held == size || held >= enough {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func countFrom(first int64, n int) []int64 { return counting(make([]int64, n), first) }

func counting(values []int64, first int64) []int64 {
	for i := range values {
		values[i] = first + int64(i)
	}
	return values
}
