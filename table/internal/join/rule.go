package join

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/read"
	"github.com/mercer/mercer/table/internal/timeline"
)

// A rule says which row a sample belongs to: the last of its series whose key is at or before its
// own, within the tolerance.
type rule struct {
	rowKey, sampleKey keyFunc
	tolerance         time.Duration
	step              time.Duration // the log's usual one, if a sample has a span
	isTime            bool
	group             string            // the column of the series in both files, or ""
	series            timeline.Grouping // in the log
	words             string
}

// A keyFunc gives the time or the number by which row i is matched.
type keyFunc func(b *frame.Batch, i int) int64

const noKey = math.MinInt64

func chooseRule(ctx context.Context, log frame.Source, lab *sheet, options Options) (*rule, error) {
	series, err := timeline.FindGrouping(log.Schema(), options.Group)
	if err != nil {
		return nil, err
	}
	r := &rule{group: options.Group, series: series}
	const needsTimes = "it needs times in both the log and the labels"
	switch {
	case log.Schema().HasTime() && lab.schema.HasTime():
		return r, r.byTime(ctx, log, lab, options)
	case options.Delay != 0:
		return nil, frame.BadOption("Delay", options.Delay.String(), needsTimes)
	case options.Span != 0:
		return nil, frame.BadOption("Span", options.Span.String(), needsTimes)
	case options.Tolerance != 0:
		return nil, frame.BadOption("Tolerance", options.Tolerance.String(), needsTimes)
	}
	k := lab.keyColumn(log.Schema(), options.Group)
	switch {
	case k >= 0 && frame.Has(log.Schema(), lab.schema.Columns[k].Name):
		r.byValue(log.Schema(), lab, k)
		return r, nil
	case k >= 0:
		return byRowNumber(lab, k), nil
	case lab.linesUpWith(log):
		return byLine(lab), nil
	}
	return nil, note.Fail(note.BadData,
		`{file}: the samples cannot be matched to rows; give both files times, or the labels a column "row" that counts the log's rows from 1`, lab.name)
}

// byTime compares instants if both files have zones, and otherwise what their clocks showed.
func (r *rule) byTime(ctx context.Context, log frame.Source, lab *sheet, options Options) (err error) {
	r.isTime = true
	r.tolerance = options.Tolerance
	if r.tolerance < 0 {
		return frame.BadOption("Tolerance", r.tolerance.String(), "it cannot be negative")
	}
	if options.Span < 0 {
		return frame.BadOption("Span", options.Span.String(), "it cannot be negative")
	}
	if r.tolerance == 0 || lab.hasSpans() {
		if r.step, err = r.series.UsualStep(ctx, log); err != nil {
			return err
		}
	}
	r.tolerance = cmp.Or(r.tolerance, r.step)
	r.rowKey = (*frame.Batch).Wall
	if f, isFile := log.(*read.File); lab.file.HasZone() && (!isFile || f.HasZone()) {
		r.rowKey = func(b *frame.Batch, i int) int64 { return b.Time[i] }
	}
	r.sampleKey = func(b *frame.Batch, i int) int64 { return r.rowKey(b, i) - int64(options.Delay) }
	r.words = "each to the last row at or before it, within " + frame.Spoken(r.tolerance)
	if options.Delay != 0 {
		r.words += ", after a delay of " + frame.Spoken(options.Delay)
	}
	return nil
}

// byValue matches column k of the sheet with the log's of that name.
func (r *rule) byValue(log *frame.Schema, lab *sheet, k int) {
	name := lab.schema.Columns[k].Name
	r.rowKey = numberIn(frame.Index(log, name))
	r.sampleKey = numberIn(k)
	r.words = fmt.Sprintf("by the values of %q", name)
}

// byPosition counts the rows through the whole log, whatever their series.
func byPosition(sampleKey keyFunc, words string) *rule {
	return &rule{rowKey: (*frame.Batch).Row, sampleKey: sampleKey, series: timeline.OneSeries, words: words}
}

func byRowNumber(lab *sheet, k int) *rule {
	first := int64(1)
	if slices.Contains(lab.all.Columns[k].Numbers, 0) {
		first = 0
	}
	number := numberIn(k)
	return byPosition(func(b *frame.Batch, i int) int64 { return number(b, i) - first },
		fmt.Sprintf("by the row numbers in %q, counted from %d", lab.schema.Columns[k].Name, first))
}

func byLine(lab *sheet) *rule {
	first := lab.file.First().DataLine
	return byPosition(func(b *frame.Batch, i int) int64 { return frame.OriginOf(b).Places[i].Line() - first }, "line by line")
}

// linesUpWith reports whether the sheet has a line for each row. Blank lines keep a sample's place,
// except at the end, where they are easily lost.
func (s *sheet) linesUpWith(log frame.Source) bool {
	f, isFile := log.(*read.File)
	if !isFile || s.schema.HasTime() {
		return false
	}
	isSparse := slices.ContainsFunc(s.all.Columns[s.columns[0]].Numbers, math.IsNaN) || s.file.HasBlankRows()
	lines := int64(s.all.Len)
	return lines == f.Profile().Rows || isSparse && lines < f.Profile().Rows
}

var rowNames = []string{"row", "rownumber", "rowno", "rownum", "rowindex", "index", "idx", "c1"}

func namesRows(name string) bool {
	return slices.Contains(rowNames, strings.NewReplacer(" ", "", "_", "", ".", "").Replace(strings.ToLower(name)))
}

// keyColumn returns the column of whole numbers that names the rows, or -1.
func (s *sheet) keyColumn(log *frame.Schema, group string) int {
	var candidates []int
	for k, column := range s.schema.Columns {
		hasFractions := slices.ContainsFunc(s.all.Columns[k].Numbers, func(x float64) bool { return math.Abs(x-math.Trunc(x)) > 0 })
		if column.Type != frame.Number || hasFractions {
			continue
		}
		isTaken := slices.Contains(s.columns, k) || k == frame.Index(s.schema, group)
		j := frame.Index(log, column.Name)
		if !isTaken && (j < 0 || log.Columns[j].Type == frame.Number) {
			candidates = append(candidates, k)
		}
	}
	isShared := func(name string) bool { return frame.Has(log, name) }
	isOnlyClue := func(string) bool { return len(candidates) == 1 && !log.HasTime() && !s.schema.HasTime() }
	for _, fits := range []func(name string) bool{isShared, namesRows, isOnlyClue} {
		if at := slices.IndexFunc(candidates, func(k int) bool { return fits(s.schema.Columns[k].Name) }); at >= 0 {
			return candidates[at]
		}
	}
	return -1
}

// largestKey lets the difference of two keys fit in an int64.
const largestKey = 1 << 62

func numberIn(j int) keyFunc {
	return func(b *frame.Batch, i int) int64 {
		if x := b.Columns[j].Numbers[i]; math.Abs(x) < largestKey && x == math.Trunc(x) {
			return int64(x)
		}
		return noKey
	}
}
