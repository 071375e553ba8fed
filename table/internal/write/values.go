package write

import (
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/transcript"
)

// writeValues writes a format whose cells have types.
func (l *layout) writeValues(team parallel.Team, w io.Writer, format *tableformat.Format, rows frame.Scan) error {
	t := tableformat.Table{
		Titles: l.otherValues(l.titles),
		Units:  l.otherValues(l.units),
		Team:   team,
		Memory: l.from.Memory,

		Originals:  l.originals,
		Dropped:    l.dropped,
		HeaderLine: l.from.Heading.HeaderLine,
	}
	for k, column := range l.columns {
		t.Columns = append(t.Columns, tableformat.Column{Name: l.names[k], Kind: column.Stored, Place: column.Place, IsCopy: column.Place > 0 && !column.Changed})
	}
	t.Blocks = func(yield func(tableformat.Block) error) error {
		return rows(func(b *frame.Batch) error { return yield(l.block(b, !format.Columnar())) })
	}
	return t.Write(w, format)
}

// block takes whether the format can keep a word among numbers. If it were inlined, the calls in its
// closure would not be, which costs a tenth of writing.
//
//go:noinline
func (l *layout) block(b *frame.Batch, keepsWords bool) tableformat.Block {
	cell := func(i, k int) tableformat.Value {
		v := &b.Columns[k]
		column := &l.columns[k]
		switch {
		case v.Numbers != nil && !math.IsNaN(v.Numbers[i]):
			if column.Stored == tableformat.Integer {
				return tableformat.Value{Kind: tableformat.Integer, Int: int64(v.Numbers[i])}
			}
			return tableformat.FloatValue(v.Numbers[i])
		case v.Strings != nil:
			return l.valueOf(v.Strings[i], column, keepsWords)
		case frame.Written(v) != nil && column.Stored == tableformat.String && l.from.IsColumnar: // whose spaces are its own
			return l.valueOf(string(delimited.Unquote([]byte(frame.Written(v)[i]))), column, keepsWords)
		case frame.Written(v) != nil:
			return l.valueOf(string(delimited.Clean([]byte(frame.Written(v)[i]))), column, keepsWords)
		case column.Type == frame.Time && column.Stored == tableformat.Instant:
			return tableformat.Value{Kind: column.Stored, Int: b.Time[i]}
		case column.Type == frame.Time:
			return tableformat.Value{Kind: column.Stored, Int: b.Wall(i)}
		}
		return tableformat.Value{}
	}
	block := tableformat.Block{Len: b.Len, Cell: cell}
	if places := frame.OriginOf(b).Places; places != nil {
		block.Lines = func(i int) int64 { return places[i].Line() }
	}
	return block
}

// otherValues converts the lines that are neither names nor rows.
func (l *layout) otherValues(records []recognise.Record) (rows [][]tableformat.Value) {
	for _, r := range records {
		if r.NamesDelimiter() {
			continue
		}
		if l.from.Dialect.Delimiter == delimited.Blanks && len(r.Cells) != len(l.from.Heading.Names) { // prose, and not cells
			r.Cells = [][]byte{r.Text}
		}
		row := make([]tableformat.Value, len(r.Cells))
		for j := range row {
			cell := r.Cell(j)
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
func (l *layout) valueOf(cell string, column *transcript.Column, keepsWords bool) tableformat.Value {
	if cell == "" {
		return tableformat.Value{}
	}
	switch column.Stored {
	case tableformat.String:
	case tableformat.Bool:
		if strings.EqualFold(cell, "false") {
			return tableformat.Value{Kind: tableformat.Bool}
		}
		if strings.EqualFold(cell, "true") {
			return tableformat.Value{Kind: tableformat.Bool, Int: 1}
		}
	case tableformat.Integer:
		if whole, err := strconv.ParseInt(cell, 10, 64); err == nil {
			return tableformat.Value{Kind: tableformat.Integer, Int: whole}
		}
	case tableformat.Float:
		if v, ok := floatOf(cell, column.Comma, keepsWords); ok {
			return v
		}
	default:
		if instant, ok := instantOf(cell, l.from.DateOrder); ok {
			return tableformat.Value{Kind: column.Stored, Int: instant}
		}
	}
	return tableformat.Value{Kind: tableformat.String, Text: cell}
}

func floatOf(cell string, comma, keepsWords bool) (tableformat.Value, bool) {
	switch meaning, x, _ := sense.Of([]byte(cell), comma); {
	case meaning == sense.Absent:
		return tableformat.Value{}, true
	case meaning == sense.Number || meaning == sense.Limit && !keepsWords:
		return tableformat.FloatValue(x), true
	case (cell == "+Inf" || cell == "-Inf") && !keepsWords: // as a columnar file's are spelled
		x, _ = strconv.ParseFloat(cell, 64)
		return tableformat.FloatValue(x), true
	}
	return tableformat.Value{}, false
}

func instantOf(cell string, order timeparse.Order) (int64, bool) {
	var stamp timeparse.Stamp
	if !stamp.Parse([]byte(cell)) || !stamp.HasDate {
		return 0, false
	}
	midnight, ok := stamp.Date.Midnight(order)
	return midnight + stamp.Clock - stamp.Offset, ok
}
