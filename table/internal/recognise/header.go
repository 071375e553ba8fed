package recognise

import (
	"slices"
	"strings"

	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
)

// A headerSearch tells the header from titles, comments, units and rows by their likeness to the
// rows further down.
type headerSearch struct {
	records []Record
	width   int
	usual   []sense.Look // for each column, in the rows further down
	filled  int          // the fewest cells that one of those rows fills
	blanks  bool         // delimit the cells, so that prose has cells too
	like    *frame.Schema
}

const (
	// rowsPastHeader is how many rows in a run show that no header is to come. Fewer may be settings.
	rowsPastHeader = 4
	// rowCells is how many cells set a row apart from a setting such as "Serial,1234".
	rowCells = 3
	// mostKnownNames bounds the search of a model's names, each of which is compared with all.
	mostKnownNames = 64
)

func newHeaderSearch(records []Record, blanks bool, like *frame.Schema) *headerSearch {
	body, width := bodyOf(records)
	h := &headerSearch{records: records, width: width, usual: make([]sense.Look, width), filled: width, blanks: blanks, like: like}
	for j := range h.usual {
		var seen [sense.Looks]int
		for _, r := range body {
			seen[sense.LookOf(r.Cell(j))]++
		}
		seen[sense.LooksMissing] = 0
		h.usual[j] = sense.Look(slices.Index(seen[:], slices.Max(seen[:])))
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

func (h *headerSearch) compare(r Record) (l likeness) {
	for j := range r.Cells {
		cell := r.Cell(j)
		if len(cell) > 0 {
			l.filled++
		}
		if j >= h.width || !h.usual[j].IsValue() {
			continue
		}
		switch found := sense.LookOf(cell); {
		case found == sense.LooksWord:
			l.misfits++
		case found == sense.LooksTime && h.usual[j] == sense.LooksTime:
			l.times++
			l.values++
		case found != sense.LooksMissing:
			l.values++
		}
	}
	return l
}

// header returns the index of the record that names the columns, or -1.
func (h *headerSearch) header() int {
	hasValues := slices.ContainsFunc(h.usual, sense.Look.IsValue)
	best := -1
	highest := 0
	rows := 0 // since the best
	for i, r := range h.records {
		if h.isProse(r) {
			continue
		}
		l := h.compare(r)
		expectsRows := rows > 0 || best >= 0 && highest >= h.width
		switch {
		case !hasValues && 2*l.filled >= h.width:
			return i
		case best < 0 && rows == 0 && h.numbersColumns(i):
			return i
		case l.times > 0 || l.misfits == 0 || l.misfits < l.values && expectsRows:
			if l.values > 0 && l.filled >= min(h.filled, rowCells) && len(r.Cells) >= min(h.width, rowCells) {
				rows++
			}
			if rows == rowsPastHeader {
				return best
			}
		case 2*l.filled >= h.filled && 2*len(r.Cells) >= h.width:
			// Of equals the later is the nearer to the rows, unless a row came between them.
			if score := h.score(r); score > highest || score == highest && rows == 0 {
				best = i
				highest = score
				rows = 0
			}
		}
	}
	return best
}

// isProse reports whether a record is a sentence, whose cells are no columns.
func (h *headerSearch) isProse(r Record) bool {
	cells := len(r.Cells)
	return r.IsComment && (cells != h.width || h.width == 1) || h.blanks && (cells > h.width || cells < h.width-1)
}

// numbersColumns reports whether record i counts up, and the next is neither names nor whole numbers too.
func (h *headerSearch) numbersColumns(i int) bool {
	if !countsUp(h.records[i]) {
		return false
	}
	if i+1 == len(h.records) {
		return true
	}
	next := h.records[i+1]
	l := h.compare(next)
	hasNames := l.values == 0 && l.misfits > 0 && 2*h.score(next) > h.width
	return !hasNames && !next.consistsOf("0123456789- ")
}

// countsUp reports whether the cells are 1, 2, 3… or 0, 1, 2…, after a blank one at most.
func countsUp(r Record) bool {
	first := 0
	if len(r.Cell(0)) == 0 {
		first = 1
	}
	_, start, _ := sense.Of(r.Cell(first), false)
	for j := first; j < len(r.Cells); j++ {
		if meaning, x, _ := sense.Of(r.Cell(j), false); meaning != sense.Number || x != start+float64(j-first) {
			return false
		}
	}
	return len(r.Cells) > first+1 && (start == 0 || start == 1)
}

// score counts the cells that could be names: the distinct words that are not units.
func (h *headerSearch) score(r Record) int {
	names := map[string]bool{}
	known := 0
	for j := range r.Cells {
		name := string(r.Cell(j))
		if name != "" && !isUnit(name) {
			names[name] = true
		}
		if h.like != nil && j < mostKnownNames && frame.Has(h.like, name) {
			known++
		}
	}
	return max(1, min(len(names), h.width)) + known
}

var units = strings.Fields(`- 1 s sec min h hr ms m mm cm km ft in g kg t l L ml V mV A mA W kW MW kWh Hz rpm Pa kPa hPa MPa
	bar mbar barg psi C F K degC degF deg degT ppm ppb pct unit units none Avg Smp Tot TS RN`)

// longestUnit is in bytes. A longer cell with a unit's symbol is a name and its unit.
const longestUnit = 8

func isUnit(cell string) bool {
	isBracketed := strings.ContainsAny(cell[:1], "[(") && strings.ContainsAny(cell[len(cell)-1:], "])")
	hasSymbol := len(cell) <= longestUnit && strings.ContainsAny(cell, "/%°µ")
	letters := strings.TrimLeft(cell, "0123456789")
	isWidth := letters != cell && len(letters) == 1 && strings.ContainsAny(letters, "sdn") // 15s, as gauges give a column's width and type
	return isBracketed || hasSymbol || isWidth || slices.Contains(units, cell)
}
