// Package follow reads files that are still being written.
package follow

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/mercer/mercer/note"
)

// A Log reads the whole lines of a file from its start, and then waits for more. When another file takes
// its name, or it is emptied, the reading goes on from the start of that; half a line before is dropped.
type Log struct {
	// Heading, if it is set, is a word that marks the header. A new file whose header differs is an error, since its columns would be misread.
	Heading string

	ctx    context.Context
	path   string
	file   *os.File
	offset int64
	last   []byte // the bytes before the offset, by which a file that was emptied and filled again is told
	text   []byte // that has been read and not yet given out
	header []byte
	lines  int // that have been given out of this file, while they are few
}

const (
	// pause is how long a log waits before it looks again.
	pause = 100 * time.Millisecond
	// A header is among a file's first headLines.
	headLines = 64
	// A line longer than mostLine gives way to a mark, which the table's reader sets aside.
	readSize, lastBytes, mostLine = 1 << 20, 64, 4 << 20
)

// Open returns a log that waits until the context ends. The caller must call Close.
func Open(ctx context.Context, path string) (*Log, error) {
	file, err := os.Open(path)
	return &Log{ctx: ctx, path: path, file: file}, err
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

// Read waits for whole lines.
func (l *Log) Read(p []byte) (int, error) {
	for {
		if whole := WholeLines(l.text); len(whole) > 0 {
			if err := l.checkHeader(whole); err != nil {
				return 0, err
			}
			n := copy(p, whole)
			l.text = l.text[n:]
			return n, nil
		}
		grew, err := l.fill()
		if err != nil {
			return 0, err
		}
		if grew {
			continue
		}
		select {
		case <-l.ctx.Done():
			return 0, l.ctx.Err()
		case <-time.After(pause):
		}
	}
}

// WholeLines returns text up to its last line feed, with the other half of that in UTF-16.
func WholeLines(text []byte) []byte {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end > 0 && end < len(text) && text[end] == 0 {
		end++
	}
	return text[:end]
}

// fill reads what has been added, or else turns to a new file.
func (l *Log) fill() (grew bool, err error) {
	// The name is looked up first, so that the old file is read to its end after it has lost that.
	replaced := l.isReplaced()
	info, err := l.file.Stat()
	if err != nil {
		return false, err
	}
	read := make([]byte, int64(len(l.last))+min(readSize, max(0, info.Size()-l.offset)))
	n, err := l.file.ReadAt(read, l.offset-int64(len(l.last)))
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	added, continues := bytes.CutPrefix(read[:n], l.last)
	switch {
	case continues && len(added) > 0:
		l.add(added)
		l.last = bytes.Clone(read[max(0, n-lastBytes):n])
		return true, nil
	case replaced:
		file, err := os.Open(l.path)
		if err != nil {
			return false, nil //nolint:nilerr // it is being rotated, and will be there later
		}
		l.file.Close()
		l.file = file
	case continues:
		return false, nil
	}
	l.offset, l.last, l.text, l.lines = 0, nil, nil, 0
	return true, nil
}

func (l *Log) add(added []byte) {
	isLater := l.offset == 0 && l.header != nil
	l.offset += int64(len(added))
	if isLater {
		added = bytes.TrimPrefix(added, byteOrderMark)
	}
	if len(l.text) > mostLine {
		l.text = []byte("…\n")
	}
	l.text = append(l.text, added...)
}

var byteOrderMark = []byte("\ufeff")

// isReplaced reports whether the name is another file's, which has been written to. Until then the writer may still be on the old one.
func (l *Log) isReplaced() bool {
	named, err := os.Stat(l.path)
	open, openErr := l.file.Stat()
	return err == nil && openErr == nil && !os.SameFile(named, open) && named.Size() > 0
}

func (l *Log) checkHeader(text []byte) error {
	for line := range bytes.Lines(text) {
		if l.lines >= headLines {
			break
		}
		l.lines++
		line = bytes.TrimSpace(bytes.TrimPrefix(line, byteOrderMark))
		if l.Heading == "" || !bytes.Contains(line, []byte(l.Heading)) || bytes.HasPrefix(line, []byte("{")) || bytes.Count(line, []byte(":")) > 1 {
			continue
		}
		l.lines = headLines
		if l.header != nil && !bytes.Equal(line, l.header) {
			return note.Fail(note.Mismatch, "the new file has another header than the one before it; start again, to read its columns")
		}
		l.header = bytes.Clone(line)
	}
	return nil
}

// A Sheet is a file that is read whole each time it changes.
type Sheet struct {
	Path string

	read fs.FileInfo
	cut  bool // the last reading left out an unfinished line
}

// settled is how long a last line without its line feed must stay as it is to count, as a spreadsheet may save it so.
const settled = 5 * time.Second

// News returns the file if it has changed since the last call, and otherwise nil. Text comes without a line that is still being written.
func (s *Sheet) News() ([]byte, error) {
	info, err := os.Stat(s.Path)
	if err != nil {
		return nil, err
	}
	isSettled := time.Since(info.ModTime()).Abs() > settled
	isSame := s.read != nil && os.SameFile(info, s.read) && info.Size() == s.read.Size() && info.ModTime().Equal(s.read.ModTime())
	if isSame && (!s.cut || !isSettled) {
		return nil, nil
	}
	content, err := os.ReadFile(s.Path)
	if err != nil {
		return nil, err
	}
	s.read, s.cut = info, false
	if whole := WholeLines(content); !isSettled && isText(content) {
		s.cut = len(whole) < len(content)
		content = whole
	}
	return content, nil
}

// isText tells delimited text from a workbook, an archive or a JSON array, which are whole or cannot be read.
func isText(content []byte) bool {
	isWide := bytes.HasPrefix(content, []byte{0xff, 0xfe}) || bytes.HasPrefix(content, []byte{0xfe, 0xff})
	return isWide || !bytes.Contains(content, []byte{0}) && !bytes.HasPrefix(content, []byte("["))
}
