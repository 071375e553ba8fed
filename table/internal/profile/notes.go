package profile

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/infer"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/timeline"
)

type notes struct {
	*infer.Plan
	list note.List
}

// How many columns a note names.
const (
	mostLacking  = 5
	mostWithCode = 3
)

func (n *notes) add(kind note.Kind, template string, values ...any) {
	n.list = append(n.list, note.New(kind, template, values...))
}

// addSighted notes some sightings, if there are any, and ends with where the first was.
func (n *notes) addSighted(s frame.Sighting, kind note.Kind, template string, values ...any) {
	if s.Count == 0 {
		return
	}
	where := " (first at {place})"
	if s.Count == 1 {
		where = " ({place})"
	}
	n.add(kind, template+where, append(values, s.Place.In(n.Files))...)
}

// addCounted is addSighted for a template whose only field is the count.
func (n *notes) addCounted(s frame.Sighting, kind note.Kind, template string) {
	n.addSighted(s, kind, template, s.Count)
}

func (n *notes) onFiles() {
	for _, part := range n.Parts {
		for _, said := range slices.Concat(part.Stated.Notes, part.Notes) {
			n.list = append(n.list, inFile(part.Name, said))
		}
		var lacking []string
		for j, column := range n.Schema.Columns {
			if !part.Has[j] {
				lacking = append(lacking, strconv.Quote(column.Name))
			}
		}
		if lacking != nil {
			n.add(note.ColumnsLacking, "{file} lacks {columns}, read as blank in its rows", part.Name, phrase.List(lacking, mostLacking))
		}
	}
}

// inFile puts the name of the file before a note.
func inFile(name string, said note.Note) note.Note {
	placed := note.New(said.Kind, "{file}: ", name)
	placed.Template += said.Template
	maps.Copy(placed.Fields, said.Fields)
	return placed
}

func (n *notes) onRows(seen *tally.Tally) {
	n.addCounted(seen.BlankRows, note.LinesSkipped, "skipped {lines:blank row}")
	n.addCounted(seen.Comments, note.LinesSkipped, "skipped {lines:comment line}")
	n.addCounted(seen.Headers, note.LinesSkipped, "skipped {lines:repeated header}")
	n.addCounted(seen.Remarks, note.LinesSkipped, "skipped {cells:cell} beside the table")
	n.addCounted(seen.ShortRows, note.ShortRows, "the cells at the end of {rows:short row} were read as blank")
	n.addSighted(seen.Untimed, note.UntimedRows, "left out {rows:row} with no readable time, such as {value:quoted}",
		seen.Untimed.Count, frame.Shortened(seen.Untimed.Cell))
}

