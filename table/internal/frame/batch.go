package frame

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// Values is one column of a [Batch]. A column of type [Time] has neither slice.
type Values struct {
	Numbers []float64 // for [Number] and [Empty]: NaN is missing, and none is infinite
	Strings []string  // for [Category] and [Text]: "" is missing
	// Qualifiers are parallel to Numbers, or nil if all are 0.
	Qualifiers []Qualifier

	written []string
}

// IsMissing reports whether row i has no value.
func (v Values) IsMissing(i int) bool {
	if v.Numbers != nil {
		return math.IsNaN(v.Numbers[i])
	}
	return v.Strings == nil || v.Strings[i] == ""
}

// Word returns a cell as the name of a group, which is "" if it is missing.
func (v Values) Word(i int) string {
	switch {
	case v.IsMissing(i):
		return ""
	case v.Numbers != nil:
		return strconv.FormatFloat(v.Numbers[i], 'f', -1, 64)
	}
	return v.Strings[i]
}

// Written returns the cells as the file has them, quotes included. It is nil unless they are to be copied.
func Written(v *Values) []string { return v.written }

// SetWritten sets what [Written] returns.
func SetWritten(v *Values, cells []string) { v.written = cells }

// A Batch is a run of consecutive rows.
type Batch struct {
	Len int
	// Time is in Unix nanoseconds, or nil if the rows have no time. A time that was written without
	// a zone counts as UTC.
	Time    []int64
	Columns []Values // parallel to [Schema.Columns]

	origin Origin
}

// Wall returns the time of row i as the clock on the wall showed it, in the form of [Batch.Time].
// Time of day and day of week are read from it.
func (b *Batch) Wall(i int) int64 { return b.walls()[i] }

func (b *Batch) walls() []int64 {
	if b.origin.Walls != nil {
		return b.origin.Walls
	}
	return b.Time
}

// SetTime gives row i an instant and, from its zone, a time on the wall. It is for a batch's maker.
func (b *Batch) SetTime(i int, t time.Time) {
	_, offset := t.Zone()
	SeparateWalls(b)
	b.Time[i] = t.UnixNano()
	b.origin.Walls[i] = t.UnixNano() + int64(offset)*int64(time.Second)
}

// SeparateWalls lets the times on the wall differ from the instants.
func SeparateWalls(b *Batch) {
	if b.origin.Walls == nil {
		b.origin.Walls = slices.Clone(b.Time)
	}
}

// Shift moves row i in time.
func Shift(b *Batch, i int, nanos int64) {
	b.Time[i] += nanos
	if b.origin.Walls != nil {
		b.origin.Walls[i] += nanos
	}
}

// A Moment is a time as an instant and on the wall, in the form of [Batch.Time].
type Moment struct{ Instant, Wall int64 }

// MomentOf returns the time of row i.
func MomentOf(b *Batch, i int) Moment { return Moment{b.Time[i], b.Wall(i)} }

// InZone returns the time in the zone in which it was written.
func (m Moment) InZone() time.Time {
	if offset := time.Duration(m.Wall - m.Instant); offset != 0 && offset%time.Minute == 0 {
		return time.Unix(0, m.Instant).In(time.FixedZone("", int(offset.Seconds())))
	}
	return time.Unix(0, m.Wall).UTC()
}

// String words the time for a message.
func (m Moment) String() string { return m.InZone().Format(time.DateTime) }

// Row returns the position of row i among the rows of the input, from 0. It is -1 for a row that
// was inserted for an absent step, and i in a batch that another package built.
func (b *Batch) Row(i int) int64 {
	if b.origin.Rows == nil {
		return int64(i)
	}
	return max(-1, b.origin.Rows[i])
}

// Where names row i for a message: "pump.csv:412", or "row 411" if it is from no file.
func (b *Batch) Where(i int) string {
	if b.Row(i) < 0 {
		return "the row inserted at " + MomentOf(b, i).String()
	}
	if b.origin.Places == nil {
		return fmt.Sprintf("row %d", b.Row(i)+1)
	}
	return b.origin.Places[i].In(b.origin.Files)
}

// The bytes that a batch holds for a number, and for a string beside its letters.
const (
	numberBytes = 8
	stringBytes = 16
)

// Bytes estimates the memory that a batch holds.
func Bytes(b *Batch) int64 {
	size := numberBytes * (len(b.Time) + len(b.origin.Walls) + len(b.origin.Rows) + len(b.origin.Places))
	for _, column := range b.Columns {
		size += numberBytes*len(column.Numbers) + len(column.Qualifiers)
		for _, cells := range [][]string{column.Strings, column.written} {
			for _, cell := range cells {
				size += stringBytes + len(cell)
			}
		}
	}
	return int64(size)
}
