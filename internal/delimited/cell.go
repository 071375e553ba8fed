package delimited

import (
	"bytes"
	"strings"
)

// IsPlain reports whether a byte is surely no quote and no part of a space.
func IsPlain(c byte) bool { return c-'#' <= 'z'-'#' }

// Clean returns the content of a cell, without its quotes and the spaces around it.
func Clean(cell []byte) []byte {
	if n := len(cell); n > 0 && IsPlain(cell[0]) && IsPlain(cell[n-1]) {
		return cell
	}
	return bytes.TrimSpace(Unquote(bytes.TrimSpace(cell)))
}

// Unquote is the reverse of [AppendCell].
func Unquote(cell []byte) []byte {
	if n := len(cell); n >= 2 && cell[0] == '"' && cell[n-1] == '"' {
		cell = cell[1 : n-1]
		if bytes.IndexByte(cell, '"') >= 0 {
			cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
		}
	}
	return cell
}

// AppendCell appends text as one cell, in quotes if it needs them.
func AppendCell(line []byte, text string, delimiter byte) []byte {
	for i := range len(text) {
		if c := text[i]; c == delimiter || c == '"' || c < ' ' {
			line = append(line, '"')
			line = append(line, strings.ReplaceAll(text, `"`, `""`)...)
			return append(line, '"')
		}
	}
	return append(line, text...)
}

// AppendRaw appends a cell as it was written elsewhere, adding quotes only if it holds the delimiter.
func AppendRaw(line []byte, raw string, delimiter byte) []byte {
	if strings.IndexByte(raw, delimiter) < 0 || strings.HasPrefix(strings.TrimLeft(raw, " "), `"`) {
		return append(line, raw...)
	}
	return AppendCell(line, strings.TrimSpace(raw), delimiter)
}
