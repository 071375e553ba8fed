// Package recognise opens an input and finds, from its start, how it holds its table: the
// compression, format, encoding, delimiter and header. It reads no values.
package recognise

import (
	"context"
	"io"
	"io/fs"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/settings"
)

// A File is one recognised input. It gives vectors if it is columnar, and otherwise delimited
// text, to which any other format has been converted.
type File struct {
	Name     string
	Info     fs.FileInfo // nil unless it is a regular file
	Format   *tableformat.Format
	Stated   tableformat.Header    // what the format says beside the rows
	Columnar *tableformat.Columnar // nil unless the format is

	Delimiter byte
	CRLF      bool
	// NeedsBOM says that a copy should start with a byte-order mark. A copy is UTF-8, which a
	// spreadsheet that wrote another encoding knows only by its mark.
	NeedsBOM bool
	Heading
	Head    delimited.Chunk // the first rows
	Aligned Alignment

	settings *settings.Parsed
	content  *io.SectionReader
	original *io.SectionReader // of a format that is not text, unpacked
	hasBOM   bool
	closers  []io.Closer
}

func newFile(name string, s *settings.Parsed) *File {
	return &File{Name: name, Format: tableformat.Text, settings: s}
}

// Files are the pieces of one log.
type Files []*File

// Open recognises each path, and makes it readable any number of times. What a logger appends
// meanwhile is not read. The caller must call Close.
func Open(ctx context.Context, paths []string, s *settings.Parsed) (Files, error) {
	if len(paths) == 0 {
		return nil, note.Fail(note.BadData, "no file to read")
	}
	paths, err := expanded(paths, s)
	if err != nil {
		return nil, err
	}
	var files Files
	for _, path := range paths {
		f := newFile(path, s)
		files = append(files, f)
		if err := f.open(ctx); err != nil {
			files.Close()
			return nil, err
		}
	}
	if err := files.start(ctx); err != nil {
		files.Close()
		return nil, err
	}
	return files, nil
}

// Close releases the files, and any temporary copy.
func (files Files) Close() {
	for _, f := range files {
		for _, c := range f.closers {
			_ = c.Close() // nothing was written that could be lost
		}
		f.closers = nil
	}
}

// Size is the number of bytes that reading goes through.
func (f *File) Size() int64 { return f.content.Size() }

// Original returns the file for an output to amend.
func (f *File) Original() tableformat.Original {
	return tableformat.Original{Header: f.Stated, Format: f.Format, Content: f.original, DataLine: f.DataLine}
}

// IsText reports whether the file itself is delimited text, and was not converted to it.
func (f *File) IsText() bool { return f.Format == tableformat.Text }

func (files Files) start(ctx context.Context) error {
	for number, f := range files {
		head, err := f.readStart(ctx)
		if err == nil {
			err = f.examine(head)
		}
		if err != nil {
			return frame.InFile(f.Name, err)
		}
		if number > 0 && f.Columnar != nil { // many files would hold many blocks
			f.Columnar.Release()
		}
	}
	return files.checkOptions()
}

// checkOptions refuses an option that applies to none of the files.
func (files Files) checkOptions() error {
	first := files[0]
	s := first.settings
	for _, option := range []struct{ name, value string }{
		{"Delimiter", s.Delimiter},
		{"Decimal", s.Decimal},
		{"Encoding", s.Encoding},
		{"Header", s.Header},
		{"Sheet", s.Sheet},
	} {
		applies := slices.ContainsFunc(files, func(f *File) bool { return f.Format.Takes(option.name) })
		if option.value != "" && !applies {
			return frame.BadOption(option.name, option.value, "it does not apply to {file}, which is {format}", first.Name, first.Format)
		}
	}
	return nil
}
