package long

import (
	"bytes"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
)

// A tag is one column of one series.
type tag struct {
	readings
	name    string
	isLabel bool
	hold    int64 // how long a reading lasts

	// The latest reading that a row has taken, if there is one.
	seen bool
	time int64
	cell []byte
}

// A series turns the readings of its tags into rows.
type series struct {
	name   string
	tags   []*tag // by column; nil for one without readings
	last   int64  // the time of the last row
	begun  bool   // a row has taken a reading of an input
	newest int64  // the time of the latest such
	ahead  int64  // by how much the clock on the wall then was
}

// upcoming returns the times of the next readings of an input and of a label.
func (s *series) upcoming(from *disk) (input, label int64) {
	input, label = never, never
	for _, t := range s.tags {
		switch {
		case t == nil:
		case t.isLabel:
			label = min(label, t.next(from))
		default:
			input = min(input, t.next(from))
		}
	}
	return input, label
}

// nextRow returns the time of a series' next row, or never. If more readings may come, rows that only
// hold values go on without them.
func (p *Pivoter) nextRow(s *series, mayGoOn bool) int64 {
	input, label := s.upcoming(&p.disk)
	if p.Shared {
		return min(input, label)
	}
	step := int64(p.Step)
	onGrid := func(at int64) int64 { return at + modulo(int64(p.Phase)-at, step) }
	row := int64(never)
	if s.begun && onGrid(s.last+1)-s.newest < p.pause && (mayGoOn || min(input, label) != never) {
		row = onGrid(s.last + 1)
	} else if input != never {
		row = onGrid(input)
	}
	if label <= row-step && label != never { // while the inputs are silent
		return label
	}
	return row
}

// appendRow takes the readings up to a time, and appends their row. A label also goes to the last
// row before it, if that is within a step and has the latest readings of the inputs.
func (p *Pivoter) appendRow(text []byte, s *series, at int64) []byte {
	nextInput := int64(never)
	for _, t := range s.tags {
		if t != nil && !t.isLabel {
			p.takeUntil(s, t, at)
			nextInput = min(nextInput, t.next(&p.disk))
		}
	}
	for _, t := range s.tags {
		if t != nil && t.isLabel {
			t.seen = false
			p.takeUntil(s, t, p.labelsUntil(s, at, nextInput))
		}
	}
	s.last = at
	text = p.appendStart(text, s, frame.Moment{Instant: at, Wall: at + s.ahead})
	for _, t := range s.tags {
		text = append(text, p.delimiter)
		if t != nil && t.seen && at-t.time < t.hold {
			text = append(text, t.cell...)
		}
	}
	return append(text, '\n')
}

// labelsUntil returns the time of the last label that a row takes. One without inputs takes only its own.
func (p *Pivoter) labelsUntil(s *series, row, nextInput int64) int64 {
	if !s.begun || row-s.newest >= p.pause {
		return row
	}
	return max(row, min(row+int64(p.Step), nextInput)-1)
}

func (p *Pivoter) takeUntil(s *series, t *tag, until int64) {
	for t.next(&p.disk) <= until {
		p.use(s, t, t.take())
	}
}

// use makes a reading its tag's current one.
func (p *Pivoter) use(s *series, t *tag, one reading) {
	at, cell := one.time(), one.cell()
	if p.codes[one[qualityAt]].isBad {
		cell = nil
	}
	switch {
	case !t.seen:
	case t.isLabel && len(cell) == 0:
		return
	case t.time == at && !bytes.Equal(t.cell, cell):
		p.conflicts++
	case t.time != at && t.isLabel:
		p.overtaken++
	}
	t.seen, t.time, t.cell = true, at, cell
	if !s.begun || !t.isLabel && at >= s.newest {
		s.begun, s.newest, s.ahead = !t.isLabel, at, one.ahead()
	}
}

// appendStart appends a row's time and series.
func (p *Pivoter) appendStart(text []byte, s *series, at frame.Moment) []byte {
	text = p.appendTime(text, at)
	if p.group >= 0 {
		text = delimited.AppendCell(append(text, p.delimiter), s.name, p.delimiter)
	}
	return text
}

func (p *Pivoter) appendTime(text []byte, at frame.Moment) []byte {
	switch {
	case !p.source.HasCalendar():
		return numparse.Append(text, float64(at.Instant)/float64(timeparse.Unit(p.source.Time[0].Role)), false)
	case p.source.Zoned:
		return at.InZone().AppendFormat(text, time.RFC3339Nano)
	}
	return tableformat.AppendTime(text, at.InZone(), tableformat.Time)
}
