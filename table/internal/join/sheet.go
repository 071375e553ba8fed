package join

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/inmemory"
	"github.com/mercer/mercer/table/internal/read"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/timeline"
)

// A sheet is a file of labels, in memory.
type sheet struct {
	file    *read.File
	name    string
	schema  *frame.Schema
	all     *frame.Batch
	columns []int           // of the labels
	spans   []time.Duration // of each row, or 0
}

// readSheet leaves it to the caller to close the file.
func readSheet(ctx context.Context, log frame.Source, path string, options Options) (*sheet, error) {
	s, err := settingsFor(log, options)
	if err != nil {
		return nil, err
	}
	lab, err := openSheet(ctx, path, s, options)
	if err != nil {
		return nil, err
	}
	starts, ends := lab.startsAndEnds()
	if len(starts) == 0 || len(ends) == 0 {
		return lab, nil
	}
	if lab.schema.TimeName() != strings.Join(starts, " + ") {
		lab.file.Close()
		if path == "-" {
			return nil, note.Fail(note.BadData, "{file}: samples with a start and an end must come in a file", lab.name)
		}
		s.Time = starts
		if lab, err = openSheet(ctx, path, s, options); err != nil {
			return nil, err
		}
	}
	lab.readSpans(ends)
	return lab, nil
}

func openSheet(ctx context.Context, path string, s *settings.Parsed, options Options) (*sheet, error) {
	file, err := read.Open(ctx, []string{path}, s)
	if err != nil {
		return nil, err
	}
	lab := &sheet{file: file, name: file.First().Name, schema: file.Schema()}
	if err := lab.load(ctx, options.Columns); err != nil {
		file.Close()
		return nil, err
	}
	lab.spans = slices.Repeat([]time.Duration{options.Span}, lab.all.Len)
	return lab, nil
}

func (s *sheet) hasSpans() bool {
	return slices.ContainsFunc(s.spans, func(span time.Duration) bool { return span > 0 })
}

// settingsFor reads the group as the log does, and the dates so that they fall within the log.
func settingsFor(log frame.Source, options Options) (*settings.Parsed, error) {
	if j := frame.Index(log.Schema(), options.Group); j >= 0 && log.Schema().Columns[j].Type.HoldsStrings() {
		options.Read.Group = options.Group
	}
	s, err := settings.Parse(options.Read)
	if err != nil {
		return nil, err
	}
	s.AreSamples = true
	if f, ok := log.(*read.File); ok && f.Profile().Start != nil {
		s.During = &settings.Period{Start: f.Profile().Start.UnixNano(), End: f.Profile().End.UnixNano()}
	}
	return s, nil
}

func (s *sheet) load(ctx context.Context, columns []string) error {
	whole, err := inmemory.Collect(ctx, s.file)
	if err != nil {
		return err
	}
	s.all = whole.All()
	if s.columns, err = frame.FindAll(s.schema, columns); err != nil {
		return frame.InFile(s.name, err)
	}
	for _, k := range s.columns {
		if column := s.schema.Columns[k]; !column.Type.HoldsNumbers() {
			return note.Fail(note.BadData, "{file}: column {column:quoted} does not hold numbers, so it cannot give labels", s.name, column.Name)
		}
	}
	return nil
}

// A sample is a row of a sheet that has a label.
type sample struct {
	series   string
	key      int64
	row      int32 // in the sheet
	position int64 // of its row in a scan of the log, or unmatched

	// A composite is the mean over a span, which has so many rows from the first to its position.
	span        time.Duration
	first, rows int64
}

const unmatched = -1

// servesAll reports samples, such as those of a reference beside a fleet, that are for every series at their times.
func (s *sheet) servesAll(by *rule) bool {
	return by.isTime && by.group != "" && !frame.Has(s.schema, by.group)
}

func (s *sheet) samples(ctx context.Context, log frame.Source, by *rule) ([]sample, error) {
	var samples []sample
	for i := range s.all.Len {
		if !slices.ContainsFunc(s.columns, func(k int) bool { return isResult(&s.all.Columns[k], i) }) {
			continue
		}
		one := sample{key: by.sampleKey(s.all, i), row: int32(i), position: unmatched}
		if s.spans[i] > by.step && by.isTime {
			one.span = s.spans[i]
		}
		samples = append(samples, one)
	}
	if s.servesAll(by) {
		return forEverySeries(ctx, log, by, samples)
	}
	series, err := timeline.FindGrouping(s.schema, by.group)
	if err != nil {
		return nil, frame.InFile(s.name, err)
	}
	for k := range samples {
		samples[k].series = series.Of(s.all, int(samples[k].row))
	}
	return samples, nil
}

func isResult(v *frame.Values, i int) bool {
	return !v.IsMissing(i) || v.Qualifier(i)&frame.Undetected != 0
}

func forEverySeries(ctx context.Context, log frame.Source, by *rule, samples []sample) (all []sample, err error) {
	seen := map[string]bool{}
	err = log.Scan(ctx, func(b *frame.Batch) error {
		for i := range b.Len {
			series := by.series.Of(b, i)
			for k := 0; !seen[series] && k < len(samples); k++ {
				samples[k].series = series
				all = append(all, samples[k])
			}
			seen[series] = true
		}
		return nil
	})
	return all, err
}

// dropRepeats sorts the samples by series and key, composites last, and drops those that are there twice.
func (s *sheet) dropRepeats(samples []sample) []sample {
	compare := func(a, b sample) int {
		order := cmp.Or(cmp.Compare(min(a.span, 1), min(b.span, 1)), strings.Compare(a.series, b.series), cmp.Compare(a.key, b.key))
		for _, k := range s.columns {
			v := &s.all.Columns[k]
			order = cmp.Or(order, cmp.Compare(v.Numbers[a.row], v.Numbers[b.row]), cmp.Compare(v.Qualifier(int(a.row)), v.Qualifier(int(b.row))))
		}
		return order
	}
	slices.SortStableFunc(samples, compare)
	return slices.CompactFunc(samples, func(a, b sample) bool { return compare(a, b) == 0 })
}
