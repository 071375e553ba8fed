package table

import (
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/delimited"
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
func (l *layout) writeValues(w io.Writer, format tableformat.Format, rows rowScan) error {
	columns := make([]tableformat.Column, len(l.columns))
	for k, column := range l.columns {
		columns[k] = tableformat.Column{Name: column.name, Kind: column.stored}
	}
	keepsWords := format != tableformat.Parquet && format != tableformat.NumPy
	row := make([]tableformat.Value, len(columns))
	return tableformat.Write(w, format, columns, func(yield func([]tableformat.Value) error) error {
		return rows(func(b *Batch) error {
			for i := range b.Len {
				for k := range row {
					switch v, column := &b.Columns[k], &l.columns[k]; {
					case v.Numbers != nil && !math.IsNaN(v.Numbers[i]):
						row[k] = tableformat.Value{Kind: tableformat.Float, Float: v.Numbers[i]}
					case v.Strings != nil:
						row[k] = l.valueOf(v.Strings[i], column, keepsWords)
					case v.written != nil:
						row[k] = l.valueOf(string(delimited.Clean([]byte(v.written[i]))), column, keepsWords)
					case column.kind == Time:
						row[k] = tableformat.Value{Kind: tableformat.Time, Int: b.Wall(i)}
					default:
						row[k] = tableformat.Value{}
					}
				}
				if err := yield(row); err != nil {
					return err
				}
			}
			return nil
		})
	})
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
		v.Float, ok = x, meaning == senseNumber || meaning == senseLimit && !keepsWords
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
