package tableformat

import (
	"errors"
	"io"
	"strings"

	"github.com/mercer/mercer/internal/delimited"
)

// convertLines returns a converter of text that is read a line at a time. For each line, convert
// appends any row that it completes; its error is a problem with that line. At the end, finish may
// find one too.
func convertLines(reader io.Reader, live bool, c *Converter, convert func(text []byte, line string) ([]byte, error), finish func() error) *Converter {
	lines := delimited.NewChunker(reader)
	lines.Live = live
	number := int64(0)
	inLine := func(problem error) error {
		return &delimited.SyntaxError{Line: max(1, number), Problem: problem.Error()}
	}
	c.Names = []string{}
	c.more = func(text []byte) ([]byte, error) {
		chunk, err := lines.Next(nil, pieceSize)
		if errors.Is(err, io.EOF) {
			if problem := finish(); problem != nil {
				return text, inLine(problem)
			}
		}
		for line := range strings.Lines(string(AsUTF8(chunk.Text))) {
			number++
			var problem error
			if text, problem = convert(text, strings.TrimRight(line, "\r\n")); problem != nil {
				return text, inLine(problem)
			}
		}
		return text, err
	}
	return c
}

// appendRow appends cells as a line of CSV.
func appendRow(text []byte, cells []string) []byte {
	start := len(text)
	for j, cell := range cells {
		if j > 0 {
			text = append(text, ',')
		}
		text = appendText(text, cell)
	}
	return endRow(text, start)
}
