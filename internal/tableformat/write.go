package tableformat

import (
	"io"
	"time"
)

// A Kind is the type of a stored value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Float
	Integer
	Bool
	String
	Date
	Time    // as a clock showed it
	Instant // in UTC
)

// A Value is one cell. Int holds an Integer, a Bool, or any time in Unix nanoseconds.
type Value struct {
	Kind  Kind
	Float float64
	Int   int64
	Text  string
}

func (v Value) time() time.Time { return time.Unix(0, v.Int).UTC() }

// A Column names a column to be written. Parquet and NumPy blank a value of another kind.
type Column struct {
	Name string
	Kind Kind
}

// Rows calls yield with each row to be written. The row may be reused afterwards.
type Rows func(yield func(row []Value) error) error

// Write stores a table in a format other than Text.
func Write(w io.Writer, format Format, columns []Column, rows Rows) error {
	switch format {
	case Excel:
		return writeExcel(w, columns, rows)
	case Parquet:
		return writeParquet(w, columns, rows)
	case NumPy:
		return writeNumPy(w, columns, rows)
	}
	return writeJSON(w, columns, rows, format == JSONArray)
}
