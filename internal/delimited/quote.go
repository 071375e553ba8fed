package delimited

import "bytes"

// HasOpenQuote reports whether some line of a chunk opens a quoted cell and does not close it.
func HasOpenQuote(chunk Chunk, delimiter byte) bool {
	if bytes.IndexByte(chunk.Text, '"') < 0 {
		return false
	}
	c := Chunker{Delimiter: delimiter}
	for line := range bytes.Lines(chunk.Text) {
		if _, open := c.lastRecordEnd(line); open >= 0 {
			return true
		}
	}
	return false
}
