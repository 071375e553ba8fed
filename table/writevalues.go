package table

import (
	"bytes"
	"context"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
)

// storedKind is how a column of this type is stored by a format that has types.
func storedKind(t Type) tableformat.Kind {
	switch t {
	case Number, Empty:
		return tableformat.Float
	case Flag:
		return tableformat.Bool
	case Time:
		return tableformat.Time
	}
	return tableformat.String
}

// writeValues writes a format whose cells have types.
func (l *layout) writeValues(ctx context.Context, w io.Writer, format tableformat.Format, rows rowScan) error {
	t := tableformat.Table{Team: parallel.NewTeam(ctx, l.from.threads), Memory: l.from.memory}
	t.Titles, t.Units = l.otherValues(l.titles), l.otherValues(l.units)
	for _, column := range l.columns {
		t.Columns = append(t.Columns, tableformat.Column{Name: column.name, Kind: column.stored})
	}
	keepsWords := !format.Columnar()
	t.Blocks = func(yield func(tableformat.Block) error) error {
		return rows(func(b *Batch) error {
			return yield(tableformat.Block{Len: b.Len, Cell: func(i, k int) tableformat.Value {
				switch v, column := &b.Columns[k], &l.columns[k]; {
				case v.Numbers != nil && !math.IsNaN(v.Numbers[i]):
					if column.stored == tableformat.Integer {
						return tableformat.Value{Kind: tableformat.Integer, Int: int64(v.Numbers[i])}
					}
					return tableformat.FloatValue(v.Numbers[i])
				case v.Strings != nil:
					return l.valueOf(v.Strings[i], column, keepsWords)
				case v.written != nil && column.stored == tableformat.String && l.from.isColumnar: // whose spaces are its own
					return l.valueOf(string(delimited.Unquote([]byte(v.written[i]))), column, keepsWords)
				case v.written != nil:
					return l.valueOf(string(delimited.Clean([]byte(v.written[i]))), column, keepsWords)
				case column.kind == Time:
					return tableformat.Value{Kind: column.stored, Int: b.Wall(i)}
				}
				return tableformat.Value{}
			}})
		})
	}
	return t.Write(w, format)
}

// otherValues converts the lines that are neither names nor rows.
func (l *layout) otherValues(records []record) (rows [][]tableformat.Value) {
	for _, r := range records {
		if r.namesDelimiter() {
			continue
		}
		if l.from.dialect.delimiter == delimited.Blanks && len(r.cells) != len(l.from.heading.names) { // prose, and not cells
			r.cells = [][]byte{r.text}
		}
		row := make([]tableformat.Value, len(r.cells))
		for j := range row {
			cell := r.cell(j)
			if x, _, isNumber := numparse.Plain(cell, false); isNumber && bytes.Equal(numparse.Append(nil, x, false), cell) {
				row[j] = tableformat.FloatValue(x)
			} else if len(cell) > 0 {
				row[j] = tableformat.Value{Kind: tableformat.String, Text: string(cell)}
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// valueOf reads a cell as its column is stored, and as text if it cannot be.
func (l *layout) valueOf(cell string, column *outputColumn, keepsWords bool) tableformat.Value {
	v := tableformat.Value{Kind: column.stored}
	ok := false
	switch column.stored {
	case tableformat.String:
	case tableformat.Bool:
		if ok = strings.EqualFold(cell, "false"); strings.EqualFold(cell, "true") {
			v.Int, ok = 1, true
		}
	case tableformat.Integer:
		whole, err := strconv.ParseInt(cell, 10, 64)
		v.Int, ok = whole, err == nil
	case tableformat.Float:
		meaning, x, _ := interpret([]byte(cell), column.comma)
		if meaning == senseAbsent {
			return tableformat.Value{}
		}
		if (cell == "+Inf" || cell == "-Inf") && !keepsWords { // as a columnar file's are spelled
			x, _ = strconv.ParseFloat(cell, 64)
			meaning = senseNumber
		}
		v, ok = tableformat.FloatValue(x), meaning == senseNumber || meaning == senseLimit && !keepsWords
	default:
		var stamp timeparse.Stamp
		if stamp.Parse([]byte(cell)) && stamp.HasDate {
			v.Int, ok = stamp.Date.Midnight(l.from.order)
			v.Int += stamp.Clock - stamp.Offset
		}
	}
	if cell == "" {
		return tableformat.Value{}
	} else if !ok {
		return tableformat.Value{Kind: tableformat.String, Text: cell}
	}
	return v
}

// storedLike picks the kind for a column of text from its first cells. A time with an offset from
// UTC stays text, which no kind could hold.
func storedLike(column Column, c *columnTally, isDateOnly bool, cells [][]byte) tableformat.Kind {
	var seen [looks]int
	offsets, long := 0, 0
	var stamp timeparse.Stamp
	for _, cell := range cells {
		seen[lookOf(cell)]++
		switch {
		case len(cell) > 15 && strings.Trim(string(cell), "0123456789") == "":
			long++
		case stamp.Parse(cell) && (stamp.HasZone || !stamp.HasDate):
			offsets++
		}
	}
	switch {
	case column.Type == Category && c.holdsFlags():
		return tableformat.Bool
	case column.IsGroup && c.holdsPlainNumbers():
		return tableformat.Float
	case column.Type != Time:
		return storedKind(column.Type)
	case long > 0:
		return tableformat.Integer
	case seen[looksNumber] > seen[looksTime]:
		return tableformat.Float
	case offsets > 0 || seen[looksTime] == 0:
		return tableformat.String
	case isDateOnly:
		return tableformat.Date
	}
	return tableformat.Time
}
