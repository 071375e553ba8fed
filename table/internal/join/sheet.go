package join

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
	columns []int // of the labels
}

// readSheet leaves it to the caller to close the file.
func readSheet(ctx context.Context, log frame.Source, path string, options Options) (*sheet, error) {
	s, err := settingsFor(log, options)
	if err != nil {
		return nil, err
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
	return lab, nil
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
}

const unmatched = -1

func (s *sheet) samples(by *rule) ([]sample, error) {
	series, err := timeline.FindGrouping(s.schema, by.group)
	if err != nil {
		return nil, frame.InFile(s.name, err)
	}
	var samples []sample
	for i := range s.all.Len {
		if slices.ContainsFunc(s.columns, func(k int) bool { return !s.all.Columns[k].IsMissing(i) }) {
			samples = append(samples, sample{series: series.Of(s.all, i), key: by.sampleKey(s.all, i), row: int32(i), position: unmatched})
		}
	}
	return samples, nil
}

// dropRepeats sorts the samples by series and key, and drops those that are there twice.
func (s *sheet) dropRepeats(samples []sample) []sample {
	compare := func(a, b sample) int {
		order := cmp.Or(strings.Compare(a.series, b.series), cmp.Compare(a.key, b.key))
		for _, k := range s.columns {
			numbers := s.all.Columns[k].Numbers
			order = cmp.Or(order, cmp.Compare(numbers[a.row], numbers[b.row]))
		}
		return order
	}
	slices.SortStableFunc(samples, compare)
	return slices.CompactFunc(samples, func(a, b sample) bool { return compare(a, b) == 0 })
}
