package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/internal/tableformat"
)

// An input is one file, as vectors if it is columnar and otherwise as delimited text, to which a
// workbook or JSON has been converted.
type input struct {
	name     string
	info     fs.FileInfo // of a regular file
	format   tableformat.Format
	content  *io.SectionReader
	columnar *tableformat.Columnar
	stated   tableformat.Header
	bom      bool
	closers  []io.Closer
}

func (in *input) close() {
	for _, c := range in.closers {
		_ = c.Close() // nothing was written that could be lost
	}
	in.closers = nil
}

const stdinName = "standard input"

// open makes the path readable any number of times. What a logger appends meanwhile is not read.
func (in *input) open(ctx context.Context, path string, s *settings) error {
	if in.name = path; path == "-" {
		in.name, in.info = stdinName, identity(s.stdin())
		return inFile(in.name, in.load(ctx, &interruptible{ctx: ctx, reader: s.stdin()}, s))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	in.closers = append(in.closers, file)
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name the files in it", path)
	case !info.Mode().IsRegular():
		return inFile(path, in.load(ctx, &interruptible{ctx: ctx, reader: file}, s))
	}
	in.content, in.info = io.NewSectionReader(file, 0, info.Size()), info
	return inFile(path, in.convert(ctx, s))
}

func (s *settings) stdin() io.Reader {
	if s.Stdin == nil {
		return os.Stdin
	}
	return s.Stdin
}

// load takes the content from a reader that cannot be read twice.
func (in *input) load(ctx context.Context, reader io.Reader, s *settings) error {
	if err := in.replaceContent(ctx, reader, s); err != nil {
		return err
	}
	return in.convert(ctx, s)
}

func (in *input) replaceContent(ctx context.Context, reader io.Reader, s *settings) error {
	held := spool.New(share(s.MaxMemory))
	in.closers = append(in.closers, held)
	for {
		if _, err := io.CopyN(held, reader, 1<<20); errors.Is(err, io.EOF) {
			in.content = held.Since(0)
			return nil
		} else if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
}

// convert finds the format of the content, and replaces a workbook or JSON with CSV.
func (in *input) convert(ctx context.Context, s *settings) error {
	text, err := in.text(s)
	if err != nil {
		return err
	}
	defer text.Close()
	if in.format, err = tableformat.Detect(text.start()); err != nil || in.format == tableformat.Text {
		in.bom = text.bom
		return err
	}
	if text.Compressed && in.format != tableformat.JSONLines {
		if err := in.replaceContent(ctx, text, s); err != nil {
			return err
		}
	}
	if in.format.Columnar() {
		if in.columnar, err = tableformat.OpenColumnar(in.format, in.content); err == nil {
			in.stated = in.columnar.Header
		}
		return err
	}
	var rows *tableformat.Converter
	if in.format == tableformat.JSONLines {
		rows = tableformat.ReadJSON(text, false)
	} else {
		rows, err = tableformat.ReadExcel(in.content, s.Sheet)
	}
	if absent, ok := errors.AsType[*tableformat.SheetError](err); ok {
		return &OptionError{"sheet", s.Sheet, absent.Error()}
	} else if err != nil {
		return err
	}
	err = in.replaceContent(ctx, rows, s)
	in.stated = rows.Header
	return err
}

// text reads the content from its start.
func (in *input) text(s *settings) (*textReader, error) {
	if in.format != tableformat.Text {
		s = &settings{}
	}
	return newTextReader(io.NewSectionReader(in.content, 0, in.content.Size()), s)
}

// A textReader reads bytes decompressed and, if a byte-order mark or an option names their
// encoding, decoded. Other bytes are decoded later, in parallel chunks.
type textReader struct {
	*bufio.Reader
	*tableformat.Unpacked
	bom bool
}

func (t *textReader) Read(p []byte) (int, error) { return t.Reader.Read(p) }

func newTextReader(reader io.Reader, s *settings) (*textReader, error) {
	unpacked, err := tableformat.Unpack(reader)
	if err != nil {
		return nil, err
	}
	t := &textReader{Reader: bufio.NewReader(unpacked), Unpacked: unpacked}
	start := t.start()
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		t.bom = t.bom || bytes.HasPrefix(start, []byte(mark))
	}
	if format, _ := tableformat.Detect(start); s.encoding != nil && !format.Binary() {
		t.Reader = bufio.NewReader(transform.NewReader(t.Reader, unicode.BOMOverride(s.encoding.NewDecoder())))
	} else if t.bom {
		t.Reader = bufio.NewReader(transform.NewReader(t.Reader, unicode.BOMOverride(transform.Nop)))
	}
	return t, nil
}

// start returns the first bytes without consuming them, and without waiting for more than a few.
func (t *textReader) start() []byte {
	_, _ = t.Peek(6) // an error comes again with the next read
	start, _ := t.Peek(t.Buffered())
	return start
}

// An interruptible reader gives up on a blocked read when its context ends.
type interruptible struct {
	ctx    context.Context
	reader io.Reader
	buffer []byte // an abandoned read must not write into the caller's
}

func (r *interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if len(r.buffer) < len(p) {
		r.buffer = make([]byte, len(p))
	}
	var n int
	done, buffer := make(chan error, 1), r.buffer[:len(p)]
	go func() {
		var err error
		n, err = r.reader.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buffer[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
