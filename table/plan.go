package table

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
)

// A plan says how the cells of some files become values. It starts as a guess from their first
// rows, and is revised by what a survey of all rows has seen.
type plan struct {
	*settings
	like        *Schema
	schema      Schema
	parts       []*part
	files       []string
	timeColumns []int  // parallel to schema.Time
	fixedType   []bool // by the model
	seeksCodes  []bool
	spelled     []bool // the columns that a survey keeps as written; it may be nil
	fixedOrder  bool
	sureOfOrder bool
	mend        bool
	crowded     []atomic.Bool // the columns of text in which a survey has seen all the words that it counts
	memory      slab.Slab     // open while a survey keeps the rows
	seen        *tally        // of all rows, once they are read
}

func newPlan(parts []*part, s *settings) (*plan, error) {
	p := &plan{settings: s, like: s.Like, parts: parts, mend: true, sureOfOrder: true}
	if err := checkOptions(parts, s); err != nil {
		return nil, err
	}
	if err := p.matchColumns(); err != nil {
		return nil, err
	}
	p.fixedType, p.seeksCodes = make([]bool, len(p.schema.Columns)), linalg.Filled(len(p.schema.Columns), true)
	p.crowded = make([]atomic.Bool, len(p.schema.Columns))
	p.schema.DateOrder, p.schema.Logged = s.DateOrder, parts[0].names
	if p.like != nil {
		p.followModel()
	}
	p.fixedOrder = p.schema.DateOrder != ""
	if err := p.chooseTime(); err != nil {
		return nil, err
	}
	if j := p.schema.index(s.Group); s.Group != "" && j >= 0 && !p.fixedType[j] { // whoever uses the group reports its absence
		p.schema.Columns[j].Type, p.schema.Columns[j].IsGroup, p.fixedType[j] = Category, true, true
	}
	if p.like != nil && parts[0].columnar == nil { // which spares a prediction a second reading
		for _, column := range p.schema.Columns {
			p.spelled = append(p.spelled, column.Type == Time || column.IsGroup)
		}
	}
	for _, part := range parts {
		part.commas = make([]bool, len(p.schema.Columns))
		p.reviseMarks(part, newTally(len(p.schema.Columns)))
	}
	if err := p.declareCodes(s.Missing); err != nil {
		return nil, err
	}
	// The head may end inside a quoted cell. A real fault will show again in the survey.
	if _, seen, err := p.decode(parts[0], parts[0].head, nil); err == nil {
		p.reviseMarks(parts[0], seen)
		p.reviseTypes(seen)
		p.reviseOrder(seen)
	}
	return p, nil
}

// matchColumns makes the schema's columns those of all the files, matched by name.
func (p *plan) matchColumns() error {
	for number, part := range p.parts {
		part.number, p.files = number, append(p.files, part.name)
		known, taken := Schema{Columns: slices.Clip(p.schema.Columns)}, map[int]bool{}
		shared := 0
		for _, name := range part.names {
			j := known.index(name)
			if j < 0 || taken[j] {
				j = len(p.schema.Columns)
				p.schema.Columns = append(p.schema.Columns, Column{Name: name, Type: Number})
			} else {
				shared++
			}
			part.columnOf, taken[j] = append(part.columnOf, j), true
		}
		if number > 0 && shared == 0 {
			return fmt.Errorf("%s has none of the columns of %s; several files must be pieces of one log", part.name, p.files[0])
		}
	}
	for _, part := range p.parts {
		part.has = make([]bool, len(p.schema.Columns))
		for _, j := range part.columnOf {
			part.has[j] = true
		}
	}
	return nil
}

func (p *plan) followModel() {
	for _, known := range p.like.Columns {
		if j := p.schema.index(known.Name); j >= 0 && known.Type != Time && known.Type != Empty {
			column := &p.schema.Columns[j]
			column.Type, column.Missing, column.MissingWords = known.Type, known.Missing, known.MissingWords
			column.IsGroup, p.fixedType[j], p.seeksCodes[j] = known.IsGroup, true, false
		}
	}
	if p.schema.DateOrder == "" {
		p.schema.DateOrder = p.like.DateOrder
	}
}

