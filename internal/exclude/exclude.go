// Package exclude picks out the rows of a table that a condition keeps from training.
package exclude

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table"
)

// Rules pick out rows by their times or their values. Nil rules pick none.
type Rules struct {
	rules   [][]test // a row is picked if it passes all tests of any rule
	lasting []string
	columns []int
}

type test func(b *table.Batch, i int) bool

// Parse reads conditions on the rows of a schema. A row is excluded if it meets any:
//
//	2024-03-01..2024-03-05   a period with both ends, either of which may be left out
//	2024-03-01 08:00..       an end without a time of day takes in its whole day
//	2024-03-01               one day
//	100..250                 rows counted from 1, if the log has no times
//	flow<5                   also <=, >, >=, = and !=; a missing value meets none
//	mode=off and flow<5      both at once
func Parse(schema *table.Schema, conditions []string) (*Rules, error) {
	r := &Rules{}
	for _, condition := range conditions {
		var rule []test
		lasts := true
		for term := range strings.SplitSeq(strings.NewReplacer(" && ", " and ", " & ", " and ", " AND ", " and ").Replace(condition), " and ") {
			passes, err := r.parse(schema, strings.TrimSpace(term))
			if err != nil {
				return nil, &table.OptionError{Flag: "exclude", Value: condition, Problem: err.Error()}
			}
			rule, lasts = append(rule, passes), lasts && (schema.HasTime() || strings.ContainsAny(term, operators))
		}
		if r.rules = append(r.rules, rule); lasts {
			r.lasting = append(r.lasting, condition)
		}
	}
	return r, nil
}

// Mark reports for each row of the batch whether it is excluded. It returns nil if none is.
func (r *Rules) Mark(b *table.Batch) (excluded []bool) {
	if r == nil {
		return nil
	}
	for i := range b.Len {
		if r.Has(b, i) {
			if excluded == nil {
				excluded = make([]bool, b.Len)
			}
			excluded[i] = true
		}
	}
	return excluded
}

// Has reports whether row i of the batch is excluded.
func (r *Rules) Has(b *table.Batch, i int) bool {
	for k := 0; r != nil && k < len(r.rules); k++ {
		rule := r.rules[k]
		for len(rule) > 0 && rule[0](b, i) {
			rule = rule[1:]
		}
		if len(rule) == 0 {
			return true
		}
	}
	return false
}

// Lasting returns the conditions that also apply to other files: all but those on row numbers.
func (r *Rules) Lasting() []string { return r.lasting }

// Columns returns the indices of the columns whose values the conditions test.
func (r *Rules) Columns() []int { return r.columns }

const operators = "<>=!"

func (r *Rules) parse(schema *table.Schema, term string) (test, error) {
	end := strings.LastIndexAny(term, operators) + 1
	if end == 0 {
		return parsePeriod(schema, term)
	}
	name := strings.TrimRight(term[:end], operators)
	operator, value := term[len(name):end], strings.Trim(term[end:], ` "'`)
	// A value below, within or above the operand has the index 0, 1 or 2.
	meets, known := map[string][3]bool{
		"<": {true}, "<=": {true, true}, ">": {2: true}, ">=": {1: true, 2: true}, "=": {1: true}, "==": {1: true}, "!=": {true, false, true},
	}[operator]
	if !known || value == "" {
		return nil, errors.New("write a column, one of < <= > >= = !=, and a value")
	}
	j, err := schema.Find(strings.Trim(name, ` "'`))
	if err != nil {
		return nil, err
	}
	if schema.Columns[j].Type == table.Time {
		m, err := parseMoment(schema, value)
		return func(b *table.Batch, i int) bool { return meets[m.side(b, i)] }, err
	}
	if !slices.Contains(r.columns, j) {
		r.columns = append(r.columns, j)
	}
	x, _, isNumber := numparse.Parse([]byte(value), strings.Contains(value, ",") && schema.Decimal == ",")
	if schema.Columns[j].Type.HoldsStrings() {
		if meets[0] != meets[2] && schema.Columns[j].IsGroup && isNumber {
			return func(b *table.Batch, i int) bool {
				id, _, ok := numparse.Plain([]byte(b.Columns[j].Strings[i]), schema.Decimal == ",")
				return ok && meets[sideOf(id, x, x)]
			}, nil
		} else if meets[0] != meets[2] {
			return nil, fmt.Errorf("column %q holds words, which only = and != compare", schema.Columns[j].Name)
		}
		return func(b *table.Batch, i int) bool {
			return !b.Columns[j].IsMissing(i) && strings.EqualFold(b.Columns[j].Strings[i], value) == meets[1]
		}, nil
	}
	if !isNumber {
		return nil, fmt.Errorf("column %q holds numbers, and %q is not one", schema.Columns[j].Name, value)
	}
	return func(b *table.Batch, i int) bool {
		return !b.Columns[j].IsMissing(i) && meets[sideOf(b.Columns[j].Numbers[i], x, x)]
	}, nil
}

