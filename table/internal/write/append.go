package write

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/frame"
)

// lookedAt is how many bytes at each end of a file are searched, for its header and for its last whole line.
const lookedAt = 1 << 20

// appendTo adds the rows to a text file as they come, with a header only if the file has none.
func (l *layout) appendTo(team parallel.Team, path string, rows frame.Scan) error {
	if name := tableformat.Named(path); name.Format != tableformat.Text || name.Compression != tableformat.Plain {
		return frame.BadOption("Output", path, "rows can only be added to plain text; end the name in .csv")
	}
	header := l.appendHeader(nil)
	hasHeader, err := prepareEnd(path, header)
	if err != nil {
		return err
	}
	if hasHeader {
		header = nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(l.writeLines(team, file, header, rows), file.Close())
}

// prepareEnd removes the half line that a kill or a full disk may have left, which the next row would join.
// It refuses a file with other columns, and leaves that as it is.
func prepareEnd(path string, header []byte) (hasHeader bool, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false, nil //nolint:nilerr // there is nothing to add to, and opening it reports any fault
	}
	start, end, err := readEnds(path, info.Size())
	switch {
	case err != nil:
		return false, err
	case bytes.HasPrefix(header, start):
		return false, os.Truncate(path, 0)
	case !bytes.HasPrefix(start, header):
		return false, frame.BadOption("Output", path, "its columns differ from those that would be added to it; move it away, or choose another name")
	}
	if half := len(end) - 1 - bytes.LastIndexAny(end, "\r\n"); half > 0 {
		return true, os.Truncate(path, info.Size()-int64(half))
	}
	return true, nil
}

func readEnds(path string, size int64) (start, end []byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	start, startErr := io.ReadAll(io.NewSectionReader(file, 0, lookedAt))
	end, endErr := io.ReadAll(io.NewSectionReader(file, max(0, size-lookedAt), lookedAt))
	return start, end, errors.Join(startErr, endErr)
}
