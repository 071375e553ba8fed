// Package tableformat reads and writes the formats of a table other than delimited text.
//
// It settles no types, times or missing values. Workbooks and JSON, whose cells are text anyway, are
// read as CSV. Parquet and NumPy are read as vectors, of which any cell can be had as text too.
// A format is one entry in [formats], and no other package names any but [Text].
package tableformat

import (
	"io"
	"slices"
)

// A Format is a way to store a table. It is read in one of three ways.
type Format struct {
	// ReadLines reads the rows in order. If live, it gives each as it arrives.
	ReadLines func(reader io.Reader, live bool) *Converter
	// ReadSheet reads the wanted one of a file's tables, or if that is "" the most likely.
	ReadSheet func(content *io.SectionReader, wanted string) (*Converter, error)
	// ReadColumns opens a file that gives each column one type.
	ReadColumns func(content *io.SectionReader) (*Columnar, error)

	name       string
	options    []string // of reading that apply, by their names in Go
	extensions []string // that ask for it as an output
	starts     func(start []byte) bool
	write      func(*Table, io.Writer) error
	amend      func(*Table, io.Writer) error // writes a table whose originals are of the format; it may be nil
}

// Text is whatever is in no other format. Package delimited reads it.
var Text = &Format{name: "delimited text", options: []string{"Delimiter", "Decimal", "Encoding", "Header"}}

// Converted is CSV that was made of another format, and so is no text of the user's.
var Converted = &Format{name: "converted"}

// formats are tried in this order.
var formats = []*Format{
	{
		name:       "an Excel workbook",
		options:    []string{"Header", "Sheet"},
		extensions: []string{".xlsx"},
		starts:     startsWith("PK\x03\x04"),
		ReadSheet:  readExcel,
		write:      (*Table).writeExcel,
		amend:      (*Table).amendExcel,
	},
	{
		name:        "a Parquet file",
		extensions:  []string{".parquet", ".pq"},
		starts:      startsParquet,
		ReadColumns: openParquet,
		write:       (*Table).writeParquet,
		amend:       (*Table).amendParquet,
	},
	{
		name:        "a NumPy array",
		extensions:  []string{".npy"},
		starts:      startsWith(numpyMagic),
		ReadColumns: openNumPy,
		write:       (*Table).writeNumPy,
	},
	{
		name:      "a well log",
		options:   []string{"Encoding"},
		starts:    startsLAS,
		ReadLines: readLAS,
	},
	{
		name:      "a LabVIEW measurement",
		options:   []string{"Encoding"},
		starts:    startsWith("LabVIEW Measurement"),
		ReadLines: readLabVIEW,
	},
	{
		name:       "JSON Lines",
		options:    []string{"Encoding"},
		extensions: []string{".jsonl", ".ndjson"},
		starts:     startsJSON,
		ReadLines:  readJSON,
		write:      jsonLines.write,
	},
	{
		name:       "JSON", // which is read as JSON Lines
		extensions: []string{".json"},
		write:      jsonArray.write,
	},
}

func (f *Format) String() string { return f.name }

// Binary reports whether the format is read by seeking, and not line by line.
func (f *Format) Binary() bool { return f.ReadSheet != nil || f.Columnar() }

// Columnar reports whether the format gives each column one type.
func (f *Format) Columnar() bool { return f.ReadColumns != nil }

// Takes reports whether an option of reading, given by its name in Go, applies to the format.
func (f *Format) Takes(option string) bool { return slices.Contains(f.options, option) }