var dateOrders = map[string]string{"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}

func (n *notes) onTimes(filed *timeline.Timeline) {
	schema := &n.Schema
	if schema.DateOrder != "" && !n.FixedOrder {
		n.add(note.DateOrderFound, "dates were read as {order}", dateOrders[schema.DateOrder])
	}
	if schema.HasTime() && !schema.HasCalendar() && n.Settings.Like == nil {
		role := schema.Time[0].Role
		unit := cmp.Or(map[string]string{frame.RoleClock: "times of day", frame.RoleStopwatch: "minutes and seconds"}[role], role)
		n.add(note.NoDates, "{column:quoted} has no dates and was read as {unit}", schema.TimeName(), unit)
	}
	if n.DropsZone {
		n.add(note.OtherZone, "the model's log had no time zone, so {column:quoted} was read as it is written, without its zone", schema.TimeName())
	}
	n.addCounted(filed.Midnights, note.TimesMended, "moved {rows:midnight} from the start of the day to its end, where the log has it")
	n.addCounted(filed.Fallbacks, note.TimesMended, "clocks went back an hour, so {rows:row} kept the file's order")
}

func (n *notes) onSteps(filed *timeline.Timeline, p *Profile, step time.Duration) {
	switch back := filed.Backward; {
	case back.Count == 0:
	case filed.Forward == 0:
		n.add(note.RowsSorted, "the rows run newest first and were read from the oldest")
	default:
		n.addCounted(back, note.RowsSorted, "the time steps backward at {rows:row}")
		n.list[len(n.list)-1].Template += "; the rows were sorted by time"
	}
	if p.Absent > 0 {
		n.add(note.AbsentSteps, "the usual step is {step}, and the log lacks {steps:such step}", phrase.Duration(step), p.Absent)
	}
	switch {
	case p.Repeated == 0 || slices.ContainsFunc(n.Schema.Columns, func(c frame.Column) bool { return c.IsGroup }):
	case timeline.OftenRepeats(p.Repeated, p.Rows) && n.Settings.Like == nil:
		n.add(note.RepeatedTimes, "the time repeats in {rows:row}; if they are separate series, name their column with {@Group}", p.Repeated)
	default:
		n.add(note.RepeatedTimes, "the time repeats in {rows:row}", p.Repeated)
	}
}

// A codeUse is where one missing-value code was met.
type codeUse struct {
	code    string
	cells   int64
	columns []string
}

// onColumns reports each code once, however many columns have it.
func (n *notes) onColumns(seen *tally.Tally) {
	var uses []*codeUse
	byCode := map[string]*codeUse{}
	count := func(code, column string, cells int64) {
		if cells == 0 {
			return
		}
		use := byCode[code]
		if use == nil {
			use = &codeUse{code: code}
			byCode[code] = use
			uses = append(uses, use)
		}
		use.cells += cells
		use.columns = append(use.columns, strconv.Quote(column))
	}
	for j, column := range n.Schema.Columns {
		c := &seen.Columns[j]
		for _, code := range column.Missing {
			count(strconv.FormatFloat(code, 'g', -1, 64), column.Name, c.Codes[code])
		}
		for _, w := range c.Words {
			if w.Meaning == sense.Absent || w.Meaning == sense.Fault && column.Type.HoldsNumbers() {
				count(strconv.Quote(w.Cell), column.Name, w.Count)
			}
		}
		if column.Type.HoldsNumbers() {
			n.onWords(column.Name, c, sense.Word, note.StrayWords,
				"column {column:quoted}: {cells:cell} without a number, such as {value:quoted}, read as missing")
			n.onWords(column.Name, c, sense.Limit, note.BeyondLimit,
				"column {column:quoted}: {cells:cell} beyond a limit, such as {value:quoted}, read as half of a lower limit or as an upper one; in a target they are bounds")
			n.onWords(column.Name, c, sense.Undetected, note.BeyondLimit,
				"column {column:quoted}: {cells:cell} below detection, such as {value:quoted}, read as missing; in a target they are bounds")
			n.onMarks(j, c)
		}
	}
	for _, use := range uses {
		n.add(note.MissingCode, "{code} was read as missing in {cells:cell} of {columns}", use.code, use.cells, phrase.List(use.columns, mostWithCode))
	}
}

// onWords notes the cells of a column of numbers that have the given meaning.
func (n *notes) onWords(name string, c *tally.Column, meaning sense.Sense, kind note.Kind, template string) {
	if words := c.WordsOf(meaning); words != nil {
		all := frame.Sighting{Count: c.Senses[meaning], Place: words[0].Place}
		n.addSighted(all, kind, template, name, all.Count, frame.Shortened(words[0].Cell))
	}
}

func (n *notes) onMarks(j int, c *tally.Column) {
	if n.Settings.Decimal != "" || len(n.Parts) > 1 {
		return
	}
	name := n.Schema.Columns[j].Name
	switch comma := n.Parts[0].Commas[j]; {
	case !comma && c.Marks[numparse.CommaOrGroup] > 0:
		n.add(note.ThousandsMark,
			"column {column:quoted}: the comma in numbers like {value} was read as grouping thousands; pass {@Decimal=,} if it marks decimals", name, c.Unsure.Cell)
	case comma && c.Marks[numparse.PointOrGroup] > 0:
		n.add(note.ThousandsMark,
			"column {column:quoted}: the point in numbers like 1.234 was read as grouping thousands; pass {@Decimal=.} if it marks decimals", name)
	}
}
