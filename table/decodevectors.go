package table

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
)

// decodeVectors is decode for a block of a columnar file, whose memory it takes over. A row's line
// is its number. Numbers and times are taken as they are, and all else is read as its text would be.
func (p *plan) decodeVectors(team parallel.Team, from *part, block []tableformat.Vector, line int64, keep []bool) (*Batch, *tally, error) {
	d := p.newDecoder(from, block[0].Len(), keep)
	if d.timeAt == nil || d.takeTimes(block) {
		d.batch.Len = len(d.batch.places)
		for row := range d.batch.places {
			d.batch.places[row] = placeOf(from.number, line+int64(row))
		}
	} else if rows := d.readTimes(block, line); len(rows) < block[0].Len() {
		timed := selection{rows: rows, hi: len(rows)}
		for i := range block {
			v := &block[i]
			v.Floats, v.Ints = pick(nil, v.Floats, timed), pick(nil, v.Ints, timed)
			v.Null, v.Strings = pick(nil, v.Null, timed), pick(nil, v.Strings, timed)
		}
	}
	if err := team.For(len(block), func(_, i int) { d.cells[i].readVector(&block[i], &p.memory) }); err != nil {
		return nil, nil, err
	}
	return d.finish(), d.seen, nil
}

// takeTimes reports whether one vector holds a time for every row, and if so converts it.
func (d *decoder) takeTimes(block []tableformat.Vector) bool {
	v := &block[d.timeAt[0]]
	if len(d.timeAt) > 1 || d.schema.Time[0].Role != roleStamp || !v.Kind.IsTime() || slices.Contains(v.Null, true) {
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
	d.batch.Time, v.Unit = v.Ints, time.Nanosecond
	return true
}

// readTimes reads the times from their text, and returns the rows that have one.
func (d *decoder) readTimes(block []tableformat.Vector, line int64) (timed []int32) {
	d.batch.Time, timed = make([]int64, block[0].Len()), make([]int32, 0, block[0].Len())
	texts := make([][]byte, len(d.timeAt))
	for row := range block[0].Len() {
		for k, i := range d.timeAt {
			texts[k] = block[i].AppendText(texts[k][:0], row)
			d.timeCells[k] = bytes.TrimSpace(texts[k])
		}
		here := sighting{count: 1, place: placeOf(d.part.number, line+int64(row))}
		switch bad := d.setTime(); {
		case bad < 0:
			d.batch.places[d.batch.Len], timed = here.place, append(timed, int32(row))
			d.batch.Len++
		case slices.ContainsFunc(block, func(v tableformat.Vector) bool { return len(bytes.TrimSpace(v.AppendText(nil, row))) > 0 }):
			d.setAside(here, bad, func(i int) []byte { return block[i].AppendCell(nil, row) })
		default:
			d.seen.blankRows.add(here)
		}
	}
	return timed
}

func (c *columnDecoder) readVector(v *tableformat.Vector, memory *slab.Slab) {
	if c.column.Type.HoldsNumbers() {
		c.Numbers = v.Floats
	} else if c.column.Type.HoldsStrings() {
		c.Strings = v.Strings
	}
	c.allocate(memory, v.Len())
	var cell []byte
	for row := range c.written {
		cell = v.AppendCell(cell[:0], row)
		c.written[row] = string(cell)
	}
	switch {
	case c.Numbers != nil && (v.Kind == tableformat.Float || v.Kind == tableformat.Integer):
		c.takeNumbers(v)
	case c.Numbers != nil:
		for row := range c.Numbers {
			cell = v.AppendCell(cell[:0], row)
			c.readNumber(row, cell)
			c.respelled = c.respelled || len(cell) > 0
		}
		c.noteRange(c.Numbers)
	case c.Strings != nil:
		for row := range c.Strings {
			cell = v.AppendText(cell[:0], row)
			c.Strings[row] = ""
			c.readWord(row, bytes.TrimSpace(cell))
			c.respelled = c.respelled || len(c.Strings[row]) != len(cell)
		}
	}
}

func (c *columnDecoder) takeNumbers(v *tableformat.Vector) {
	for row, whole := range v.Ints {
		if c.Numbers[row] = float64(whole); v.IsNull(row) {
			c.Numbers[row] = math.NaN()
		} else if whole > 1<<53 || whole < -1<<53 {
			c.respelled = true
		}
	}
	blanks, infinities := c.noteRange(c.Numbers)
	c.senses[senseBlank] += blanks
	c.senses[senseNumber] += int64(len(c.Numbers)) - blanks - infinities
}
