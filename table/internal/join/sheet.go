package join

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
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

	key      string // the column that was named to match rows by, if that is no time
	sampling frame.Sampling
	notes    note.List
}

// readSheet leaves it to the caller to close the file.
func readSheet(ctx context.Context, log frame.Source, path string, options Options) (lab *sheet, err error) {
	if path == "-" {
		options.Read.Stdin = &replay{from: cmp.Or[io.Reader](options.Read.Stdin, os.Stdin)}
	}
	var s *settings.Parsed
	for _, given := range readings(log.Schema(), options) {
		if s, err = settingsFor(log, given, options); err != nil {
			return nil, err
		}
		key := takeKey(log.Schema(), s)
		if lab, err = openSheet(ctx, path, s, options); err == nil {
			lab.key = key
			lab.sampling = samplingOf(given, options)
		}
		if _, isOption := errors.AsType[*frame.OptionError](err); !isOption {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	return lab.withSpans(ctx, path, s, options)
}

// withSpans reads any columns of starts and ends. The starts become the time, unless another was named.
func (s *sheet) withSpans(ctx context.Context, path string, how *settings.Parsed, options Options) (*sheet, error) {
	starts, ends := s.startsAndEnds()
	areTheTime := s.schema.TimeName() == strings.Join(starts, " + ")
	switch {
	case len(starts) == 0 || len(ends) == 0 || !areTheTime && len(how.Time) > 0:
		return s, nil
	case areTheTime:
		s.readSpans(ends)
		return s, nil
	}
	s.file.Close()
	how.Time = starts
	timed, err := openSheet(ctx, path, how, options)
	if err != nil {
		return nil, err
	}
	timed.sampling = s.sampling
	timed.readSpans(ends)
	return timed, nil
}

func openSheet(ctx context.Context, path string, s *settings.Parsed, options Options) (*sheet, error) {
	if piped, ok := s.Stdin.(*replay); ok {
		piped.at = 0
	}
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

func (s *sheet) load(ctx context.Context, columns []string) error {
	whole, err := inmemory.Collect(ctx, s.file)
	if err != nil {
		return err
	}
	s.all = whole.All()
	s.schema = new(*s.schema)
	s.schema.Columns = slices.Clone(s.schema.Columns)
	for _, name := range columns {
		k, err := s.find(name)
		if err != nil {
			return frame.InFile(s.name, err)
		}
		s.columns = append(s.columns, k)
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
	apart    int64 // from that row's key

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
		if by.isDaily {
			s.spans[i] = day
		}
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
