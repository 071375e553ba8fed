package join

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/clock"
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
	isNearest         bool              // a sample may also go to a row after it
	followsPace       bool              // the tolerance grows with the local step
	isDaily           bool              // the samples have dates alone, and the log has many rows a day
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
	k, err := lab.keyColumn(log.Schema(), options.Group)
	if err != nil {
		return nil, err
	}
	switch j := lab.sharedWith(log.Schema(), k); {
	case j >= 0 && (isPosition(lab.schema.Columns[k].Name) || hasFractions(lab.all.Columns[k].Numbers)):
		return r, r.byPlace(ctx, log, lab, j, k)
	case j >= 0:
		r.rowKey, r.sampleKey = numberIn(j), numberIn(k)
		r.words = fmt.Sprintf("by the values of %q", lab.schema.Columns[k].Name)
		return r, nil
	case k >= 0:
		return byRowNumber(lab, k), nil
	case lab.linesUpWith(log):
		return byLine(lab), nil
	}
	return nil, note.Fail(note.BadData, "{file}: nothing shows which row each sample belongs to; give both files times or depths, "+
		"or name with {@LabelTime} a column that the log has too or that counts its rows", lab.name)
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
	r.followsPace = r.tolerance == 0
	r.isDaily = r.followsPace && options.Delay == 0 && !lab.hasSpans() && 0 < r.step && r.step < day && log.Schema().HasCalendar() && lab.hasDatesAlone()
	r.tolerance = cmp.Or(r.tolerance, r.step)
	r.rowKey = (*frame.Batch).Wall
	_, isFile := log.(*read.File)
	switch logs, labs := clock.IsUniversal(log.Schema()), clock.IsUniversal(lab.schema); {
	case r.isDaily:
	case labs && (logs || !isFile):
		r.rowKey = func(b *frame.Batch, i int) int64 { return b.Time[i] }
	case labs != logs && isFile && options.Delay == 0:
		lab.notes.Add(note.SamplesJoined, "only one of the log and {file} says its zone, so their clocks were compared as written; if they differ, pass {@Delay}", lab.name)
	}
	if name := lab.schema.TimeName(); frame.Says(name, clock.LaterWords) && options.Delay == 0 && lab.sampling.Time == "" && lab.file.Layout() == nil {
		lab.notes.Add(note.SamplesJoined, "{column:quoted} is the only time in {file}; if the samples were taken earlier, pass {@Delay}", name, lab.name)
	}
	r.sampleKey = func(b *frame.Batch, i int) int64 { return r.rowKey(b, i) - int64(options.Delay) }
	r.words = fmt.Sprintf("by its %q and the log's %q", lab.schema.TimeName(), log.Schema().TimeName())
	if !r.isDaily {
		r.words += ", each to the last row at or before it, within " + phrase.Duration(r.tolerance)
	}
	if r.followsPace && !r.isDaily {
		r.words += " or the local step"
	}
	if frame.Has(lab.schema, r.group) {
		r.words += fmt.Sprintf(", in its own %q", r.group)
	}
	if options.Delay != 0 {
		r.words += ", after a delay of " + phrase.Duration(options.Delay)
	}
	return nil
}

// hasDatesAlone reports samples none of which has a time of day.
func (s *sheet) hasDatesAlone() bool {
	hasClock := func(part frame.TimePart) bool {
		return part.Role == frame.RoleClock || part.Role == frame.RoleHour || part.Role == frame.RoleDateHour ||
			slices.ContainsFunc(s.file.FirstCells(frame.Index(s.schema, part.Column)), clock.HasTimeOfDay)
	}
	for i := range s.all.Len {
		if s.all.Wall(i)%int64(day) != 0 {
			return false
		}
	}
	return s.schema.HasCalendar() && !slices.ContainsFunc(s.schema.Time, hasClock)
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
	return byPosition(func(b *frame.Batch, i int) int64 { return max(number(b, i), noKey+1) - first },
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
