package infer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/clock"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/timeline"
)

// chooseTime takes the columns that were named, or else the model's, or else those that it finds.
func (p *Plan) chooseTime() error {
	named := p.Settings.Time
	if len(named) == 1 && !frame.Has(&p.Schema, named[0]) {
		if named[0] == settings.None {
			return nil
		}
		named = strings.FieldsFunc(named[0], func(r rune) bool { return r == ',' || r == '+' })
	}
	chosen, err := frame.FindAll(&p.Schema, named)
	if err != nil {
		return frame.BadOptionFor("Time", strings.Join(p.Settings.Time, ","), err)
	}
	switch {
	case len(chosen) > 0:
		p.Schema.Time, _ = p.searchTime(chosen, true)
		if len(p.Schema.Time) < len(chosen) {
			return p.notATime(chosen)
		}
	case p.hasModelTime():
		p.Schema.Time = p.modelTime()
	case p.rememberedTime() != nil:
		p.Schema.Time, _ = p.searchTime(p.rememberedTime(), true)
	default:
		for j, fixed := range p.fixedType {
			if !fixed {
				chosen = append(chosen, j)
			}
		}
		var rival string
		if p.Schema.Time, rival = p.searchTime(chosen, false); rival != "" {
			return note.Fail(note.BadData, "{file}: both {one:quoted} and {other:quoted} could be the time of the samples; name the one at which they were taken with {@Time}",
				p.Files[0], p.Schema.TimeName(), rival)
		}
	}
	return p.markTime()
}

func (p *Plan) hasModelTime() bool {
	like := p.Settings.Like
	return like != nil && !slices.ContainsFunc(like.Time, func(part frame.TimePart) bool { return !frame.Has(&p.Schema, part.Column) })
}

// rememberedTime returns the columns that timed a model's labels, if the table has them.
func (p *Plan) rememberedTime() []int {
	like := p.Settings.Like
	if like == nil || like.Sampling.Time == "" {
		return nil
	}
	columns, _ := frame.FindAll(&p.Schema, strings.Split(like.Sampling.Time, ","))
	return columns
}

// searchTime takes a table that lacks its model's time for one of lab values.
func (p *Plan) searchTime(columns []int, named bool) (parts []frame.TimePart, rival string) {
	_, all := p.FirstRows()
	var samples []clock.Sample
	for _, j := range columns {
		samples = append(samples, all[j])
	}
	log := cmp.Or(p.Settings.Log, p.Settings.Like)
	if log != nil && !log.HasTime() {
		log = nil
	}
	return clock.Find(samples, named, log)
}

// markTime gives the columns of the time their type.
func (p *Plan) markTime() error {
	for k, part := range p.Schema.Time {
		j := frame.Index(&p.Schema, part.Column)
		name := p.Schema.Columns[j].Name
		p.Schema.Columns[j] = frame.Column{Name: name, Type: frame.Time}
		p.Schema.Time[k].Column = name
		p.fixedType[j] = true
		p.TimeColumns = append(p.TimeColumns, j)
		for _, file := range p.Parts {
			if !file.Has[j] {
				return note.Fail(note.BadData, "{file} has no column {column:quoted}, which holds the time of the other files", file.Name, part.Column)
			}
		}
	}
	return nil
}

// notATime blames the first of the chosen columns that took no part in the time.
func (p *Plan) notATime(chosen []int) error {
	unused := slices.IndexFunc(chosen, func(j int) bool {
		return !slices.ContainsFunc(p.Schema.Time, func(part frame.TimePart) bool { return part.Column == p.Schema.Columns[j].Name })
	})
	if unused < 0 {
		return frame.BadOption("Time", strings.Join(p.Settings.Time, ","), "name each column once")
	}
	return p.cellError(p.firstCell(chosen[unused]), "a time or the next part of one",
		"write times like 2024-03-04 05:06:07, or name the parts from the year down")
}

func (p *Plan) firstCell(j int) frame.Sighting {
	part, samples := p.FirstRows()
	at := frame.Sighting{Place: frame.PlaceOf(part.Number, part.DataLine), Column: j}
	if cells := samples[j].Cells; len(cells) > 0 {
		at.Cell = string(cells[0])
	}
	return at
}

// HasZone reports whether the times are instants, and not readings of a local clock.
func (p *Plan) HasZone() bool {
	if p.DropsZone {
		return false
	}
	_, samples := p.FirstRows()
	for k, j := range p.TimeColumns {
		if slices.ContainsFunc(samples[j].Cells, func(cell []byte) bool { return clock.IsInstant(cell, p.Schema.Time[k].Role) }) {
			return true
		}
	}
	return false
}

// reviseOrder reports whether the dates were read in the wrong order.
func (p *Plan) reviseOrder(seen *tally.Tally) (changed bool) {
	if p.FixedOrder || len(seen.Dates) == 0 {
		return false
	}
	dates := maps.Keys(seen.Dates)
	rowsPerDay := float64(seen.Rows+seen.Untimed.Count) / float64(len(seen.Dates))
	order, sure := timeparse.ChooseOrder(dates, rowsPerDay)
	if during := p.Settings.During; during != nil {
		if within, ok := timeparse.OrderWithin(dates, during.Start, during.End); ok {
			order, sure = within, true
		}
	}
	changed = p.Schema.DateOrder != string(order)
	p.Schema.DateOrder = string(order)
	p.sureOfOrder = sure
	return changed
}

// orderlySteps is how many steps forward a file that is in order has for each one back.
const orderlySteps = 20

// reviseMending gives up repairs in a file that is out of order anyway, where they are coincidences.
func (p *Plan) reviseMending(t *timeline.Timeline) (changed bool) {
	changed = t.HasMended() && orderlySteps*t.Backward.Count >= t.Forward
	p.mend = p.mend && !changed
	return changed
}

// NewTimeline returns one for a reading of the files from their start.
func (p *Plan) NewTimeline() *timeline.Timeline {
	t := &timeline.Timeline{Mend: p.mend}
	if p.Schema.HasTime() {
		t.Wrap = map[string]int64{frame.RoleClock: timeparse.Day, frame.RoleStopwatch: int64(time.Hour)}[p.Schema.Time[0].Role]
	}
	return t
}

// A few rows without a time are totals and the like, as is one for every rowsPerUntimed. More show a wrong column.
const (
	fewUntimed     = 2
	rowsPerUntimed = 20
)

// CheckTimes refuses dates whose order is unknown, and more than a few rows without a time.
func (p *Plan) CheckTimes(seen *tally.Tally) error {
	if !p.sureOfOrder {
		at := p.firstCell(p.TimeColumns[0])
		return note.Fail(note.BadData,
			"{place}: column {column:quoted}: day and month cannot be told apart in dates like {value:quoted}; pass {@DateOrder=dmy} or {@DateOrder=mdy}",
			at.Place.In(p.Files), p.Schema.Time[0].Column, at.Cell)
	}
	if seen.Untimed.Count <= max(min(fewUntimed, seen.Rows/2), seen.Rows/rowsPerUntimed) {
		return nil
	}
	const otherColumn = "name another column with {@Time}, or pass {@Time=none}"
	if p.Schema.DateOrder == "" {
		return p.cellError(seen.Untimed, "a time", "correct it, "+otherColumn)
	}
	return p.cellError(seen.Untimed, "a time", "dates were read as {order}, so correct it, pass {@DateOrder}, "+otherColumn, p.Schema.DateOrder)
}
