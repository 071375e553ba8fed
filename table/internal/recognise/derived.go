package recognise

import (
	"context"
	"io"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/settings"
)

// Derive returns the table that was made of the files, whose rows are delimited text without a heading.
// It keeps the first one's dialect, and closes the content with itself.
func (files Files) Derive(ctx context.Context, header tableformat.Header, content *spool.Spool, s *settings.Parsed) (*File, error) {
	f := files.derived(header, s)
	f.content = content.Since(0)
	f.closers = []io.Closer{content}
	var err error
	f.Head, err = f.readStart(ctx)
	return f, err
}

// Derive is [Files.Derive] for rows that arrive. It waits for the first, and leaves l to be closed.
func (l *Live) Derive(header tableformat.Header, rows io.Reader, s *settings.Parsed) (*Live, error) {
	derived := &Live{File: Files{l.File}.derived(header, s), Chunks: delimited.NewChunker(rows)}
	derived.Chunks.Live = true
	derived.Chunks.Delimiter = derived.Delimiter
	var err error
	if derived.Head, err = readHead(derived.Chunks, 0, func(delimited.Chunk) bool { return true }); err != nil {
		return nil, err
	}
	derived.Chunks.Unread(derived.Head)
	return derived, nil
}

func (files Files) derived(header tableformat.Header, s *settings.Parsed) *File {
	first := files[0]
	f := newFile(first.Name+" (pivoted)", s)
	if slices.ContainsFunc(files, func(f *File) bool { return !f.IsText() }) {
		f.Format = tableformat.Converted
	}
	f.Stated = header
	f.Heading = Heading{Names: header.Names, DataLine: 1}
	f.Delimiter, f.CRLF, f.NeedsBOM = files.DerivedDelimiter(), first.CRLF, first.NeedsBOM
	return f
}

// DerivedDelimiter is the one that the text for [Files.Derive] must have.
func (files Files) DerivedDelimiter() byte {
	if files[0].Delimiter == delimited.Blanks {
		return ','
	}
	return files[0].Delimiter
}
