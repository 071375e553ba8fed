package tableformat

import (
	"bytes"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mercer/mercer/note"
)

func startsWith(magics ...string) func(start []byte) bool {
	return func(start []byte) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) })
	}
}

const notATable = "this is not text or a known format of table; export the data as CSV or Parquet"

// refusals are the files that get mistaken for tables.
var refusals = []struct {
	starts func(start []byte) bool
	reason string
}{
	{startsWith("\xd0\xcf\x11\xe0"), "this is an old or a password-protected Excel workbook; save it as .xlsx or CSV, without a password"},
	{startsWith("\xfd7zXZ", "7z\xbc\xaf"), "only gzip, bzip2 and zstd are decompressed; unpack the file first"},
	{startsWith("MATLAB ", "\x89HDF", "CDF\x01", "CDF\x02", "TDSm", "ARROW1", "SQLite format", "LASF"), notATable},
	{startsWith("%PDF-", "{\\rtf", "<?xml", "<html", "<!DOCTYPE"), "this is a document and not a table; export the data as CSV"},
	{isBinary, notATable + ", or name its {@Encoding}"},
}

const (
	// bytesPerZero allows for the few zeros that a logger leaves in text when it loses power.
	bytesPerZero = 16
	// mostControls is more kinds of control character than text has, with its line ends, tabs and noise.
	mostControls = 12
	// bytesPerControl is a third as many as random bytes have.
	bytesPerControl = 24
)

func isBinary(start []byte) bool {
	var kinds uint32
	controls := 0
	for _, c := range start {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			kinds |= 1 << c
			controls++
		}
	}
	looksRandom := bits.OnesCount32(kinds) > mostControls && controls > len(start)/bytesPerControl
	return looksRandom || bytes.Count(bytes.Trim(start, "\x00"), []byte{0}) > len(start)/bytesPerZero
}

// Detect finds the format from the first bytes of a file. If they are no table, it returns [Text] and why.
func Detect(start []byte) (*Format, error) {
	for _, f := range formats {
		if f.starts != nil && f.starts(start) {
			return f, nil
		}
	}
	for _, refusal := range refusals {
		if refusal.starts(start) {
			return Text, note.Fail(note.BadData, refusal.reason)
		}
	}
	return Text, nil
}

// A Name is what the name of an output asks for.
type Name struct {
	Format      *Format
	Compression Compression
	Extension   string // that gave the format, in lower case
}

// Named reads the extensions of a path.
func Named(path string) Name {
	path = strings.ToLower(path)
	n := Name{Format: Text, Extension: filepath.Ext(path)}
	switch n.Extension {
	case ".gz":
		n.Compression = Gzip
	case ".zst", ".zstd":
		n.Compression = Zstd
	}
	if n.Compression != Plain {
		n.Extension = filepath.Ext(strings.TrimSuffix(path, n.Extension))
	}
	for _, f := range formats {
		if slices.Contains(f.extensions, n.Extension) {
			n.Format = f
		}
	}
	return n
}
