// Package long gives a column to each tag of a long table, which has a row for each tag and time.
//
// The result is delimited text, so that each tag's type, codes and bounds are then found as any
// column's are. A row holds only readings from its own time or before.
package long

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/settings"
)

// What the columns of a long table are called, the surest first.
var (
	nameWords = []string{
		"tag", "tagname", "entity", "field", "parameter", "param", "analyte", "characteristic", "determinand", "variable", "metric",
		"quantity", "signal", "channel", "sensor", "measurement", "component", "test", "analysis", "item", "point",
	}
	valueWords   = []string{"value", "values", "val", "wert", "messwert", "state", "result", "reading", "measurement", "concentration"}
	qualityWords = []string{"quality", "qual", "qc", "good", "valid", "questionable", "status", "flag"}
)

// A Table is what reading has seen of one that may be long.
type Table struct {
	*frame.Schema
	File string
	// Words lists the distinct cells of each column of words.
	Words [][]string
	// Constant marks the columns of numbers that have only one.
	Constant []bool
	// Overlaps says that the times repeat or start again, as those of several tags do.
	Overlaps bool
}

// Find returns the columns of a long table, or nil if the table is to be read as it stands. It
// refuses a target that holds the values of several tags.
func Find(t Table, s *settings.Parsed) (*frame.Pivot, error) {
	if len(s.Pivot) == 1 {
		return nil, nil
	}
	if len(s.Pivot) > 0 {
		columns, err := frame.FindAll(t.Schema, s.Pivot)
		if err == nil {
			return t.layout(columns...), nil
		}
		if !s.HasLabels {
			return nil, frame.BadOptionFor("Pivot", strings.Join(s.Pivot, ","), frame.InFile(t.File, err))
		}
	}
	if IsLike(t.Schema, s.Like) {
		return s.Like.Pivot, nil
	}
	if names := t.listing(wanted(t.Schema, s), s.Group); names >= 0 {
		values := t.values(names, s.Group)
		if values < 0 {
			return nil, note.Fail(note.BadData, "{file}: column {column:quoted} lists the names of a long table; say which has their values with {@Pivot=NAMES,VALUES}",
				t.File, t.Columns[names].Name)
		}
		return t.layout(names, values), nil
	}
	if s.Like != nil || len(s.Targets) == 0 {
		return nil, nil
	}
	return t.unasked(s)
}

// Foresee returns what [Find] would, if a table's first rows leave no doubt of that, and otherwise nil.
// Beside what an option or a model says, a target that is no column can only be in the one column of words.
func Foresee(head Table, s *settings.Parsed) *frame.Pivot {
	isNoColumn := func(name string) bool { return !frame.Has(head.Schema, name) }
	var words []int
	for j, column := range head.Columns {
		if column.Type == frame.Empty { // and so not known
			return nil
		}
		if column.Type.HoldsStrings() && !column.IsGroup && !frame.Says(column.Name, qualityWords) {
			words = append(words, j)
		}
	}
	if len(s.Pivot) > 1 && !slices.ContainsFunc(s.Pivot, isNoColumn) || len(s.Pivot) == 0 && IsLike(head.Schema, s.Like) {
		layout, _ := Find(head, s) // which has no cause to fail
		return layout
	}
	lacksTargets := len(s.Targets) > 0 && !s.HasLabels && !slices.ContainsFunc(s.Targets, func(name string) bool { return !isNoColumn(name) })
	if len(s.Pivot) > 0 || s.Like != nil || !lacksTargets || len(words) != 1 || !NamesTags(head.Columns[words[0]].Name) {
		return nil
	}
	if values := head.values(words[0], s.Group); values >= 0 && IsAnyValue(head.Columns[values].Name) {
		return head.layout(words[0], values)
	}
	return nil
}

// unasked finds a long table none of whose tags is a target.
func (t Table) unasked(s *settings.Parsed) (*frame.Pivot, error) {
	layout := t.Suspect(s.Group)
	if layout == nil {
		return nil, nil
	}
	isTarget := func(name string) bool { return frame.Index(t.Schema, name) == frame.Index(t.Schema, layout.Values) }
	switch {
	case slices.ContainsFunc(s.Targets, isTarget) && !s.HasLabels:
		return nil, Mixed(t.File, layout.Values, layout.Names[0], t.Words[frame.Index(t.Schema, layout.Names[0])])
	case slices.ContainsFunc(s.Targets, func(name string) bool { return frame.Has(t.Schema, name) && !isTarget(name) }):
		return nil, nil
	}
	return layout, nil
}

// mostListed is how many names fit in a message.
const mostListed = 5

func listed(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(frame.Shortened(name))
	}
	return phrase.List(quoted, mostListed)
}

// Mixed is the refusal of a target that holds another quantity for each of the tags in a column.
func Mixed(file, values, names string, tags []string) error {
	return note.Fail(note.BadData, "{file}: column {values:quoted} mixes a quantity for each {names:quoted}: {tags}; make one of those the {@Targets}, "+
		"or if they are separate series pass {@Group}, or if they are one quantity {@Pivot=none}", file, values, names, listed(tags))
}

// IsLike reports whether a table has the columns of the long one on which a model, which may be nil, was fitted.
func IsLike(schema, model *frame.Schema) bool {
	if model == nil || model.Pivot == nil {
		return false
	}
	_, err := frame.FindAll(schema, append(slices.Clip(model.Pivot.Names), model.Pivot.Values))
	return err == nil
}

