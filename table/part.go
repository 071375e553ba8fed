package table

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
)

// A part is one of the files that make up a log.
type part struct {
	input
	dialect
	heading
	head     delimited.Chunk // the first rows
	aligned  alignment
	number   int
	columnOf []int  // for each cell of a row, its column in the schema
	has      []bool // for each column of the schema, whether the file has it
	commas   []bool // and whether 1,234 is a fraction
}

// readHead reads enough lines to find the layout from, or until enough says so.
func readHead(chunks *delimited.Chunker, enough func(head delimited.Chunk) bool) (delimited.Chunk, error) {
	head := delimited.Chunk{Line: 1}
	for {
		chunk, err := chunks.Next(nil, 16<<10)
		if errors.Is(err, io.EOF) {
			return head, nil
		} else if err != nil {
			return head, err
		}
		head.Text = append(head.Text, chunk.Text...)
		lines := bytes.Count(head.Text, []byte("\n"))
		last := head.From(int64(lines)).Text
		if len(head.Text) > 1<<20 && lines > 3 || lines >= 60 && !isComment(last) || enough != nil && enough(head) {
			return head, nil
		}
	}
}

// examine finds the dialect and the heading from the start of the file.
func (p *part) examine(head delimited.Chunk, s *settings) (err error) {
	p.dialect = dialect{delimiter: ','}
	if p.format == tableformat.Text {
		p.crlf = bytes.Contains(head.Text, []byte("\r\n"))
		// Output is UTF-8, which a spreadsheet that wrote another encoding knows only by its mark.
		p.dialect.bom = p.input.bom || !utf8.Valid(head.Text)
	}
	if head.Text = tableformat.AsUTF8(head.Text); p.stated.Names != nil {
		p.heading, p.head = heading{names: distinctNames(p.stated.Names), dataLine: 1}, head
		if len(p.stated.Names) == 0 {
			return errNoTable
		}
		return tableformat.CheckWidth(len(p.stated.Names))
	}
	if p.format == tableformat.Text {
		if p.delimiter = s.delimiter; s.delimiter == 0 {
			p.delimiter = findDelimiter(head)
		}
	}
	if p.delimiter == delimited.Blanks {
		head = withPlainGaps(head)
	}
	line := int64(s.headerLine)
	if p.aligned = (alignment{}); p.delimiter == delimited.Blanks && line >= 0 {
		if found, at := findAlignment(head.From(line)); line == 0 || line == at {
			if p.aligned = found; found.always {
				line = at
			}
		}
	}
	p.heading, err = findHeading(recordsOf(head, p.delimiter, p.aligned.inHead()), p.delimiter == delimited.Blanks, line, s)
	p.head = head.From(p.dataLine)
	return err
}

// start examines the start of the file.
func (p *part) start(ctx context.Context, s *settings) error {
	if p.columnar != nil {
		head, err := p.columnar.Head(parallel.NewTeam(ctx, s.Threads), s.blockRows(len(p.stated.Names)))
		if err != nil {
			return err
		}
		return p.examine(delimited.Chunk{Text: head, Line: 1}, s)
	}
	text, err := p.text(s)
	if err != nil {
		return err
	}
	defer text.Close()
	head, err := readHead(delimited.NewChunker(text), nil)
	if err != nil {
		return err
	}
	return p.examine(head, s)
}

// sample returns the cleaned cells of the first rows, for each column of the schema.
func (p *part) sample(columns int) [][][]byte {
	cells := make([][][]byte, columns)
	records := recordsOf(p.head, p.delimiter, p.aligned)
	for _, r := range records[:min(len(records), 100)] {
		for i, j := range p.columnOf {
			if !r.comment {
				cells[j] = append(cells[j], r.cell(i))
			}
		}
	}
	return cells
}

// checkOptions refuses an option that applies to none of the files.
func checkOptions(parts []*part, s *settings) error {
	has := map[tableformat.Format]bool{}
	for _, p := range parts {
		has[p.format] = true
	}
	text := has[tableformat.Text]
	for _, option := range []struct {
		flag, value string
		applies     bool
	}{
		{"delimiter", s.Delimiter, text},
		{"decimal", s.Decimal, text},
		{"encoding", s.Encoding, text || has[tableformat.JSONLines]},
		{"header", s.Header, text || has[tableformat.Excel]},
		{"sheet", s.Sheet, has[tableformat.Excel]},
	} {
		if option.value != "" && !option.applies {
			return &OptionError{option.flag, option.value, "it does not apply to " + parts[0].name + ", which is " + parts[0].format.String()}
		}
	}
	return nil
}
