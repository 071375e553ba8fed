// Package exclude picks out the rows of a table that a condition keeps from training.
package exclude

import (
	"strings"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Rules pick out rows by their times or their values. Nil rules pick none.
type Rules struct {
	rules   []rule
	lasting []string
	columns []int
}

// A rule picks the rows that pass all its tests.
type rule []test

type test func(b *table.Batch, i int) bool

var conjunctions = strings.NewReplacer(" && ", " and ", " & ", " and ", " AND ", " and ")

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
		if err := r.add(schema, condition); err != nil {
			return nil, &table.OptionError{Option: "Exclude", Value: condition, Problem: note.New(note.BadOption, "{cause}", err)}
		}
	}
	return r, nil
}

func (r *Rules) add(schema *table.Schema, condition string) error {
	var tests rule
	countsRows := false
	for term := range strings.SplitSeq(conjunctions.Replace(condition), " and ") {
		parse := r.parseComparison
		if !strings.ContainsAny(term, operatorMarks) {
			parse = parsePeriod
			countsRows = !schema.HasTime()
		}
		passes, err := parse(schema, strings.TrimSpace(term))
		if err != nil {
			return err
		}
		tests = append(tests, passes)
	}
	r.rules = append(r.rules, tests)
	if !countsRows {
		r.lasting = append(r.lasting, condition)
	}
	return nil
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
	if r == nil {
		return false
	}
	for _, tests := range r.rules {
		if tests.picks(b, i) {
			return true
		}
	}
	return false
}

func (tests rule) picks(b *table.Batch, i int) bool {
	for _, passes := range tests {
		if !passes(b, i) {
			return false
		}
	}
	return true
}

// Lasting returns the conditions that also apply to other files: all but those on row numbers.
func (r *Rules) Lasting() []string { return r.lasting }

// Columns returns the indices of the columns whose values the conditions test.
func (r *Rules) Columns() []int { return r.columns }
