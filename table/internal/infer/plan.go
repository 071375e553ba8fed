// Package infer settles how files are to be decoded: their columns' types, decimal marks and
// missing-value codes, and their time. It guesses from the first rows, and revises the guess by
// what a survey of all rows has seen.
package infer

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/clock"
	"github.com/mercer/mercer/table/internal/decode"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/tally"
)

// A Plan is one for decoding, with what may yet be revised in it.
type Plan struct {
	decode.Plan
	// Spelled marks the columns that a survey keeps as written. It may be nil.
	Spelled []bool
	// FixedOrder says that the order of dates was given, and not found.
	FixedOrder bool
	// UnknownCode reports a code for a column that is absent. That is no error if it turns out to be a tag.
	UnknownCode error

	fixedType   []bool
	seeksCodes  []bool
	sureOfOrder bool
	mend        bool
}

// Guess returns the plan that the options and the first rows suggest.
func Guess(files recognise.Files, s *settings.Parsed) (*Plan, error) {
	p := &Plan{sureOfOrder: true, mend: true}
	p.Settings = s
	if err := p.matchColumns(files); err != nil {
		return nil, err
	}
	columns := len(p.Schema.Columns)
	p.fixedType = make([]bool, columns)
	p.seeksCodes = linalg.Filled(columns, true)
	p.Crowded = make([]atomic.Bool, columns)
	p.Schema.DateOrder = s.DateOrder
	p.Schema.Logged = files[0].Names
	if s.Like != nil {
		p.followModel(s.Like)
	}
	p.FixedOrder = p.Schema.DateOrder != ""
	if err := p.chooseTime(); err != nil {
		return nil, err
	}
	p.DropsZone = p.dropsZone()
	p.Schema.Zoned = p.Schema.HasCalendar() && p.HasZone()
	p.markGroup()
	p.markNames()
	p.markCategories()
	if s.Like != nil && files[0].Columnar == nil { // which spares a prediction a second reading
		for _, column := range p.Schema.Columns {
			p.Spelled = append(p.Spelled, column.Type == frame.Time || column.IsGroup)
		}
	}
	for _, part := range p.Parts {
		part.Commas = make([]bool, columns)
		p.reviseMarks(part, tally.New(columns))
	}
	if err := p.declareCodes(); err != nil {
		return nil, err
	}
	// The head may end inside a quoted cell. A real fault will show again in the survey.
	if seen, err := p.TallyHead(); err == nil {
		p.reviseMarks(p.Parts[0], seen)
		p.reviseTypes(seen)
		p.reviseOrder(seen)
	}
	return p, nil
}

// TallyHead counts what is in the first rows.
func (p *Plan) TallyHead() (*tally.Tally, error) {
	first := p.Parts[0]
	piece, err := p.Decode(first, first.Head, nil)
	return piece.Seen, err
}

// matchColumns makes the schema's columns those of all the files, matched by name.
func (p *Plan) matchColumns(files recognise.Files) error {
	for number, file := range files {
		part := &decode.Part{File: file, Number: number}
		p.Parts = append(p.Parts, part)
		p.Files = append(p.Files, file.Name)
		if shared := p.addColumns(part); number > 0 && shared == 0 {
			return note.Fail(note.BadData, "{file} has none of the columns of {first}; several files must be pieces of one log", file.Name, p.Files[0])
		}
	}
	for _, part := range p.Parts {
		part.Has = make([]bool, len(p.Schema.Columns))
		for _, j := range part.ColumnOf {
			part.Has[j] = true
		}
	}
	return nil
}

// addColumns returns how many of the part's columns the schema had already.
func (p *Plan) addColumns(part *decode.Part) (shared int) {
	known := &frame.Schema{Columns: slices.Clip(p.Schema.Columns)}
	taken := map[int]bool{}
	for _, name := range part.Names {
		j := frame.Index(known, name)
		if j < 0 || taken[j] {
			j = len(p.Schema.Columns)
			p.Schema.Columns = append(p.Schema.Columns, frame.Column{Name: name, Type: frame.Number})
		} else {
			shared++
		}
		taken[j] = true
		part.ColumnOf = append(part.ColumnOf, j)
	}
	return shared
}

func (p *Plan) followModel(like *frame.Schema) {
	for _, known := range like.Columns {
		j := frame.Index(&p.Schema, known.Name)
		if j < 0 || known.Type == frame.Time || known.Type == frame.Empty {
			continue
		}
		column := &p.Schema.Columns[j]
		column.Type = known.Type
		column.Missing, column.MissingWords = known.Missing, known.MissingWords
		column.IsGroup = known.IsGroup
		p.fixedType[j] = true
		p.seeksCodes[j] = false
	}
	p.Schema.DateOrder = cmp.Or(p.Schema.DateOrder, like.DateOrder)
}

// markGroup leaves it to whoever uses the group to report its absence.
func (p *Plan) markGroup() {
	j := frame.Index(&p.Schema, p.Settings.Group)
	if p.Settings.Group == "" || j < 0 || p.fixedType[j] {
		return
	}
	p.Schema.Columns[j].Type = frame.Category
	p.Schema.Columns[j].IsGroup = true
	p.fixedType[j] = true
}

// markNames reads the names of a long table as words, even if they look like numbers.
func (p *Plan) markNames() {
	pivot := p.Settings.Pivot
	for _, name := range pivot[:max(0, len(pivot)-1)] {
		if j := frame.Index(&p.Schema, name); j >= 0 && !p.fixedType[j] {
			p.Schema.Columns[j].Type = frame.Category
			p.fixedType[j] = true
		}
	}
}

// sampleRows is how many rows show what a column is like, where the whole file need not decide.
const sampleRows = 100

// FirstRows returns the first part that has rows, and the first cells of each column of the schema.
func (p *Plan) FirstRows() (*decode.Part, []clock.Sample) {
	first := slices.IndexFunc(p.Parts, func(part *decode.Part) bool { return len(part.Head.Text) > 0 })
	part := p.Parts[max(0, first)]
	samples := make([]clock.Sample, len(p.Schema.Columns))
	for j, column := range p.Schema.Columns {
		samples[j].Name = column.Name
		samples[j].IsElapsed = slices.Contains(part.Stated.Elapsed, column.Name)
	}
	for i, j := range part.ColumnOf {
		samples[j].IsElapsed = samples[j].IsElapsed || part.Stated.Sheet != nil && slices.Contains(part.Stated.Sheet.Elapsed, i)
	}
	records := part.FirstRecords()
	records = records[:min(len(records), sampleRows)]
	for i, j := range part.ColumnOf {
		samples[j].Cells = slices.Grow(samples[j].Cells, len(records))
		for k := range records {
			if !records[k].IsComment {
				samples[j].Cells = append(samples[j].Cells, records[k].Cell(i))
			}
		}
	}
	return part, samples
}

// cellError takes the remedy as a template with its values.
func (p *Plan) cellError(at frame.Sighting, want, remedy string, values ...any) error {
	return &frame.CellError{
		File:   p.Files[at.Place.File()],
		Line:   at.Place.Line(),
		Column: p.Schema.Columns[at.Column].Name,
		Value:  at.Cell,
		Want:   want,
		Remedy: note.New(note.BadData, remedy, values...),
	}
}
