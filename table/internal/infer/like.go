package infer

import (
	"bytes"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/tally"
)

// markCategories takes the word of a format that declares them, or that stores digits such as 001 as text.
func (p *Plan) markCategories() {
	first := p.Parts[0]
	if first.Stated.Kinds == nil {
		return
	}
	_, samples := p.FirstRows()
	for i, kind := range first.Stated.Kinds {
		isCategory := i < len(first.Stated.Categories) && first.Stated.Categories[i] ||
			kind == tableformat.String && arePadded(samples[first.ColumnOf[i]].Cells)
		if j := first.ColumnOf[i]; isCategory && !p.fixedType[j] {
			p.Schema.Columns[j].Type = frame.Category
			p.fixedType[j] = true
		}
	}
}

// arePadded reports cells of digits alone, some with a zero in front.
func arePadded(cells [][]byte) bool {
	hasOthers := func(cell []byte) bool { return len(bytes.Trim(cell, "0123456789")) > 0 }
	isPadded := func(cell []byte) bool { return len(cell) > 1 && cell[0] == '0' }
	return slices.ContainsFunc(cells, isPadded) && !slices.ContainsFunc(cells, hasOthers)
}

// reviseFlags reports whether a column turned out to hold true and false where the model had numbers.
// They are then 1 and 0. Among numbers they stay stray words, as where a spreadsheet's formula failed.
func (p *Plan) reviseFlags(seen *tally.Tally) (changed bool) {
	isOther := func(w *tally.Word) bool { return !word.IsFlag(w.Cell) }
	for j, column := range p.Schema.Columns {
		c := &seen.Columns[j]
		if !p.fixedType[j] || column.Type != frame.Number || c.Numbers() > 0 {
			continue
		}
		if words := c.WordsOf(sense.Word); words != nil && !slices.ContainsFunc(words, isOther) {
			p.FlagsAsNumbers = append(p.FlagsAsNumbers, j)
			changed = true
		}
	}
	return changed
}

// dropsZone reports times that have a zone, for a model whose log had only the clock on the wall.
func (p *Plan) dropsZone() bool {
	like := p.Settings.Like
	return like != nil && like.HasCalendar() && !like.Zoned && p.HasZone()
}

// modelTime returns the parts of the model's time. Durations are seconds, in whatever unit its log counted.
func (p *Plan) modelTime() []frame.TimePart {
	parts := slices.Clone(p.Settings.Like.Time)
	if len(parts) == 1 && timeparse.Unit(parts[0].Role) != time.Second {
		name := p.Schema.Columns[frame.Index(&p.Schema, parts[0].Column)].Name
		if slices.Contains(p.Parts[0].Stated.Elapsed, name) {
			parts[0].Role = "seconds"
		}
	}
	return parts
}
