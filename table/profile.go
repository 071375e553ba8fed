package table

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/phrase"
)

// A Profile describes what a [File] holds and how it was read.
type Profile struct {
	Rows int64 `json:"rows"`
	// Time names the time's columns. It is nil without one, and Start and End without a calendar.
	Time  *string    `json:"time"`
	Start *time.Time `json:"start"`
	End   *time.Time `json:"end"`

	Step     float64 `json:"step_seconds"`   // the median step between distinct times
	Absent   int64   `json:"absent_steps"`   // steps of that length that have no row
	Backward int64   `json:"backward_steps"` // rows that are earlier than the one above them
	Repeated int64   `json:"repeated_times"` // rows that have the time of another

	Columns []ColumnProfile `json:"columns"`
	// Notes says in plain words what was skipped, repaired or read as missing.
	Notes []string `json:"notes"`
}

// A ColumnProfile describes the values of one column.
type ColumnProfile struct {
	Name    string   `json:"name"`
	Type    Type     `json:"type"`
	Missing int64    `json:"missing"`
	Min     *float64 `json:"min"` // nil unless the column has numbers
	Max     *float64 `json:"max"`
	// Distinct counts the words of a category or a text, up to 10,000.
	Distinct int `json:"distinct,omitempty"`
}

// describe takes the times as the files have them and as they are yielded.
func (p *plan) describe(seen *tally, filed, yielded *timeline) *Profile {
	profile := &Profile{Rows: seen.rows, Backward: filed.backward.count, Notes: []string{}}
	for j := range p.schema.Columns {
		profile.Columns = append(profile.Columns, describeColumn(&p.schema.Columns[j], &seen.columns[j], seen.rows))
	}
	if p.schema.HasTime() {
		profile.Time = new(p.schema.TimeName())
	}
	if p.schema.HasCalendar() && seen.rows > 0 {
		profile.Start, profile.End = new(inZone(filed.earliest[0], filed.earliest[1])), new(inZone(filed.latest[0], filed.latest[1]))
	}
	if yielded.backward.count == 0 {
		profile.Step = time.Duration(yielded.steps.typical()).Seconds()
		profile.Absent, profile.Repeated = yielded.steps.absent(), yielded.repeated
	}
	n := notes{plan: p, list: profile.Notes}
	n.onFiles()
	n.onRows(seen)
	n.onTimes(filed, profile)
	n.onColumns(seen)
	profile.Notes = n.list
	return profile
}

func describeColumn(column *Column, c *columnTally, rows int64) ColumnProfile {
	described := ColumnProfile{Name: column.Name, Type: column.Type}
	if column.Type.HoldsStrings() {
		described.Missing = c.senses[senseBlank] + c.senses[senseAbsent]
		described.Distinct = len(c.words) - len(c.wordsOf(senseAbsent))
	} else if column.Type.HoldsNumbers() {
		span, n := c.values(column)
		if described.Missing = rows - n; n > 0 {
			described.Min, described.Max = &span.lo, &span.hi
		}
	}
	return described
}

type notes struct {
	*plan
	list []string
}

func (n *notes) add(format string, args ...any) {
	n.list = append(n.list, fmt.Sprintf(format, args...))
}

// at says where the first of some sightings was.
func (n *notes) at(s sighting) string {
	if s.count == 1 {
		return "(" + describePlace(n.files, s.place) + ")"
	}
	return "(first at " + describePlace(n.files, s.place) + ")"
}

func (n *notes) onFiles() {
	for _, part := range n.parts {
		for _, note := range slices.Concat(part.stated.Notes, part.notes) {
			n.add("%s: %s", part.name, note)
		}
		var lacking []string
		for j, column := range n.schema.Columns {
			if !part.has[j] {
				lacking = append(lacking, strconv.Quote(column.Name))
			}
		}
		if lacking != nil {
			n.add("%s lacks %s, read as blank in its rows", part.name, phrase.List(lacking, 5))
		}
	}
}

func (n *notes) onRows(seen *tally) {
	for _, kind := range []struct {
		sighting
		noun, format string
	}{
		{seen.blankRows, "blank row", "skipped %s %s"},
		{seen.comments, "comment line", "skipped %s %s"},
		{seen.headers, "repeated header", "skipped %s %s"},
		{seen.shortRows, "short row", "the cells at the end of %s were read as blank %s"},
	} {
		if kind.count > 0 {
			n.add(kind.format, phrase.Counted(kind.count, kind.noun), n.at(kind.sighting))
		}
	}
	if s := seen.untimed; s.count > 0 {
		n.add("left out %s with no readable time, such as %q %s", phrase.Counted(s.count, "row"), shortened(s.cell), n.at(s))
	}
}

