package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/tableformat"
)

// A heading is what stands above the rows of a file.
type heading struct {
	names    []string
	written  []string // the cells of the header as they are; nil if there is none
	dataLine int64
	notes    []string

	titles, units []record // the other lines above the header, and those between it and the rows
}

// isName reports whether a cell is written as that of the header is, but for a byte-order mark.
func (h *heading) isName(i int, cell []byte) bool {
	return i < len(h.written) && string(bytes.TrimPrefix(cell, []byte("\ufeff"))) == h.written[i]
}

var errNoTable = errors.New("the file holds no table; was the export cut short?")

// A headerSearch tells the header from titles, comments, units and rows by their likeness to the
// rows further down.
type headerSearch struct {
	records []record
	width   int
	usual   []look // for each column, in the rows further down
	filled  int    // the fewest cells that one of those rows fills
	blanks  bool   // delimit the cells, so that prose has cells too
	like    *Schema
}

// findHeading takes the given line as the header if it is above 0, and none if it is below.
func findHeading(records []record, blanks bool, line int64, s *settings) (heading, error) {
	if len(records) == 0 {
		return heading{}, errNoTable
	}
	search := newHeaderSearch(records, blanks, s.Like)
	at := -1
	if line > 0 {
		if at = slices.IndexFunc(records, func(r record) bool { return r.line == line }); at < 0 {
			return heading{}, &OptionError{"header", s.Header, "that line holds no names"}
		}
	} else if line == 0 {
		at = search.header()
	}
	h := search.headingAt(at)
	if len(h.names) == 0 { // there are only comments
		return h, errNoTable
	}
	return h, tableformat.CheckWidth(len(h.names))
}

func newHeaderSearch(records []record, blanks bool, like *Schema) *headerSearch {
	body, width := bodyOf(records)
	h := &headerSearch{records: records, width: width, usual: make([]look, width), filled: width, blanks: blanks, like: like}
	for j := range h.usual {
		var seen [looks]int
		for _, r := range body {
			seen[lookOf(r.cell(j))]++
		}
		seen[looksMissing] = 0
		h.usual[j] = look(slices.Index(seen[:], slices.Max(seen[:])))
	}
	for _, r := range body {
		h.filled = min(h.filled, h.compare(r).filled)
	}
	return h
}

// A likeness counts a record's cells against what their columns usually hold.
type likeness struct {
	filled, values, times int
	misfits               int // words where values belong
}

func (h *headerSearch) compare(r record) (l likeness) {
	for j := range r.cells {
		cell := r.cell(j)
		if len(cell) > 0 {
			l.filled++
		}
		if j >= h.width || h.usual[j] != looksNumber && h.usual[j] != looksTime {
			continue
		}
		switch found := lookOf(cell); {
		case found == looksWord:
			l.misfits++
		case found == looksTime && h.usual[j] == looksTime:
			l.times++
			l.values++
		case found != looksMissing:
			l.values++
		}
	}
	return l
}

func (h *headerSearch) hasValues() bool {
	return slices.Contains(h.usual, looksNumber) || slices.Contains(h.usual, looksTime)
}

// header returns the index of the record that names the columns, or -1.
func (h *headerSearch) header() int {
	best, highest, rows := -1, 0, 0
	for i, r := range h.records {
		l := h.compare(r)
		if r.comment && (len(r.cells) != h.width || h.width == 1) || h.blanks && (len(r.cells) > h.width || len(r.cells) < h.width-1) {
			continue
		}
		switch {
		case !h.hasValues() && 2*l.filled >= h.width:
			return i
		case best < 0 && rows == 0 && countsUp(r) && (i+1 == len(h.records) || !isWholeNumbers(h.records[i+1])):
			return i
		case l.times > 0 || l.misfits == 0 || l.misfits < l.values && (rows > 0 || best >= 0 && highest >= h.width):
			if l.values > 0 && l.filled >= min(h.filled, 3) && len(r.cells) >= min(h.width, 3) {
				rows++
			}
			if rows == 4 {
				return best
			}
		case 2*l.filled >= h.filled && 2*len(r.cells) >= h.width:
			// Of equals the later is the nearer to the rows, unless a row came between them.
			if score := h.score(r); score > highest || score == highest && rows == 0 {
				best, highest, rows = i, score, 0
			}
		}
	}
	return best
}

// score counts the cells that could be names: the distinct words that are not units.
func (h *headerSearch) score(r record) int {
	names, known := map[string]bool{}, 0
	for j := range r.cells {
		name := string(r.cell(j))
		if name != "" && !isUnit(name) {
			names[name] = true
		}
		if h.like != nil && j < 64 && h.like.index(name) >= 0 {
			known++
		}
	}
	return max(1, min(len(names), h.width)) + known
}

var units = strings.Fields(`- 1 s sec min h hr ms m mm cm km ft in g kg t l L ml V mV A mA W kW MW kWh Hz rpm Pa kPa hPa MPa
	bar mbar barg psi C F K degC degF deg degT ppm ppb pct unit units none Avg Smp Tot TS RN`)

