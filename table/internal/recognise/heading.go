package recognise

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/settings"
)

// A Heading is what stands above the rows of a file.
type Heading struct {
	Names      []string
	Written    []string // the cells of the header as they are; nil if there is none
	HeaderLine int64    // 0 if there is none
	DataLine   int64
	Notes      note.List

	Titles, Units []Record // the other lines above the header, and those between it and the rows
}

// IsName reports whether a cell is written as that of the header is, but for a byte-order mark.
func (h *Heading) IsName(i int, cell []byte) bool {
	return i < len(h.Written) && string(bytes.TrimPrefix(cell, []byte("\ufeff"))) == h.Written[i]
}

func (h *Heading) note(kind note.Kind, template string, values ...any) {
	h.Notes = append(h.Notes, note.New(kind, template, values...))
}

var errNoTable = note.Fail(note.BadData, "the file holds no table; was the export cut short?")

func (h *Heading) checkNames() error {
	if len(h.Names) == 0 {
		return errNoTable
	}
	return tableformat.CheckWidth(len(h.Names))
}

// findHeading takes a line in the form of [settings.Parsed.HeaderLine].
func findHeading(records []Record, blanks bool, line int64, s *settings.Parsed) (Heading, error) {
	if len(records) == 0 {
		return Heading{}, errNoTable
	}
	search := newHeaderSearch(records, blanks, s.Like)
	var at int
	switch line {
	case settings.NoHeader:
		at = -1
	case settings.FindHeader:
		at = search.header()
	default:
		at = slices.IndexFunc(records, func(r Record) bool { return r.line == line })
		if at < 0 {
			return Heading{}, frame.BadOption("Header", s.Header, "that line holds no names")
		}
	}
	var found Heading
	if at < 0 {
		found = search.withoutHeader()
	} else {
		found = search.withHeader(at)
	}
	return found, found.checkNames()
}

func (h *Heading) noteTitles(lines int) {
	if lines > 0 {
		h.note(note.LinesSkipped, "skipped {lines:line} of titles or comments above the table", lines)
	}
}

func (h *headerSearch) withoutHeader() Heading {
	found := Heading{DataLine: 1}
	for _, r := range h.records {
		l := h.compare(r)
		isTitle := len(r.Cells) < h.width && (l.values == 0 || l.misfits > 0)
		if !r.IsComment && !isTitle {
			break
		}
		found.Titles = append(found.Titles, r)
		found.DataLine = r.next
	}
	found.noteTitles(len(found.Titles))
	found.Names = h.modelNames()
	if len(found.Names) == h.width {
		found.note(note.NoHeader, "there is no header, so the columns are taken to be those of the model's log, in order")
	} else {
		found.Names = frame.DistinctNames(make([]string, h.width))
		found.note(note.NoHeader, "there is no header, so the columns are named c1, c2, …")
	}
	return found
}

// modelNames returns the columns of the model's log, if there is a model.
func (h *headerSearch) modelNames() (names []string) {
	if h.like == nil {
		return nil
	}
	if len(h.like.Logged) == h.width {
		return frame.DistinctNames(h.like.Logged)
	}
	for _, column := range h.like.Columns {
		if !column.Joined {
			names = append(names, column.Name)
		}
	}
	return names
}

// mostUnitLines is how far below the names a line may still describe the columns.
const mostUnitLines = 3

// withHeader takes the record at the index as the header.
func (h *headerSearch) withHeader(at int) Heading {
	header := h.records[at]
	found := Heading{HeaderLine: header.line, DataLine: header.next, Titles: h.records[:at]}
	skipped := at
	for i, r := range h.records[at+1:] {
		isUnits := i < mostUnitLines && h.holdsUnits(r)
		if !r.IsComment && !isUnits {
			break
		}
		found.Units = append(found.Units, r)
		found.DataLine = r.next
		if isUnits {
			found.note(note.LinesSkipped, "line {line}, below the names, holds units or the like and was skipped", r.line)
		} else {
			skipped++
		}
	}
	found.noteTitles(skipped)
	h.name(&found, header)
	return found
}

// holdsUnits also takes a rule of dashes for units.
func (h *headerSearch) holdsUnits(r Record) bool {
	l := h.compare(r)
	isWords := l.misfits > 0 && l.times == 0 && (l.values == 0 || l.values < l.misfits && h.score(r) < l.misfits)
	return isWords || r.consistsOf("-= ")
}

func (h *headerSearch) name(found *Heading, header Record) {
	var names []string
	for j, cell := range header.Cells {
		names = append(names, string(header.Cell(j)))
		found.Written = append(found.Written, string(cell))
	}
	if bare := strings.TrimLeft(names[0], "# "); header.IsComment && bare != "" {
		names[0] = bare
	}
	if j := h.splitClock(); j >= 0 && len(names) == h.width-1 {
		names = slices.Insert(names, j, "clock")
		found.Written = slices.Insert(found.Written, j, "clock")
	}
	for j := len(names); j < h.width && h.usual[j] == sense.LooksMissing; j++ {
		names = append(names, "")
		found.Written = append(found.Written, "")
	}
	found.Names = frame.DistinctNames(names)
	for j, name := range names {
		if name != "" && name != found.Names[j] {
			found.note(note.ColumnRenamed, "two columns are named {name:quoted}; the later is called {later:quoted}", name, found.Names[j])
		}
	}
}

// splitClock returns the column of the second half where blanks cut "2024-03-04 05:06" in two, or -1.
func (h *headerSearch) splitClock() int {
	date := slices.Index(h.usual, sense.LooksTime)
	if h.blanks && 0 <= date && date < h.width-1 && h.usual[date+1] == sense.LooksTime {
		return date + 1
	}
	return -1
}
