package tableformat

import (
	"encoding/json"
	"io"
	"strconv"
)

// A jsonStyle is the text around the objects.
type jsonStyle struct {
	opening, closing                string
	beforeFirst, beforeLater, after string
}

var (
	jsonLines = jsonStyle{after: "\n"}
	jsonArray = jsonStyle{opening: "[", beforeFirst: "\n", beforeLater: ",\n", closing: "\n]\n"}
)

func (s jsonStyle) write(t *Table, w io.Writer) error {
	keys := make([][]byte, len(t.Columns))
	for j, column := range t.Columns {
		keys[j] = append(appendJSON(nil, Value{Kind: String, Text: column.Name}), ':')
	}
	if _, err := io.WriteString(w, s.opening); err != nil {
		return err
	}
	out := NewRowWriter(w, t.Team, len(keys))
	done := 0
	err := t.Blocks(func(b Block) error {
		defer func() { done += b.Len }()
		return out.Write(b.Len, func(line []byte, i int) []byte {
			if done+i == 0 {
				line = append(line, s.beforeFirst...)
			} else {
				line = append(line, s.beforeLater...)
			}
			line = append(line, '{')
			for j, key := range keys {
				if j > 0 {
					line = append(line, ',')
				}
				line = appendJSON(append(line, key...), b.Cell(i, j))
			}
			return append(append(line, '}'), s.after...)
		})
	})
	if err == nil {
		_, err = io.WriteString(w, s.closing)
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
