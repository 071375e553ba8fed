package decode

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
)

// decodeVectors is Decode for a block of a columnar file, whose memory it takes over. A row's line
// is its number. Numbers and times are taken as they are, and all else is read as its text would be.
func (p *Plan) decodeVectors(team parallel.Team, from *Part, block []tableformat.Vector, line int64, keep []bool) (Piece, error) {
	rows := block[0].Len()
	d := p.newDecoder(from, rows, keep)
	if d.timeAt == nil || d.takeTimes(block) {
		d.batch.Len = rows
		frame.Count(d.origin.Places, frame.PlaceOf(from.Number, line))
	} else if timed := d.readTimes(block, line); len(timed) < rows {
		for i := range block {
			v := &block[i]
			v.Floats = frame.Pick(v.Floats, timed)
			v.Ints = frame.Pick(v.Ints, timed)
			v.Null = frame.Pick(v.Null, timed)
			v.Strings = frame.Pick(v.Strings, timed)
		}
	}
	if err := team.For(len(block), func(_, i int) { d.cells[i].readVector(&block[i], &p.Memory) }); err != nil {
		return Piece{}, err
	}
	return d.finish(), nil
}

// takeTimes reports whether one vector holds a time for every row, and if so converts it.
func (d *decoder) takeTimes(block []tableformat.Vector) bool {
	v := &block[d.timeAt[0]]
	if len(d.timeAt) > 1 || d.Schema.Time[0].Role != frame.RoleStamp || !v.Kind.IsTime() || slices.Contains(v.Null, true) {
		return false
	}
	first, _ := timeparse.Midnight(timeparse.FirstYear, 1, 1)
	last, _ := timeparse.Midnight(timeparse.LastYear, 12, 31)
	if slices.Min(v.Ints) <= first/int64(v.Unit) || slices.Max(v.Ints) > last/int64(v.Unit) {
		return false
	}
	for row := range v.Ints {
		v.Ints[row] *= int64(v.Unit)
	}
	v.Unit = time.Nanosecond
	d.batch.Time = v.Ints
	if v.Zone != nil && v.Zone != time.UTC {
		d.origin.Walls = wallsIn(v.Zone, v.Ints)
	}
	return true
}

// wallsIn looks a zone up only where it changes.
func wallsIn(zone *time.Location, instants []int64) []int64 {
	walls := make([]int64, len(instants))
	var from, until time.Time
	offset := 0
	for i, instant := range instants {
		if t := time.Unix(0, instant); i == 0 || t.Before(from) || !until.IsZero() && !t.Before(until) {
			_, offset = t.In(zone).Zone()
			from, until = t.In(zone).ZoneBounds()
		}
		walls[i] = instant + int64(offset)*int64(time.Second)
	}
	return walls
}

// readTimes reads the times from their text, and returns the rows that have one.
func (d *decoder) readTimes(block []tableformat.Vector, firstLine int64) []int32 {
	rows := block[0].Len()
	d.batch.Time = make([]int64, rows)
	timed := make([]int32, 0, rows)
	texts := make([][]byte, len(d.timeAt))
	for row := range rows {
		for k, i := range d.timeAt {
			texts[k] = block[i].AppendText(texts[k][:0], row)
			d.timeCells[k] = bytes.TrimSpace(texts[k])
		}
		line := firstLine + int64(row)
		switch bad := d.setTime(); {
		case bad < 0:
			d.accept(line)
			timed = append(timed, int32(row))
		case slices.ContainsFunc(block, func(v tableformat.Vector) bool { return len(bytes.TrimSpace(v.AppendText(nil, row))) > 0 }):
			d.setAside(line, bad, func(i int) []byte { return block[i].AppendCell(nil, row) })
		default:
			d.seen.BlankRows.Add(d.at(line))
		}
	}
	return timed
}

func (c *columnDecoder) readVector(v *tableformat.Vector, memory *slab.Slab) {
	if c.column.Type.HoldsNumbers() {
		c.numbers = v.Floats
	} else if c.column.Type.HoldsStrings() {
		c.strings = v.Strings
	}
	c.allocate(memory, v.Len())
	var cell []byte
	for row := range c.written {
		cell = v.AppendCell(cell[:0], row)
		c.written[row] = string(cell)
	}
	switch {
	case c.numbers != nil && (v.Kind == tableformat.Float || v.Kind == tableformat.Integer):
		c.takeNumbers(v)
	case c.numbers != nil:
		for row := range c.numbers {
			cell = v.AppendCell(cell[:0], row)
			c.readNumber(row, cell)
			c.seen.Respelled = c.seen.Respelled || len(cell) > 0
		}
		c.noteRange()
	case c.strings != nil:
		for row := range c.strings {
			cell = v.AppendText(cell[:0], row)
			c.strings[row] = ""
			c.readWord(row, bytes.TrimSpace(cell))
			c.seen.Respelled = c.seen.Respelled || len(c.strings[row]) != len(cell)
		}
	}
}

// largestExact is the largest whole number that a float64 is sure to hold.
const largestExact = 1 << 53

func (c *columnDecoder) takeNumbers(v *tableformat.Vector) {
	for row, whole := range v.Ints {
		c.numbers[row] = float64(whole)
		if v.IsNull(row) {
			c.numbers[row] = math.NaN()
		} else if whole > largestExact || whole < -largestExact {
			c.seen.Respelled = true
		}
	}
	blanks, infinities := c.noteRange()
	c.seen.Senses[sense.Blank] += blanks
	c.seen.Senses[sense.Number] += int64(len(c.numbers)) - blanks - infinities
}
