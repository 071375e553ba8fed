package serve

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// records are the rows of a request's body, as text.
type records struct {
	names   []string
	rows    [][]string
	objects []map[string]json.RawMessage // of each row, if the body is JSON
	comma   bool                         // marks decimals
}

var errTooMany = failure{http.StatusRequestEntityTooLarge, note.Fail(note.TooLarge, "a request may have {rows:row} and {cells:cell}; send more of them, each with fewer", mostRows, mostCells)}

func malformed(template string, values ...any) error {
	return failure{http.StatusBadRequest, note.Fail(note.BadData, template, values...)}
}

// parseRecords reads a JSON array of objects, one object or several, or CSV with a header. The text shows which, so curl needs no Content-Type.
func parseRecords(body []byte) (records, error) {
	body = bytes.Trim(bytes.TrimPrefix(body, []byte("\ufeff")), " \r\n")
	switch {
	case len(body) == 0:
		return records{}, malformed("the body is empty; send a JSON array of rows, or CSV with a header")
	case body[0] == '[' || body[0] == '{':
		return parseJSON(body)
	}
	return parseCSV(body)
}

func parseJSON(body []byte) (r records, _ error) {
	decoder, inArray := json.NewDecoder(bytes.NewReader(body)), body[0] == '['
	if inArray {
		_, _ = decoder.Token() // the bracket
	}
	names := map[string]bool{}
	for decoder.More() {
		var object map[string]json.RawMessage
		if err := decoder.Decode(&object); err != nil || object == nil {
			return r, malformed("row {row} is no JSON object; give each row as one, keyed by column, with null for a blank", len(r.objects)+1)
		}
		r.objects = append(r.objects, object)
		for name := range object {
			names[name] = true
		}
		if len(r.objects) > mostRows || len(r.objects)*len(names) > mostCells {
			return r, errTooMany
		}
	}
	end := ""
	if inArray {
		end = "]"
	}
	if string(bytes.TrimSpace(body[decoder.InputOffset():])) != end {
		return r, malformed("the JSON does not end well after row {row}; was it cut short?", len(r.objects))
	}
	r.names = slices.Sorted(maps.Keys(names))
	for _, object := range r.objects {
		row := make([]string, len(r.names))
		for j, name := range r.names {
			row[j] = textOf(object[name])
		}
		r.rows = append(r.rows, row)
	}
	return r, nil
}

// textOf returns a value as a file's cell would have it. A number keeps its digits.
func textOf(value json.RawMessage) (text string) {
	switch {
	case len(value) == 0 || value[0] == 'n':
		return ""
	case value[0] != '"':
		return string(value)
	case bytes.IndexByte(value, '\\') < 0:
		return string(value[1 : len(value)-1])
	}
	_ = json.Unmarshal(value, &text) // the decoder has found it valid
	return text
}

// parseCSV takes for the delimiter whichever the header has most of, and text that is not UTF-8 for Windows-1252.
func parseCSV(body []byte) (r records, err error) {
	if !utf8.Valid(body) {
		body, _ = charmap.Windows1252.NewDecoder().Bytes(body) // any bytes are that
	}
	header, _, _ := bytes.Cut(body, []byte("\n"))
	reader := csv.NewReader(bytes.NewReader(body))
	reader.Comma = slices.MaxFunc([]rune(",;\t"), func(a, b rune) int {
		return bytes.Count(header, []byte{byte(a)}) - bytes.Count(header, []byte{byte(b)})
	})
	reader.FieldsPerRecord = -1
	r.comma = reader.Comma == ';'
	for {
		row, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF) && r.rows == nil:
			return r, malformed("the body has no row; CSV needs a header, and then a line for each")
		case errors.Is(err, io.EOF):
			return r, nil
		case err != nil:
			return r, malformed("row {row}: {cause}", len(r.rows)+1, err)
		case r.names == nil:
			r.names = row
		case len(row) != len(r.names):
			return r, malformed("row {row} has {cells:cell} where the header has {columns:column}", len(r.rows)+1, len(row), len(r.names))
		case len(r.rows) == mostRows || len(r.rows)*len(r.names) > mostCells:
			return r, errTooMany
		default:
			r.rows = append(r.rows, row)
		}
	}
}

// answer returns a JSON array with an object for each row, in the order of the request: its kept cells as they came, and the added ones.
func (r records) answer(kept []string, b *table.Batch, added []table.Column, cells []table.Cells) []byte {
	inBatch := make([]int, b.Len)
	for i := range b.Len {
		inBatch[b.Row(i)] = i
	}
	text := []byte{'['}
	for row, i := range inBatch {
		text = append(text, '{')
		for _, name := range kept {
			text = append(r.appendCell(appendKey(text, name), row, name), ',')
		}
		for k, column := range added {
			text = append(appendValue(appendKey(text, column.Name), cells[k], i), ',')
		}
		text = append(text[:len(text)-1], "},"...)
	}
	return append(text[:len(text)-1], "]\n"...)
}

func (r records) appendCell(text []byte, row int, name string) []byte {
	j := slices.Index(r.names, name)
	if j < 0 {
		j = slices.IndexFunc(r.names, func(given string) bool { return strings.EqualFold(strings.TrimSpace(given), name) })
	}
	switch {
	case j < 0 || r.rows[row][j] == "":
		return append(text, "null"...)
	case r.objects != nil:
		return append(text, r.objects[row][r.names[j]]...)
	}
	return appendString(text, r.rows[row][j])
}

func appendValue(text []byte, cells table.Cells, i int) []byte {
	switch {
	case cells.Strings != nil && cells.Strings[i] != "":
		return appendString(text, cells.Strings[i])
	case cells.Numbers != nil && math.Abs(cells.Numbers[i]) <= math.MaxFloat64:
		return numparse.Append(text, cells.Numbers[i], false)
	}
	return append(text, "null"...)
}

func appendKey(text []byte, name string) []byte { return append(appendString(text, name), ':') }

func appendString(text []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // any string can be
	return append(text, quoted...)
}