func isUnit(cell string) bool {
	bracketed := strings.ContainsAny(cell[:1], "[(") && strings.ContainsAny(cell[len(cell)-1:], "])")
	return bracketed || len(cell) <= 8 && strings.ContainsAny(cell, "/%°µ") || slices.Contains(units, cell)
}

// countsUp reports whether the cells are 1, 2, 3… or 0, 1, 2…, after a blank one at most.
func countsUp(r record) bool {
	first := 0
	if len(r.cell(0)) == 0 {
		first = 1
	}
	_, start, _ := interpret(r.cell(first), false)
	for j := first; j < len(r.cells); j++ {
		if meaning, x, _ := interpret(r.cell(j), false); meaning != senseNumber || x != start+float64(j-first) {
			return false
		}
	}
	return len(r.cells) > first+1 && (start == 0 || start == 1)
}

func isWholeNumbers(r record) bool {
	return len(bytes.Trim(bytes.Join(r.cells, nil), "0123456789- ")) == 0
}

// headingAt takes the record at the index, or none if it is -1, as the header.
func (h *headerSearch) headingAt(at int) heading {
	found := heading{dataLine: 1}
	var above []record
	if at >= 0 {
		above, found.dataLine = h.records[:at], h.records[at].next
		found.titles = above
		for _, cell := range h.records[at].cells {
			found.written = append(found.written, string(cell))
		}
	}
	for i, r := range h.records[at+1:] {
		l := h.compare(r)
		isTitle := at < 0 && len(r.cells) < h.width && (l.values == 0 || l.misfits > 0)
		isUnits := at >= 0 && i < 3 && l.misfits > 0 && l.times == 0 && (l.values == 0 || l.values < l.misfits && h.score(r) < l.misfits)
		isUnits = isUnits || at >= 0 && i < 3 && len(bytes.Trim(bytes.Join(r.cells, nil), "-= ")) == 0
		if !r.comment && !isTitle && !isUnits {
			break
		}
		if at < 0 {
			found.titles = append(found.titles, r)
		} else {
			found.units = append(found.units, r)
		}
		if found.dataLine = r.next; isUnits {
			found.notes = append(found.notes, fmt.Sprintf("line %d, below the names, holds units or the like and was skipped", r.line))
		} else {
			above = append(slices.Clip(above), r)
		}
	}
	if len(above) > 0 {
		found.notes = append(found.notes, "skipped "+phrase.Counted(int64(len(above)), "line")+" of titles or comments above the table")
	}
	h.name(&found, at)
	return found
}

func (h *headerSearch) name(found *heading, at int) {
	if at < 0 {
		var logged []string
		if h.like != nil {
			for _, column := range h.like.Columns {
				if !column.Joined {
					logged = append(logged, column.Name)
				}
			}
		}
		if h.like != nil && len(h.like.Logged) == h.width {
			logged = distinctNames(h.like.Logged)
		}
		if found.names = logged; len(logged) == h.width {
			found.notes = append(found.notes, "there is no header, so the columns are taken to be those of the model's log, in order")
		} else {
			found.names = distinctNames(make([]string, h.width))
			found.notes = append(found.notes, "there is no header, so the columns are named c1, c2, …")
		}
		return
	}
	header := h.records[at]
	for j := range header.cells {
		found.names = append(found.names, string(header.cell(j)))
	}
	if bare := strings.TrimLeft(found.names[0], "# "); header.comment && bare != "" {
		found.names[0] = bare
	}
	// Blanks cut "2024-03-04 05:06" in two, below one name.
	if j := slices.Index(h.usual, looksTime); h.blanks && len(found.names) == h.width-1 && 0 <= j && j < h.width-1 && h.usual[j+1] == looksTime {
		found.names = slices.Insert(found.names, j+1, "clock")
		found.written = slices.Insert(found.written, j+1, "clock")
	}
	for j := len(found.names); j < h.width && h.usual[j] == looksMissing; j++ {
		found.names, found.written = append(found.names, ""), append(found.written, "")
	}
	plain := found.names
	found.names = distinctNames(plain)
	for j, name := range plain {
		if name != "" && name != found.names[j] {
			found.notes = append(found.notes, fmt.Sprintf("two columns are named %q; the later is called %q", name, found.names[j]))
		}
	}
}

// distinctNames names blank columns by their position and numbers repeated names.
func distinctNames(names []string) []string {
	distinct, taken := make([]string, len(names)), map[string]bool{}
	for j, name := range names {
		if name == "" {
			name = "c" + strconv.Itoa(j+1)
		}
		distinct[j] = name
		for n := 2; taken[distinct[j]]; n++ {
			distinct[j] = name + "_" + strconv.Itoa(n)
		}
		taken[distinct[j]] = true
	}
	return distinct
}
