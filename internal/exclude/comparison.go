package exclude

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/table"
)

// An operator is the set of sides of its operand on which a value meets it.
type operator uint8

const (
	below operator = 1 << iota
	within
	above
)

const operatorMarks = "<>=!"

var operators = map[string]operator{
	"<": below, "<=": below | within, ">": above, ">=": above | within, "=": within, "==": within, "!=": below | above,
}

func (o operator) isOrdering() bool { return o != within && o != below|above }

// meets compares x with an operand that runs from first to last.
func meets[T int64 | float64](o operator, x, first, last T) bool {
	switch {
	case x < first:
		return o&below != 0
	case x > last:
		return o&above != 0
	}
	return o&within != 0
}

func (r *Rules) parseComparison(schema *table.Schema, term string) (test, error) {
	end := strings.LastIndexAny(term, operatorMarks) + 1
	name := strings.TrimRight(term[:end], operatorMarks)
	value := strings.Trim(term[end:], ` "'`)
	o, known := operators[term[len(name):end]]
	if !known || value == "" {
		return nil, errors.New("write a column, one of < <= > >= = !=, and a value")
	}
	j, err := schema.Find(strings.Trim(name, ` "'`))
	if err != nil {
		return nil, err
	}
	if schema.Columns[j].Type == table.Time {
		m, err := parseMoment(schema, value)
		return m.test(o), err
	}
	if !slices.Contains(r.columns, j) {
		r.columns = append(r.columns, j)
	}
	return compareColumn(schema, j, o, value)
}

func compareColumn(schema *table.Schema, j int, o operator, value string) (test, error) {
	column := &schema.Columns[j]
	comma := schema.Decimal == ","
	if word.IsFlag(value) {
		value = word.AsNumber(value)
	}
	x, _, isNumber := numparse.Parse([]byte(value), comma && strings.Contains(value, ","))
	switch holdsWords := column.Type.HoldsStrings(); {
	case holdsWords && !o.isOrdering():
		return func(b *table.Batch, i int) bool {
			return !b.Columns[j].IsMissing(i) && isSame(b.Columns[j].Strings[i], value) == (o == within)
		}, nil
	case holdsWords && column.IsGroup && isNumber:
		return func(b *table.Batch, i int) bool {
			id, _, ok := numparse.Plain([]byte(b.Columns[j].Strings[i]), comma)
			return ok && meets(o, id, x, x)
		}, nil
	case holdsWords:
		return nil, fmt.Errorf("column %q holds words, which only = and != compare", column.Name)
	case !isNumber:
		return nil, fmt.Errorf("column %q holds numbers, and %q is not one", column.Name, value)
	}
	return func(b *table.Batch, i int) bool {
		return !b.Columns[j].IsMissing(i) && meets(o, b.Columns[j].Numbers[i], x, x)
	}, nil
}

// isSame takes true and false for 1 and 0, as a model's inputs do.
func isSame(cell, value string) bool {
	if word.IsFlag(cell) {
		cell = word.AsNumber(cell)
	}
	return strings.EqualFold(cell, word.AsWhole(value))
}
