package table

import (
	"context"

	"github.com/mercer/mercer/table/internal/profile"
	"github.com/mercer/mercer/table/internal/read"
	"github.com/mercer/mercer/table/internal/settings"
)

// Options override what [Open] and [NewStream] would find by themselves. Ordinary files need none.
//
//	Time      []string  the column, or the columns, that make up the time; or "none"
//	Missing   []string  missing-value codes, each as CODE or COLUMN=CODE; "none" seeks no others
//	Group     string    the column that marks separate series, which is then read as names
//	Pivot     []string  the columns of a long table's names and then of its values; or "none"
//	Targets   []string  the columns that will be learned, by which a long table is found
//	HasLabels bool      a file of labels will be joined, to which Targets and Pivot may refer instead
//	Delimiter string    one character, "tab", or "space" for runs of blanks
//	Decimal   string    "." or ","
//	DateOrder string    "dmy", "mdy" or "ymd"
//	Encoding  string    a name such as "windows-1250" or "utf-16le"
//	Sheet     string    the name of an Excel sheet, or its number from 1
//	Header    string    the line of the column names, from 1, or "none"
//	Like      *Schema   a model's, whose types, codes, time and date order overrule the input's
//	Fields    []Field   columns in memory to read in place of a file; the one path only names them, and may be ""
//	Threads   int       0 is one for each processor
//	MaxMemory int64     bytes for the whole job, of which a table keeps an eighth; 0 is 2 GiB
//	Stdin     io.Reader what the path "-" reads; nil is os.Stdin
//	StdinName string    what a stream's messages call that
//	SetAside  func(error) makes a stream lenient: it is told of each malformed line, which is left out, and rows may come in any order
type Options = settings.Options

// A Profile describes what a [File] holds and how it was read: its Rows, its Time with Start, End
// and Step, its Absent, Backward and Repeated steps, its Columns, and the sentences of its Notes.
type Profile = profile.Profile

// A ColumnProfile describes the values of one column: how many are Missing, and their Min and Max,
// or how many are Distinct.
type ColumnProfile = profile.Column

// A File is a [Source] that reads one file, or several as one log. If they are small it holds
// their values. If not, it reads them again for each scan, or their sorted copy on disk.
type File struct{ file *read.File }

// Open reads the files once through, to settle how they are to be read. The path "-" is the
// standard input. The format of each file is found from its content. A long table, with a row for each
// tag and time, gets a column for each tag. The caller must call Close.
func Open(ctx context.Context, paths []string, options Options) (*File, error) {
	s, err := settings.Parse(options)
	if err != nil {
		return nil, err
	}
	file, err := read.Open(ctx, paths, s)
	if err != nil {
		return nil, err
	}
	return &File{file}, nil
}

// Schema describes the columns.
func (f *File) Schema() *Schema { return f.file.Schema() }

// Profile describes the content, and how it was read.
func (f *File) Profile() *Profile { return f.file.Profile() }

// Scan yields the rows in time order.
func (f *File) Scan(ctx context.Context, yield func(*Batch) error) error {
	return f.file.Scan(ctx, yield)
}

// Close releases the files, and any temporary copy.
func (f *File) Close() error {
	f.file.Close()
	return nil
}
