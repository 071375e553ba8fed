package recognise

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/frame"
)

const stdinName = "standard input"

// open finds the content behind the file's name.
func (f *File) open(ctx context.Context) error {
	if f.settings.Fields != nil {
		return f.openFields()
	}
	if f.Name == "-" {
		f.Name = stdinName
		f.Info = Identity(f.settings.Stdin)
		return frame.InFile(f.Name, f.load(ctx, &interruptible{ctx: ctx, reader: f.settings.Stdin}))
	}
	file, err := os.Open(f.Name)
	if err != nil {
		return err
	}
	f.closers = append(f.closers, file)
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return frame.InFile(f.Name, f.load(ctx, &interruptible{ctx: ctx, reader: file}))
	}
	f.Info = info
	f.content = io.NewSectionReader(file, 0, info.Size())
	return frame.InFile(f.Name, f.convert(ctx))
}

// Identity returns the file behind a reader, if it is an ordinary one.
func Identity(reader io.Reader) fs.FileInfo {
	if file, ok := reader.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info
		}
	}
	return nil
}

// load takes the content from a reader that cannot be read twice.
func (f *File) load(ctx context.Context, reader io.Reader) error {
	if err := f.replaceContent(ctx, reader); err != nil {
		return err
	}
	return f.convert(ctx)
}

// copyStep is how many bytes are copied between looks at the context.
const copyStep = 1 << 20

func (f *File) replaceContent(ctx context.Context, reader io.Reader) error {
	held := spool.New(f.settings.Share())
	f.closers = append(f.closers, held)
	for {
		_, err := io.CopyN(held, reader, copyStep)
		if errors.Is(err, io.EOF) {
			f.content = held.Since(0)
			return nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
}

// convert finds the format of the content, and replaces it with CSV unless it is text or columnar.
func (f *File) convert(ctx context.Context) error {
	text, err := f.text()
	if err != nil {
		return err
	}
	defer text.Close()
	if f.Format, err = tableformat.Detect(text.start()); err != nil {
		return err
	}
	switch {
	case f.IsText():
		f.hasBOM = text.hasBOM
		return nil
	case !f.Format.Binary():
		return f.takeRows(ctx, f.Format.ReadLines(text, false))
	case text.unpacked.Compressed:
		if err := f.replaceContent(ctx, text); err != nil {
			return err
		}
	}
	f.original = f.content
	if f.Format.Columnar() {
		return f.openColumns()
	}
	rows, err := f.Format.ReadSheet(f.content, f.settings.Sheet)
	if absent, ok := errors.AsType[*tableformat.SheetError](err); ok {
		return frame.BadOptionFor("Sheet", f.settings.Sheet, absent)
	}
	if err != nil {
		return err
	}
	return f.takeRows(ctx, rows)
}

func (f *File) openColumns() (err error) {
	if f.Columnar, err = f.Format.ReadColumns(f.content); err != nil {
		return err
	}
	f.addPartitions()
	f.Stated = f.Columnar.Header
	return nil
}

func (f *File) takeRows(ctx context.Context, rows *tableformat.Converter) error {
	err := f.replaceContent(ctx, rows)
	f.Stated = rows.Header // which is complete only now
	return err
}

// text reads the content from its start.
func (f *File) text() (*textReader, error) {
	content := io.NewSectionReader(f.content, 0, f.content.Size())
	if !f.IsText() { // it has been converted to UTF-8
		return newTextReader(content, nil)
	}
	return newTextReader(content, f.settings.Charset)
}

// Rows returns the text below the heading of a file that is not columnar, and what to close after it.
func (f *File) Rows() (*delimited.Chunker, io.Closer, error) {
	text, err := f.text()
	if err != nil {
		return nil, nil, err
	}
	chunks := delimited.NewChunker(text)
	if err := chunks.SkipTo(f.DataLine); err != nil {
		text.Close()
		return nil, nil, err
	}
	chunks.Delimiter = f.Delimiter
	return chunks, text, nil
}
