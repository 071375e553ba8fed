package frame

import (
	"errors"
	"fmt"
	"math"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
)

// A Field is a named column in memory. Exactly one of Numbers, Strings and Times is set.
type Field struct {
	Name    string
	Numbers []float64 // NaN is missing
	Strings []string  // "" is missing
	Times   []int64   // Unix nanoseconds
	Walls   []int64   // beside Times, what [Batch.Wall] returns; nil for times without a zone
	// IsCategory says that the Strings name kinds, even if they look like numbers or hardly repeat.
	IsCategory bool
	// IsDuration says that the Numbers are seconds, whatever unit the name may give.
	IsDuration bool
}

// NoTime is a missing one among the times of a field.
const NoTime = math.MinInt64

// FieldsName is what messages call fields that were given no name. They name a row of them by its number alone.
const FieldsName = "the table"

// CheckFields returns the number of rows, if the fields make up a table.
func CheckFields(fields []Field) (rows int, err error) {
	if len(fields) == 0 {
		return 0, note.Fail(note.BadData, "a table needs at least one column")
	}
	rows = fields[0].rows()
	taken := make(map[string]bool, len(fields))
	for i := range fields {
		field := &fields[i]
		if err := field.check(rows, taken); err != nil {
			return 0, BadField(field, err)
		}
		taken[field.Name] = true
	}
	return rows, nil
}

// BadField puts the name of a field before its problem.
func BadField(field *Field, problem error) error {
	return note.Fail(note.BadData, "column {column:quoted}: {problem}", field.Name, problem)
}

func (f *Field) rows() int { return len(f.Numbers) + len(f.Strings) + len(f.Times) }

func (f *Field) check(rows int, taken map[string]bool) error {
	switch {
	case f.rows() != max(len(f.Numbers), len(f.Strings), len(f.Times)):
		return errors.New("set only one of Numbers, Strings and Times")
	case f.rows() != rows:
		return fmt.Errorf("it has %s where the first column has %d", phrase.Counted(int64(f.rows()), "row"), rows)
	case taken[f.Name]:
		return errors.New("two columns have this name")
	case f.Walls != nil && len(f.Walls) != len(f.Times):
		return errors.New("it needs as many Walls as Times")
	case f.IsCategory && len(f.Strings) != rows:
		return errors.New("only Strings can be a category")
	}
	return nil
}
