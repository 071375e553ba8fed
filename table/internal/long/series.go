package long

import (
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
	hold    int64   // how long a reading lasts
	current reading // the latest that a row has taken
	seen    bool    // there is one
}

// A series turns the readings of its tags into rows.
type series struct {
	name   string
	tags   []*tag // by column; nil for one without readings
	last   int64  // the time of the last row
	newest reading
	begun  bool // there is a newest reading of an input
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
	if s.begun && onGrid(s.last+1)-s.newest.time < p.pause && (mayGoOn || min(input, label) != never) {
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
	p.rows++
	text = p.appendTime(text, frame.Moment{Instant: at, Wall: at + int64(s.newest.ahead)*int64(time.Second)})
	if p.group >= 0 {
		text = delimited.AppendCell(append(text, p.delimiter), s.name, p.delimiter)
	}
	for _, t := range s.tags {
		text = append(text, p.delimiter)
		if t != nil && t.seen && at-t.current.time < t.hold {
			text = delimited.AppendRaw(text, t.current.cell, p.delimiter)
		}
	}
	return append(text, '\n')
}

// labelsUntil returns the time of the last label that a row takes. One without inputs takes only its own.
func (p *Pivoter) labelsUntil(s *series, row, nextInput int64) int64 {
	if !s.begun || row-s.newest.time >= p.pause {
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
	if p.codes[one.quality].isBad {
		one.cell = ""
	}
	switch {
	case t.isLabel && t.seen && one.cell == "":
		return
	case !t.seen || t.current.cell == one.cell:
	case t.current.time == one.time:
		p.conflicts++
	case t.isLabel:
		p.overtaken++
	}
	t.current, t.seen = one, true
	if !s.begun || !t.isLabel && one.time >= s.newest.time {
		s.newest = one
		s.begun = !t.isLabel
	}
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
