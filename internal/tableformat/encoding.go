package tableformat

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/rangetable"
)

// AsUTF8 reads any byte that is not valid UTF-8 as Windows-1252.
func AsUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	text, _, _ = transform.Bytes(runes.If(runes.In(rangetable.New(utf8.RuneError)), charmap.Windows1252.NewDecoder(), nil), text)
	return text
}