func (p *plan) chooseTime() error {
	named := slices.Clone(p.Time)
	if len(named) == 1 && p.schema.index(named[0]) < 0 {
		if named[0] == none {
			return nil
		}
		named = strings.FieldsFunc(named[0], func(r rune) bool { return r == ',' || r == '+' })
	}
	chosen, err := p.schema.findAll(named)
	if err != nil {
		return &OptionError{"time", strings.Join(p.Time, ","), err.Error()}
	}
	switch {
	case len(chosen) > 0:
		if p.schema.Time = p.searchTime(chosen, true); len(p.schema.Time) < len(chosen) {
			return p.notATime(chosen)
		}
	case p.like != nil && !slices.ContainsFunc(p.like.Time, func(part TimePart) bool { return p.schema.index(part.Column) < 0 }):
		p.schema.Time = slices.Clone(p.like.Time)
	default:
		for j, fixed := range p.fixedType {
			if !fixed {
				chosen = append(chosen, j)
			}
		}
		p.schema.Time = p.searchTime(chosen, false)
	}
	for k, part := range p.schema.Time {
		j := p.schema.index(part.Column)
		p.schema.Columns[j], p.fixedType[j] = Column{Name: p.schema.Columns[j].Name, Type: Time}, true
		p.schema.Time[k].Column, p.timeColumns = p.schema.Columns[j].Name, append(p.timeColumns, j)
		for _, file := range p.parts {
			if !file.has[j] {
				return fmt.Errorf("%s has no column %q, which holds the time of the other files", file.name, part.Column)
			}
		}
	}
	return nil
}

// firstRows samples the first file that has rows.
func (p *plan) firstRows() (*part, [][][]byte) {
	first := max(0, slices.IndexFunc(p.parts, func(part *part) bool { return len(part.head.Text) > 0 }))
	return p.parts[first], p.parts[first].sample(len(p.schema.Columns))
}

// hasZone reports whether the times are instants, and not readings of a local clock.
func (p *plan) hasZone() bool {
	_, sample := p.firstRows()
	for k, j := range p.timeColumns {
		for _, cell := range sample[j] {
			var stamp timeparse.Stamp
			x, _, _ := numparse.Plain(cell, false)
			if isStamp := stamp.Parse(cell); isStamp && stamp.HasZone || !isStamp && x > 1e8 && p.schema.Time[k].Role == roleStamp {
				return true
			}
		}
	}
	return false
}

func (p *plan) searchTime(columns []int, named bool) []TimePart {
	_, all := p.firstRows()
	names, sample := make([]string, len(columns)), make([][][]byte, len(columns))
	for k, j := range columns {
		names[k], sample[k] = p.schema.Columns[j].Name, all[j]
	}
	return findTime(names, sample, named)
}

// notATime blames the first of the chosen columns that took no part in the time.
func (p *plan) notATime(chosen []int) error {
	file, sample := p.firstRows()
	j := chosen[slices.IndexFunc(chosen, func(j int) bool {
		return !slices.ContainsFunc(p.schema.Time, func(part TimePart) bool { return part.Column == p.schema.Columns[j].Name })
	})]
	err := &CellError{File: file.name, Line: file.dataLine, Column: p.schema.Columns[j].Name, Want: "a time or the next part of one",
		Remedy: "write times like 2024-03-04 05:06:07, or name the parts from the year down"}
	if len(sample[j]) > 0 {
		err.Value = string(sample[j][0])
	}
	return err
}

// reviseMarks settles whether 1,234 and 1.234 are fractions: by the other numbers of their column,
// or else of their file. It reports whether any was read the wrong way.
func (p *plan) reviseMarks(file *part, seen *tally) (changed bool) {
	if file.format.Columnar() {
		return false
	}
	lead := func(c *columnTally) int64 { return c.marks[numparse.Comma] - c.marks[numparse.Point] }
	var total, points int64
	for j := range seen.columns {
		total, points = total+lead(&seen.columns[j]), points+seen.columns[j].marks[numparse.Point]
	}
	expected := p.like != nil && p.like.Decimal == "," && file.delimiter != ','
	usual := p.Decimal == "," || p.Decimal == "" && (total > 0 || total == 0 && expected)
	if file.format == tableformat.Text {
		file.comma = usual
	} else { // only numbers stored as text can have a comma
		usual = total > 0 && points == 0
	}
	for j := range seen.columns {
		c, comma := &seen.columns[j], usual
		if p.Decimal == "" && lead(c) != 0 {
			comma = lead(c) > 0
		}
		changed = changed || comma != file.commas[j] && c.marks[numparse.PointOrGroup]+c.marks[numparse.CommaOrGroup] > 0
		file.commas[j] = comma
	}
	if p.schema.Decimal = ""; p.parts[0].comma {
		p.schema.Decimal = ","
	}
	return changed
}

