package recognise

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/settings"
)

// The head of a file is headLines lines, which reach well below any titles. Where lines are so long
// that those would pass longHead bytes, a header and a few rows will do.
const (
	headLines     = 60
	longHead      = 1 << 20
	longHeadLines = 4
	headStep      = 16 << 10
)

var newline = []byte("\n")

// readHead reads enough lines to find the layout from, or until enough, which may be nil, says so.
// The lines above a header that was named do not count.
func readHead(chunks *delimited.Chunker, headerLine int64, enough func(head delimited.Chunk) bool) (delimited.Chunk, error) {
	head := delimited.Chunk{Line: 1}
	for {
		chunk, err := chunks.Next(nil, headStep)
		if errors.Is(err, io.EOF) {
			return head, nil
		}
		if err != nil {
			return head, err
		}
		head.Text = append(head.Text, chunk.Text...)
		last := int64(bytes.Count(head.Text, newline))
		lines := last - max(0, headerLine)
		isLong := len(head.Text) > longHead && (lines >= longHeadLines || len(head.Text) > delimited.MaxRecord)
		reachesRows := lines >= headLines && !sense.StartsComment(head.From(last).Text)
		if isLong || reachesRows || enough != nil && enough(head) {
			return head, nil
		}
	}
}

// readStart returns the head of the file as text.
func (f *File) readStart(ctx context.Context) (delimited.Chunk, error) {
	if f.Columnar != nil {
		team := parallel.NewTeam(ctx, f.settings.Threads)
		head, err := f.Columnar.Head(team, f.settings.BlockRows(len(f.Stated.Names)))
		return delimited.Chunk{Text: head, Line: 1}, err
	}
	text, err := f.text()
	if err != nil {
		return delimited.Chunk{}, err
	}
	defer text.Close()
	return readHead(delimited.NewChunker(text), f.settings.HeaderLine, nil)
}

// examine finds the dialect and the heading. It can be called again with a longer head.
func (f *File) examine(head delimited.Chunk) (err error) {
	f.Delimiter = ','
	f.CRLF = f.IsText() && bytes.Contains(head.Text, []byte("\r\n"))
	f.NeedsBOM = f.IsText() && (f.hasBOM || !utf8.Valid(head.Text))
	head.Text = tableformat.AsUTF8(head.Text)
	if f.Stated.Names != nil {
		f.Heading = Heading{Names: frame.DistinctNames(f.Stated.Names), DataLine: 1}
		f.Head = head
		return f.checkNames()
	}
	if f.IsText() {
		f.Delimiter = f.settings.Separator
		if f.Delimiter == 0 {
			f.Delimiter = findDelimiter(head)
		}
	}
	f.Aligned = Alignment{}
	line := f.settings.HeaderLine
	if f.Delimiter == delimited.Blanks {
		head = withPlainGaps(head)
		line = f.align(head, line)
	}
	records := recordsOf(head, f.Delimiter, f.Aligned.inHead())
	f.Heading, err = findHeading(records, f.Delimiter == delimited.Blanks, line, f.settings)
	f.Head = head.From(f.DataLine)
	return err
}

// align finds where the columns line up, and returns the line of the header, which that may settle.
func (f *File) align(head delimited.Chunk, headerLine int64) int64 {
	if headerLine == settings.NoHeader {
		return headerLine
	}
	found, at := findAlignment(head.From(headerLine))
	if headerLine != settings.FindHeader && headerLine != at {
		return headerLine
	}
	f.Aligned = found
	if found.always {
		return at
	}
	return headerLine
}

// FirstRecords returns those of the head's rows.
func (f *File) FirstRecords() []Record { return recordsOf(f.Head, f.Delimiter, f.Aligned) }
