package table

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// Options override what [Open] and [NewStream] would find by themselves. Ordinary files need none.
// The strings are spelled as on the command line.
type Options struct {
	// Time names the column, or the columns, that make up the time. "none" reads the rows without one.
	Time []string
	// Missing lists missing-value codes, each as CODE or COLUMN=CODE. The code "none" turns off the
	// search for conventional ones such as -999.
	Missing []string
	// Group names the column that marks separate series. It is read as a [Category] even if its
	// cells look like numbers, so that 1.1 and 1.10 stay apart. Only 7.0 is the same as 7.
	Group string

	Delimiter string // one character, "tab", or "space" for runs of blanks
	Decimal   string // "." or ","
	DateOrder string // "dmy", "mdy" or "ymd"
	Encoding  string // a name such as "windows-1250" or "utf-16le"
	Sheet     string // the name of an Excel sheet, or its number from 1
	Header    string // the line of the column names, from 1, or "none"

	// Like takes the types, missing-value codes, time columns and date order from a model's schema
	// and not from the input. Columns match by name; those that the input lacks are absent.
	Like *Schema

	Threads   int       // 0 is one for each processor
	MaxMemory int64     // bytes for the whole job, of which a table keeps an eighth; 0 is 2 GiB
	Stdin     io.Reader // what the path "-" reads; nil is os.Stdin
}

// An OptionError reports an option that is invalid or cannot apply to the input.
type OptionError struct {
	Flag, Value, Problem string
}

func (e *OptionError) Error() string {
	return fmt.Sprintf("--%s %q: %s", e.Flag, e.Value, e.Problem)
}

const none = "none"

// settings are Options, checked and parsed.
type settings struct {
	Options
	delimiter  byte              // 0 if it is to be found
	encoding   encoding.Encoding // nil if it is to be found
	headerLine int               // 0 if it is to be found, -1 for none
	during     *Profile          // of a log whose period settles the order of these dates
	samples    bool              // the rows are not expected at regular steps
}

func (o Options) parse() (*settings, error) {
	s := &settings{Options: o}
	var err error
	switch named := map[string]byte{"tab": '\t', `\t`: '\t', "space": ' '}[o.Delimiter]; {
	case named != 0:
		s.delimiter = named
	case len(o.Delimiter) == 1 && !strings.ContainsAny(o.Delimiter, "\"\r\n"):
		s.delimiter = o.Delimiter[0]
	case o.Delimiter != "":
		return nil, &OptionError{"delimiter", o.Delimiter, `give one character, "tab" or "space"`}
	}
	if !slices.Contains([]string{"", ".", ","}, o.Decimal) {
		return nil, &OptionError{"decimal", o.Decimal, `give "." or ","`}
	}
	if s.DateOrder = strings.ToLower(o.DateOrder); !slices.Contains([]string{"", "dmy", "mdy", "ymd"}, s.DateOrder) {
		return nil, &OptionError{"date-order", o.DateOrder, "give dmy, mdy or ymd"}
	}
	if o.Encoding != "" {
		if s.encoding, err = htmlindex.Get(o.Encoding); err != nil {
			return nil, &OptionError{"encoding", o.Encoding, "give a name such as utf-8, utf-16le or windows-1252"}
		}
	}
	if o.Header == none {
		s.headerLine = -1
	} else if o.Header != "" {
		if s.headerLine, err = strconv.Atoi(o.Header); err != nil || s.headerLine < 1 {
			return nil, &OptionError{"header", o.Header, `give the line of the column names, from 1, or "none"`}
		}
	}
	return s, nil
}

// share is the memory that one table, spool or sort may hold out of a job's maximum.
func share(maxMemory int64) int64 {
	if maxMemory <= 0 {
		maxMemory = 2 << 30
	}
	return maxMemory / 8
}
