package tableformat

import (
	"encoding/json"
	"io"
	"strconv"
)

func (t *Table) writeJSON(w io.Writer, asArray bool) error {
	keys := make([][]byte, len(t.Columns))
	for j, column := range t.Columns {
		keys[j] = append(appendJSON(nil, Value{Kind: String, Text: column.Name}), ':')
	}
	var opening, first, later, end, closing string
	if end = "\n"; asArray {
		opening, first, later, end, closing = "[", "\n", ",\n", "", "\n]\n"
	}
	if _, err := io.WriteString(w, opening); err != nil {
		return err
	}
	out, done := NewRowWriter(w, t.Team, len(keys)), 0
	err := t.Blocks(func(b Block) error {
		defer func() { done += b.Len }()
		return out.Write(b.Len, func(line []byte, i int) []byte {
			if done+i == 0 {
				line = append(append(line, first...), '{')
			} else {
				line = append(append(line, later...), '{')
			}
			for j, key := range keys {
				if j > 0 {
					line = append(line, ',')
				}
				line = appendJSON(append(line, key...), b.Cell(i, j))
			}
			return append(append(line, '}'), end...)
		})
	})
	if err == nil {
		_, err = io.WriteString(w, closing)
	}
	return err
}

func appendJSON(text []byte, v Value) []byte {
	switch v.Kind {
	case Null:
		return append(text, "null"...)
	case Float:
		return appendFloat(text, v.float())
	case Integer:
		return strconv.AppendInt(text, v.Int, 10)
	case Bool:
		return strconv.AppendBool(text, v.Int != 0)
	case String:
		if !needsEscapes(v.Text) {
			return append(append(append(text, '"'), v.Text...), '"')
		}
		quoted, _ := json.Marshal(v.Text) // cannot fail for a string
		return append(text, quoted...)
	}
	return append(AppendTime(append(text, '"'), v.time(), v.Kind), '"')
}

// needsEscapes reports whether the text has more than the ASCII that stands for itself in JSON.
func needsEscapes(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return true
		}
	}
	return false
}
