// Package settings checks and parses the options of reading.
package settings

import (
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/table/internal/frame"
)

// Options override what reading would find by itself. Ordinary files need none.
// The strings are spelled as on the command line.
type Options struct {
	// Time names the column, or the columns, that make up the time. "none" reads the rows without one.
	Time []string
	// Missing lists missing-value codes, each as CODE or COLUMN=CODE. The code "none" turns off the
	// search for conventional ones such as -999.
	Missing []string
	// Group names the column that marks separate series. It is read as a category even if its
	// cells look like numbers, so that 1.1 and 1.10 stay apart. Only 7.0 is the same as 7.
	Group string
	// Pivot names the columns of a long table, as NAMES,VALUES. "none" reads the rows as they stand.
	Pivot []string
	// Targets are the columns that will be learned. A long table is found by them, and never holds their values.
	Targets []string
	// HasLabels says that a file of labels will be joined, to which Targets and Pivot may refer instead.
	HasLabels bool

	Delimiter string // one character, "tab", or "space" for runs of blanks
	Decimal   string // "." or ","
	DateOrder string // "dmy", "mdy" or "ymd"
	Encoding  string // a name such as "windows-1250" or "utf-16le"
	Sheet     string // the name of an Excel sheet, or its number from 1
	Header    string // the line of the column names, from 1, or "none"

	// Like takes the types, missing-value codes, time columns and date order from a model's schema
	// and not from the input. Columns match by name; those that the input lacks are absent.
	Like *frame.Schema

	// Fields, unless nil, are read in place of a file. The one path is then only their name, and may be "".
	Fields []frame.Field

	Threads   int       // 0 is one for each processor
	MaxMemory int64     // bytes for the whole job, of which a table keeps an eighth; 0 is 2 GiB
	Stdin     io.Reader // what the path "-" reads; nil is os.Stdin

	// These are for a stream.
	StdinName string      // in messages
	SetAside  func(error) // if set, is told of each malformed line, which is left out; and rows may come in any order
}

// None is the value that turns off the search for a time, a header or missing-value codes.
const None = "none"

// The values of [Parsed.HeaderLine] that are no line.
const (
	FindHeader = 0
	NoHeader   = -1
)

// Parsed are checked options. Their Stdin is set.
type Parsed struct {
	Options
	Separator  byte              // the delimiter, or 0 if it is to be found
	Charset    encoding.Encoding // nil if it is to be found
	HeaderLine int64

	// Log is nil unless the rows are labels for it, which are not expected at regular steps.
	Log *frame.Schema
	// During is the period of the log that the labels belong to, which settles the order of their dates.
	During *Period
}

// A Period is in Unix nanoseconds.
type Period struct{ Start, End int64 }

// Parse checks the options that can be checked without the input.
func Parse(o Options) (_ *Parsed, err error) {
	s := &Parsed{Options: o}
	if s.Stdin == nil {
		s.Stdin = os.Stdin
	}
	if s.Separator, err = parseDelimiter(o.Delimiter); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", ".", ","}, o.Decimal) {
		return nil, frame.BadOption("Decimal", o.Decimal, `give "." or ","`)
	}
	s.DateOrder = strings.ToLower(o.DateOrder)
	if !slices.Contains([]string{"", "dmy", "mdy", "ymd"}, s.DateOrder) {
		return nil, frame.BadOption("DateOrder", o.DateOrder, "give dmy, mdy or ymd")
	}
	if o.Encoding != "" {
		if s.Charset, err = htmlindex.Get(o.Encoding); err != nil {
			return nil, frame.BadOption("Encoding", o.Encoding, "give a name such as utf-8, utf-16le or windows-1252")
		}
	}
	if len(o.Pivot) == 1 {
		s.Pivot = strings.Split(o.Pivot[0], ",")
	}
	if len(s.Pivot) == 1 && s.Pivot[0] != None {
		return nil, frame.BadOption("Pivot", s.Pivot[0], `give the column of the names and that of the values, as in tag,value, or "none"`)
	}
	if s.Like != nil && len(s.Targets) == 0 {
		s.Targets = s.Like.Targets
	}
	if s.HeaderLine, err = parseHeader(o.Header); err != nil {
		return nil, err
	}
	return s, nil
}

func parseDelimiter(text string) (byte, error) {
	switch {
	case text == "":
		return 0, nil
	case text == "tab" || text == `\t`:
		return '\t', nil
	case text == "space":
		return delimited.Blanks, nil
	case len(text) == 1 && !strings.ContainsAny(text, "\"\r\n"):
		return text[0], nil
	}
	return 0, frame.BadOption("Delimiter", text, `give one character, "tab" or "space"`)
}

func parseHeader(text string) (int64, error) {
	switch text {
	case "":
		return FindHeader, nil
	case None:
		return NoHeader, nil
	}
	line, err := strconv.ParseInt(text, 10, 64)
	if err != nil || line < 1 {
		return 0, frame.BadOption("Header", text, `give the line of the column names, from 1, or "none"`)
	}
	return line, nil
}