// checkMarks refuses a file whose only clue to its decimal mark is numbers like 1,234.
func (p *plan) checkMarks(file *part, seen *tally) error {
	if p.Decimal != "" || p.like != nil || file.delimiter == ',' {
		return nil
	}
	var unsure *CellError
	for j, c := range seen.columns {
		if c.marks[numparse.Comma]+c.marks[numparse.Point] > 0 {
			return nil
		}
		if c.unsure.count > 0 && unsure == nil {
			c.unsure.column = j
			unsure = p.cellError(c.unsure, "clearly a fraction or thousands", "pass --decimal=, if the comma marks decimals, or else --decimal=.")
		}
	}
	if unsure == nil {
		return nil
	}
	return unsure
}

// reviseTypes reports whether a column was read as numbers and should have been as words, or the reverse.
func (p *plan) reviseTypes(seen *tally) (changed bool) {
	for j := range p.schema.Columns {
		if column := &p.schema.Columns[j]; !p.fixedType[j] {
			inferred := seen.columns[j].inferType()
			changed = changed || inferred.HoldsNumbers() != column.Type.HoldsNumbers()
			column.Type = inferred
		}
	}
	return changed
}

// reviseOrder reports whether the dates were read in the wrong order.
func (p *plan) reviseOrder(seen *tally) (changed bool) {
	if p.fixedOrder || len(seen.dates) == 0 {
		return false
	}
	order, sure := timeparse.ChooseOrder(maps.Keys(seen.dates), float64(seen.rows+seen.untimed.count)/float64(len(seen.dates)))
	if p.during != nil && p.during.Start != nil {
		if within, ok := timeparse.OrderWithin(maps.Keys(seen.dates), p.during.Start.UnixNano(), p.during.End.UnixNano()); ok {
			order, sure = within, true
		}
	}
	changed = p.schema.DateOrder != string(order)
	p.schema.DateOrder, p.sureOfOrder = string(order), sure
	return changed
}

// reviseMending gives up repairs in a file that is out of order anyway, where they are coincidences.
func (p *plan) reviseMending(t *timeline) (changed bool) {
	changed = t.midnights.count+t.fallbacks.count > 0 && 20*t.backward.count >= t.forward
	p.mend = p.mend && !changed
	return changed
}

func (p *plan) newTimeline() *timeline {
	return &timeline{mend: p.mend, clockOnly: p.schema.HasTime() && p.schema.Time[0].Role == roleClock}
}

// check refuses what could only be read by guessing.
func (p *plan) check(seen *tally) error {
	if !p.sureOfOrder {
		file, sample := p.firstRows()
		return fmt.Errorf("%s:%d: column %q: day and month cannot be told apart in dates like %q; pass --date-order dmy or --date-order mdy",
			file.name, file.dataLine, p.schema.Time[0].Column, sample[p.timeColumns[0]][0])
	}
	if seen.untimed.count > max(min(2, seen.rows/2), seen.rows/20) {
		return p.untimedError(seen.untimed)
	}
	for j, c := range seen.columns {
		if strays := c.wordsOf(senseWord); p.schema.Columns[j].Type == Number && len(strays) > 3 && c.senses[senseNumber] == 0 {
			strays[0].column = j
			return p.cellError(strays[0].sighting, "a number", "the model was trained on numbers in this column")
		}
	}
	return nil
}

func (p *plan) untimedError(at sighting) error {
	remedy := "correct it, name another column with --time, or pass --time none"
	if p.schema.DateOrder != "" {
		remedy = "dates were read as " + p.schema.DateOrder + ", so " + strings.Replace(remedy, "correct it", "correct it, pass --date-order", 1)
	}
	return p.cellError(at, "a time", remedy)
}

func (p *plan) cellError(at sighting, want, remedy string) *CellError {
	return &CellError{File: p.files[at.place>>lineBits], Line: at.place & (1<<lineBits - 1),
		Column: p.schema.Columns[at.column].Name, Value: at.cell, Want: want, Remedy: remedy}
}