func (n *notes) onTimes(filed *timeline, profile *Profile) {
	if n.schema.DateOrder != "" && !n.fixedOrder {
		n.add("dates were read as %s", map[string]string{"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}[n.schema.DateOrder])
	}
	if n.schema.HasTime() && !n.schema.HasCalendar() && n.like == nil {
		unit := n.schema.Time[0].Role
		if filed.clockOnly {
			unit = "times of day"
		}
		n.add("%q has no dates and was read as %s", n.schema.TimeName(), unit)
	}
	if s := filed.midnights; s.count > 0 {
		n.add("moved %s from the start of the day to its end, where the log has it %s", phrase.Counted(s.count, "midnight"), n.at(s))
	}
	if s := filed.fallbacks; s.count > 0 {
		n.add("clocks went back an hour, so %s kept the file's order %s", phrase.Counted(s.count, "row"), n.at(s))
	}
	if n.samples {
		return
	}
	switch s := filed.backward; {
	case s.count == 0:
	case filed.forward == 0:
		n.add("the rows run newest first and were read from the oldest")
	default:
		n.add("the time steps backward at %s %s; the rows were sorted by time", phrase.Counted(s.count, "row"), n.at(s))
	}
	if profile.Absent > 0 {
		n.add("the usual step is %s, and the log lacks %s", spoken(time.Duration(profile.Step*1e9)), phrase.Counted(profile.Absent, "such step"))
	}
	switch repeated := phrase.Counted(profile.Repeated, "row"); {
	case profile.Repeated == 0 || slices.ContainsFunc(n.schema.Columns, func(c Column) bool { return c.IsGroup }):
	case 3*profile.Repeated > profile.Rows && n.like == nil:
		n.add("the time repeats in %s; if they are separate series, name their column with --group", repeated)
	default:
		n.add("the time repeats in %s", repeated)
	}
}

// onColumns reports each code once, however many columns have it.
func (n *notes) onColumns(seen *tally) {
	var codes []string
	cells, columns := map[string]int64{}, map[string][]string{}
	count := func(code, column string, times int64) {
		if times > 0 && cells[code] == 0 {
			codes = append(codes, code)
		}
		if cells[code] += times; times > 0 {
			columns[code] = append(columns[code], strconv.Quote(column))
		}
	}
	for j, column := range n.schema.Columns {
		c := &seen.columns[j]
		for _, code := range column.Missing {
			count(strconv.FormatFloat(code, 'g', -1, 64), column.Name, c.codes[code])
		}
		for _, w := range c.words {
			if w.meaning == senseAbsent || w.meaning == senseFault && column.Type.HoldsNumbers() {
				count(strconv.Quote(w.cell), column.Name, w.count)
			}
		}
		if column.Type.HoldsNumbers() {
			n.onNumbers(j, c)
		}
	}
	for _, code := range codes {
		n.add("%s was read as missing in %s of %s", code, phrase.Counted(cells[code], "cell"), phrase.List(columns[code], 3))
	}
}

func (n *notes) onNumbers(j int, c *columnTally) {
	name := n.schema.Columns[j].Name
	for _, kind := range []struct {
		meaning sense
		format  string
	}{
		{senseWord, "column %q: %s without a number, such as %q, read as missing %s"},
		{senseLimit, "column %q: %s beyond a limit, such as %q, read as half of a lower limit or as an upper one %s"},
	} {
		if words := c.wordsOf(kind.meaning); words != nil {
			first := sighting{count: c.senses[kind.meaning], place: words[0].place}
			n.add(kind.format, name, phrase.Counted(first.count, "cell"), shortened(words[0].cell), n.at(first))
		}
	}
	if commas := n.parts[0].commas[j]; n.Decimal == "" && len(n.parts) == 1 {
		if !commas && c.marks[numparse.CommaOrGroup] > 0 {
			n.add("column %q: the comma in numbers like %s was read as grouping thousands; pass --decimal=, if it marks decimals", name, c.unsure.cell)
		} else if commas && c.marks[numparse.PointOrGroup] > 0 {
			n.add("column %q: the point in numbers like 1.234 was read as grouping thousands; pass --decimal=. if it marks decimals", name)
		}
	}
}
