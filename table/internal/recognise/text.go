package recognise

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mercer/mercer/internal/tableformat"
)

// A textReader reads bytes decompressed and, if a byte-order mark or an option names their
// encoding, decoded. Other bytes are decoded later, in parallel chunks.
type textReader struct {
	*bufio.Reader
	unpacked *tableformat.Unpacked
	hasBOM   bool
}

var byteOrderMarks = []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}

// newTextReader takes a charset that may be nil.
func newTextReader(reader io.Reader, charset encoding.Encoding) (*textReader, error) {
	unpacked, err := tableformat.Unpack(reader)
	if err != nil {
		return nil, err
	}
	t := &textReader{Reader: bufio.NewReader(unpacked), unpacked: unpacked}
	start := t.start()
	t.hasBOM = slices.ContainsFunc(byteOrderMarks, func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) })
	format, _ := tableformat.Detect(start) // what it refuses may yet be text in the charset
	if charset != nil && !format.Binary() {
		t.Reader = bufio.NewReader(transform.NewReader(t.Reader, unicode.BOMOverride(charset.NewDecoder())))
	} else if t.hasBOM {
		t.Reader = bufio.NewReader(transform.NewReader(t.Reader, unicode.BOMOverride(transform.Nop)))
	}
	return t, nil
}

// magicBytes is enough to tell the binary formats apart, and less than a live header and row.
const magicBytes = 6

// start returns the first bytes without consuming them, and without waiting for more than a few.
func (t *textReader) start() []byte {
	_, _ = t.Peek(magicBytes) // an error comes again with the next read
	start, _ := t.Peek(t.Buffered())
	return start
}

func (t *textReader) Close() error { return t.unpacked.Close() }
