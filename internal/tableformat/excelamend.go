package tableformat

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/note"
)

// mostLoadedCells take about 3 GB once the library has loaded them.
const mostLoadedCells = 10_000_000

// An amendedBook is an input, loaded whole. The first failure sticks.
type amendedBook struct {
	*excelize.File
	sheet *Sheet
	err   error
}

// amendExcel writes the changed and the new cells into the input's workbook, and leaves all else.
func (t *Table) amendExcel(w io.Writer) error {
	original := t.Originals[0]
	if len(t.Originals) > 1 {
		return t.writeExcel(w)
	}
	book, err := openWorkbook(original.Content)
	if err != nil {
		return err
	}
	if _, hasMacros := book.Pkg.Load("xl/vbaProject.bin"); hasMacros { // which an .xlsx must not
		return t.writeExcel(w)
	}
	if cells := spannedCells(markupOf(book, original.Sheet.Name)); cells > mostLoadedCells {
		return note.Fail(note.TooLarge, "the sheet spans {cells:cell}, and only {limit} can be kept with their formatting; write .csv or .parquet", cells, mostLoadedCells)
	}
	b := &amendedBook{File: book, sheet: original.Sheet}
	if err := recovered(func() error { return b.amend(t) }); err != nil {
		return err
	}
	// Formulas may depend on the cells that were filled.
	return cmp.Or(b.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}), b.Write(w))
}

func (b *amendedBook) check(err error) { b.err = cmp.Or(b.err, err) }

func (b *amendedBook) cell(column, row int) string {
	name, err := excelize.CoordinatesToCellName(column, row)
	b.check(err)
	return name
}

func (b *amendedBook) amend(t *Table) error {
	places, cleared := b.placeColumns(t)
	err := t.Blocks(func(block Block) error {
		for i := 0; i < block.Len && block.Lines != nil; i++ {
			row := b.sheet.Row(block.Lines(i))
			for j, column := range t.Columns {
				if !column.IsCopy {
					b.set(b.cell(places[j], row), block.Cell(i, j), column.Place > 0)
				}
			}
			for _, column := range cleared {
				b.set(b.cell(column, row), Value{}, false)
			}
		}
		return b.err
	})
	return cmp.Or(err, b.err)
}

// placeColumns gives each new column the place of a dropped one, or one beyond the widest row, and
// names it there. It also returns the places that are left over.
func (b *amendedBook) placeColumns(t *Table) (places, cleared []int) {
	header, last := 0, b.sheet.Width
	if t.HeaderLine > 0 {
		header = b.sheet.Row(t.HeaderLine)
	}
	cleared = slices.Clone(t.Dropped)
	name := func(place int, v Value) {
		if header == 0 {
			return
		}
		style, err := b.GetCellStyle(b.sheet.Name, b.cell(max(1, place-1), header))
		b.check(cmp.Or(err, b.SetCellStyle(b.sheet.Name, b.cell(place, header), b.cell(place, header), style)))
		b.set(b.cell(place, header), v, false)
	}
	for _, column := range t.Columns {
		place := column.Place
		switch {
		case place == 0 && len(cleared) > 0:
			place, cleared = cleared[0], cleared[1:]
		case place == 0:
			last++
			place = last
		case !column.IsCopy: // each row is to have its own value
			b.check(b.UnmergeCell(b.sheet.Name, b.cell(place, b.sheet.Row(t.Originals[0].DataLine)), b.cell(place, sheetRows)))
		}
		if column.Place == 0 {
			name(place, Value{Kind: String, Text: column.Name})
		}
		places = append(places, place)
	}
	for _, place := range cleared {
		name(place, Value{})
	}
	return places, cleared
}

// set stores text as text. A cell that may be the input's stays if it says the same, since it may be a formula.
func (b *amendedBook) set(cell string, v Value, mayStay bool) {
	if mayStay {
		stored, err := b.GetCellValue(b.sheet.Name, cell, excelize.Options{RawCellValue: true})
		b.check(err)
		x, _, isNumber := numparse.Plain([]byte(stored), false)
		if v.Kind == Null || v.Kind == Float && isNumber && x == v.float() || v.Kind == String && strings.TrimSpace(stored) == v.Text {
			return
		}
	}
	switch v.Kind {
	case Null:
		b.check(b.SetCellDefault(b.sheet.Name, cell, ""))
	case Float: // which SetCellFloat would cut to 15 digits
		b.check(b.SetCellDefault(b.sheet.Name, cell, string(appendFloat(nil, v.float()))))
	case Bool:
		b.check(b.SetCellBool(b.sheet.Name, cell, v.Int != 0))
	default:
		b.check(b.SetCellStr(b.sheet.Name, cell, v.Text))
	}
}
