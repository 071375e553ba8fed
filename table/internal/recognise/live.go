package recognise

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/settings"
)

// A Live is the standard input, recognised as soon as its header and first row have arrived.
type Live struct {
	*File
	// Chunks gives the rows as they arrive. It is nil if the format cannot be read until it has
	// ended, and then File is like one that [Open] gives.
	Chunks *delimited.Chunker
	Tolerance

	reader    *textReader
	converter *tableformat.Converter // nil for delimited text
}

// OpenLive waits for the start of the standard input, which ends when ctx does. The caller must call Close.
func OpenLive(ctx context.Context, s *settings.Parsed) (*Live, error) {
	name := cmp.Or(s.StdinName, stdinName)
	reader, err := newTextReader(&interruptible{ctx: ctx, reader: s.Stdin}, s.Charset)
	if err != nil {
		return nil, frame.InFile(name, err)
	}
	l := &Live{File: newFile(name, s), reader: reader, Tolerance: Tolerance{tell: s.SetAside}}
	l.Info = Identity(s.Stdin)
	if err := l.start(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Live) start(ctx context.Context) error {
	format, err := tableformat.Detect(l.reader.start())
	if err != nil {
		return frame.InFile(l.Name, err)
	}
	if format.Binary() {
		if err := l.load(ctx, l.reader); err != nil {
			return frame.InFile(l.Name, err)
		}
		return Files{l.File}.start(ctx)
	}
	l.Format = format
	if err := l.awaitHead(); err != nil {
		return frame.InFile(l.Name, err)
	}
	return Files{l.File}.checkOptions()
}

func (l *Live) awaitHead() error {
	l.hasBOM = l.reader.hasBOM
	if l.IsText() {
		l.Chunks = delimited.NewChunker(l.reader)
	} else {
		var lines io.Reader = l.reader
		if l.IsLenient() {
			lines = newSoundLines(l)
		}
		l.converter = l.Format.ReadLines(lines, true)
		l.Chunks = delimited.NewChunker(l.converter)
	}
	l.Chunks.Live = true
	head, err := readHead(l.Chunks, l.settings.HeaderLine, func(head delimited.Chunk) bool {
		return !l.IsText() || l.examine(head) == nil && l.hasFirstRow()
	})
	if err != nil {
		return err
	}
	l.Refresh()
	if err := l.examine(head); err != nil {
		return err
	}
	l.Chunks.Unread(l.Head)
	if !l.IsLenient() { // or else a quote that is never closed would hold up all later lines
		l.Chunks.Delimiter = l.Delimiter
	}
	return nil
}

// Refresh brings Stated up to date with the rows that have arrived.
func (l *Live) Refresh() {
	if l.converter != nil {
		l.Stated = l.converter.Header
	}
}

// surelyRows is how many lines of one shape are a table, whatever stands above them.
const surelyRows = 5

// hasFirstRow reports whether the lines so far show a table, and not just titles or units.
func (l *Live) hasFirstRow() bool {
	records := l.FirstRecords()
	if len(records) == 0 || len(records) >= surelyRows {
		return len(records) > 0
	}
	named := l.Written != nil
	if like := l.settings.Like; like != nil {
		named = slices.ContainsFunc(l.Names, func(name string) bool { return frame.Has(like, name) || slices.Contains(like.Logged, name) })
	}
	last := records[len(records)-1]
	return named && last.hasValue() && !last.IsComment
}

// Close frees what was held. It leaves the input open.
func (l *Live) Close() error {
	Files{l.File}.Close()
	return l.reader.Close()
}