func sideOf[T int64 | float64](x, first, last T) int {
	switch {
	case x < first:
		return 0
	case x > last:
		return 2
	}
	return 1
}

// A moment is an instant or a whole day, or in a log without times a row.
type moment struct {
	first, last int64
	of          func(b *table.Batch, i int) int64
}

func (m moment) side(b *table.Batch, i int) int { return sideOf(m.of(b, i), m.first, m.last) }

func parsePeriod(schema *table.Schema, term string) (test, error) {
	from, to, found := strings.Cut(strings.Replace(term, " to ", "..", 1), "..")
	for _, separator := range []string{",", "/"} {
		if !found && schema.HasCalendar() && strings.Count(term, separator) == 1 && len(term) > 20 {
			from, to, found = strings.Cut(term, separator)
		}
	}
	if !found {
		to = from
	}
	var ends []moment
	var outside []int // the side of each end that lies outside the period
	for k, end := range []string{strings.TrimSpace(from), strings.TrimSpace(to)} {
		if end != "" {
			m, err := parseMoment(schema, end)
			if err != nil {
				return nil, fmt.Errorf("%w; or give a condition such as flow<5", err)
			}
			ends, outside = append(ends, m), append(outside, 2*k)
		}
	}
	if len(ends) == 0 || ends[0].first > ends[len(ends)-1].last {
		return nil, errors.New("write a period as FROM..TO, with the earlier end first")
	}
	return func(b *table.Batch, i int) bool {
		return ends[0].side(b, i) != outside[0] && (len(ends) == 1 || ends[1].side(b, i) != outside[1])
	}, nil
}

func parseMoment(schema *table.Schema, text string) (moment, error) {
	x, _, isNumber := numparse.Plain([]byte(text), false)
	var stamp timeparse.Stamp
	isStamp := stamp.Parse([]byte(text))
	switch {
	case !schema.HasTime() && isNumber && x >= 1 && x == math.Trunc(x):
		return moment{int64(x) - 1, int64(x) - 1, (*table.Batch).Row}, nil
	case !schema.HasTime():
		return moment{}, fmt.Errorf("the log has no times, and %q is not a row's number; count rows from 1, as in 100..250", text)
	case isStamp && !stamp.HasDate: // on every day
		return moment{stamp.Clock, stamp.Clock, func(b *table.Batch, i int) int64 { return b.Wall(i) - timeparse.StartOfDay(b.Wall(i)) }}, nil
	case !schema.HasCalendar() && isNumber:
		unit := timeparse.Unit(schema.Time[0].Role)
		at := int64(math.Round(x * float64(unit)))
		return moment{at, at, (*table.Batch).Wall}, nil
	case !schema.HasCalendar():
		return moment{}, fmt.Errorf("the log has no dates, and %q is not a value of %q", text, schema.TimeName())
	}
	midnight, exists := stamp.Date.Midnight(timeparse.Order(schema.DateOrder))
	if !isStamp || !exists || stamp.Date.Open() && schema.DateOrder == "" {
		if at, ok := timeparse.FromNumber(x, []byte(text)); ok && x >= 1e4 {
			return moment{at, at, (*table.Batch).Wall}, nil
		}
		return moment{}, fmt.Errorf("%q is not a time; write a period like 2024-03-01 08:00..2024-03-05", text)
	}
	at := midnight + stamp.Clock - stamp.Offset
	switch {
	case stamp.HasZone:
		return moment{at, at, func(b *table.Batch, i int) int64 { return b.Time[i] }}, nil
	case stamp.HasClock:
		return moment{at, at, (*table.Batch).Wall}, nil
	}
	return moment{at, stamp.Date.End(at) - 1, (*table.Batch).Wall}, nil
}