// wanted lists the names that are asked for and are no columns. A model's count only if most are so.
func wanted(schema *frame.Schema, s *settings.Parsed) []string {
	var names []string
	if !s.HasLabels {
		names = slices.Clone(s.Targets)
	}
	if s.Like != nil {
		names = append(names, tagsOf(s.Like)...)
	}
	all := len(names)
	names = slices.DeleteFunc(names, func(name string) bool { return frame.Has(schema, name) })
	if s.Like != nil && 2*len(names) <= all {
		return nil
	}
	return names
}

// tagsOf lists the columns of a model that a long table may supply.
func tagsOf(model *frame.Schema) (tags []string) {
	for _, column := range model.Columns {
		if column.Type != frame.Time && !column.IsGroup {
			tags = append(tags, column.Name)
		}
	}
	return tags
}

// listing returns the column whose cells include the most of the names, or -1.
func (t Table) listing(names []string, group string) int {
	best, most := -1, 0
	for j := 0; j < len(t.Words) && len(names) > 0; j++ {
		cells, count := frame.Naming(t.Words[j]), 0
		for _, name := range names {
			if frame.Has(cells, name) {
				count++
			}
		}
		if count > most && j != frame.Index(t.Schema, group) {
			best, most = j, count
		}
	}
	return best
}

// named returns the column that fits and has the earliest of the words, in the shortest name, or -1.
func (t Table) named(words []string, fits func(j int) bool) int {
	said := make([][]string, len(t.Columns))
	for j, column := range t.Columns {
		if column.Type != frame.Time && fits(j) {
			said[j] = frame.WordsOf(column.Name)
		}
	}
	for _, word := range words {
		best := -1
		for j := range said {
			if slices.Contains(said[j], word) && (best < 0 || len(said[j]) < len(said[best])) {
				best = j
			}
		}
		if best >= 0 {
			return best
		}
	}
	return -1
}

// values returns the column of the readings, or -1: one that is named so, or else the only one of numbers.
func (t Table) values(names int, group string) int {
	grouping := frame.Index(t.Schema, group)
	isFree := func(j int) bool { return j != names && j != grouping }
	isNumber := func(j int) bool { return isFree(j) && t.Columns[j].Type == frame.Number }
	if j := t.named(valueWords, isNumber); j >= 0 {
		return j
	}
	if numbers := t.measures(isFree); len(numbers) == 1 {
		return numbers[0]
	}
	return t.named(valueWords, isFree) // switches may outnumber the measurements
}

// measures lists the columns of numbers that fit, but for those that count, identify or qualify the rows.
func (t Table) measures(fits func(j int) bool) (columns []int) {
	others := append([]string{"id", "table", "index", "row", "unnamed", "c"}, qualityWords...)
	for j, column := range t.Columns {
		if column.Type == frame.Number && fits(j) && !frame.Says(column.Name, others) {
			columns = append(columns, j)
		}
	}
	return columns
}

// Suspect returns the columns of a table that is long by their names alone, or nil. Its only
// measurement has a name such as "value", beside a column such as "tag" that has several.
func (t Table) Suspect(group string) *frame.Pivot {
	grouping := frame.Index(t.Schema, group)
	varies := func(j int) bool {
		return t.Columns[j].Type == frame.Category && len(t.Words[j]) > 1 && j != grouping && !frame.Says(t.Columns[j].Name, qualityWords)
	}
	names := t.named(nameWords, varies)
	if j := frame.Index(t.Schema, "name"); names < 0 && j >= 0 && varies(j) {
		names = j
	}
	for j := 0; names < 0 && t.Overlaps && j < len(t.Columns); j++ {
		if varies(j) {
			names = j
		}
	}
	if names < 0 || !t.HasTime() {
		return nil
	}
	values := t.values(names, group)
	isOther := func(j int) bool { return !t.Constant[j] && !IsAnyValue(t.Columns[j].Name) }
	if values < 0 || !IsAnyValue(t.Columns[values].Name) || len(t.measures(isOther)) > 0 {
		return nil
	}
	return t.layout(names, values)
}

// IsAnyValue reports a name such as "Result", which does not say what was measured.
func IsAnyValue(name string) bool { return frame.Says(name, valueWords) }

// NamesTags reports a name such as "Parameter".
func NamesTags(name string) bool { return frame.Says(name, nameWords) }

// layout takes the columns of the names, and last that of the values.
func (t Table) layout(columns ...int) *frame.Pivot {
	last := len(columns) - 1
	layout := &frame.Pivot{Values: t.Columns[columns[last]].Name, Time: t.Time, DateOrder: t.DateOrder}
	for _, j := range columns[:last] {
		layout.Names = append(layout.Names, t.Columns[j].Name)
	}
	if j := t.named(qualityWords, func(j int) bool { return !slices.Contains(columns, j) && t.Columns[j].Type != frame.Empty }); j >= 0 {
		layout.Quality = t.Columns[j].Name
	}
	return layout
}

// Twins notes names that differ only in their case or spacing. They stay apart, since CO is not Co.
func Twins(names []string) (notes note.List) {
	first := map[string]string{}
	for _, name := range names {
		folded := strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(name)), ""))
		if twin, taken := first[folded]; taken && len(notes) < mostListed {
			notes.Add(note.Pivoted, "{one:quoted} and {other:quoted} were taken as two tags; spell them alike if they are one", twin, name)
		}
		first[folded] = name
	}
	return notes
}
