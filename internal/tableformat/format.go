// Package tableformat reads and writes the formats of a table other than delimited text.
//
// It settles no types, times or missing values. Workbooks and JSON, whose cells are text anyway, are
// read as CSV. Parquet and NumPy are read as vectors, of which any cell can be had as text too.
package tableformat

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// A Format is a way to store a table.
type Format uint8

// The formats.
const (
	Text Format = iota
	JSONLines
	JSONArray // only for writing: it is read as JSONLines
	Excel
	Parquet
	NumPy
)

func (f Format) String() string {
	return [...]string{"delimited text", "JSON Lines", "JSON", "an Excel workbook", "a Parquet file", "a NumPy array"}[f]
}

// Binary reports whether the format is read by seeking, and not line by line.
func (f Format) Binary() bool { return f > JSONArray }

// Columnar reports whether the format gives each column one type.
func (f Format) Columnar() bool { return f == Parquet || f == NumPy }

// MaxColumns is the most columns that a file may have.
const MaxColumns = 20_000

// CheckWidth refuses more than MaxColumns.
func CheckWidth(columns int) error {
	if columns > MaxColumns {
		return fmt.Errorf("it has %d columns, and the limit is %d; are rows and columns swapped?", columns, MaxColumns)
	}
	return nil
}

// Detect finds the format from the first bytes of a file, or says why they are no table.
func Detect(start []byte) (Format, error) {
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	opening := bytes.TrimSpace(start)
	for len(opening) > 0 && startsRemark(opening[0]) {
		_, opening, _ = bytes.Cut(opening, []byte("\n"))
	}
	opening = bytes.Join(bytes.Fields(opening[:min(len(opening), 64)]), nil)
	switch {
	case starts("PK\x03\x04"):
		return Excel, nil
	case starts("PAR1\x15") || starts("PAR1") && bytes.IndexByte(start, 0) >= 0:
		return Parquet, nil
	case starts(numpyMagic):
		return NumPy, nil
	case bytes.HasPrefix(opening, []byte(`{"`)) || bytes.HasPrefix(opening, []byte(`[{`)):
		return JSONLines, nil
	case starts("\xd0\xcf\x11\xe0"):
		return Text, errors.New("this is an old or a password-protected Excel workbook; save it as .xlsx or CSV, without a password")
	case starts("BZh91AY") || starts("\xfd7zXZ") || starts("7z\xbc\xaf"):
		return Text, errors.New("only gzip and zstd are decompressed; unpack the file first")
	case starts("%PDF-") || starts("{\\rtf") || starts("<?xml") || starts("<html") || starts("<!DOCTYPE"):
		return Text, errors.New("this is a document and not a table; export the data as CSV")
	case bytes.Count(bytes.Trim(start, "\x00"), []byte{0}) > len(start)/16:
		return Text, errors.New("this is not text or a known format of table; export the data as CSV, or name its --encoding")
	}
	return Text, nil
}

// Named returns the format and the compression that a file's name asks for, and the extension that
// gave the format.
func Named(path string) (format Format, compression Compression, extension string) {
	path = strings.ToLower(path)
	switch extension = filepath.Ext(path); extension {
	case ".gz":
		compression = Gzip
	case ".zst", ".zstd":
		compression = Zstd
	}
	if compression != Plain {
		extension = filepath.Ext(strings.TrimSuffix(path, extension))
	}
	switch extension {
	case ".json":
		format = JSONArray
	case ".jsonl", ".ndjson":
		format = JSONLines
	case ".xlsx":
		format = Excel
	case ".parquet", ".pq":
		format = Parquet
	case ".npy":
		format = NumPy
	}
	return format, compression, extension
}
