package live

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A service checks a request, stores it, and only then applies it. So each check here changes nothing, and
// returns the function that applies the request. That must be called before the stream is next used.

// inCell adds to an error its row and, unless that is "", its column.
func inCell(where, column string, cause error) error {
	located := note.Fail(note.BadData, "{where}: column {column:quoted}: {cause}", where, column, cause)
	if column == "" {
		located = note.Fail(note.BadData, "{where}: {cause}", where, cause)
	}
	if refusal, ok := errors.AsType[Refusal](cause); ok {
		return Refusal{located, refusal.Reason}
	}
	return located
}

// CheckRows checks a batch. Taking it returns the [Stream.OutputColumns]. A row that has come before gets the answer that it got then.
func (s *Stream) CheckRows(schema *table.Schema, b *table.Batch) (take func() ([]table.Cells, error), err error) {
	defer guard(&err)
	f, err := s.newFeed(schema)
	if err != nil {
		return nil, err
	}
	last := map[string]int{} // of each group, the row in the batch
	for i := range b.Len {
		if err := f.checkRow(b, i, last); err != nil {
			return nil, err
		}
	}
	series := len(s.reader.Memory.Series)
	for group := range last {
		if s.reader.Find(group) < 0 {
			series++
		}
	}
	if series > mostSeries {
		return nil, refuse(note.MalformedRows, "these rows would make {count} groups, and a stream keeps at most {most}", series, mostSeries)
	}
	return func() (_ []table.Cells, err error) {
		defer guard(&err)
		all := s.blankEstimates(b.Len)
		for i := range b.Len {
			estimates, err := f.takeRow(b, i)
			if _, refused := errors.AsType[Refusal](err); err != nil && !refused {
				return nil, err
			}
			for t, e := range estimates {
				all[t][i] = e
			}
		}
		return s.cells(all), nil
	}, nil
}

// Write takes a table whole or not at all, and writes what [Track] does.
func (s *Stream) Write(ctx context.Context, data table.Source, to table.Destination) error {
	whole, err := table.Collect(ctx, data)
	if err != nil {
		return err
	}
	if _, err := s.CheckRows(whole.Schema(), whole.All()); err != nil {
		return err
	}
	a := s.annotation(data.Schema())
	a.Compute = func(b *table.Batch) ([]table.Cells, error) {
		take, err := s.CheckRows(whole.Schema(), b)
		if err != nil {
			return nil, err
		}
		return take()
	}
	return table.Annotate(context.WithoutCancel(ctx), data, to, a)
}

func (f *feed) checkRow(b *table.Batch, i int, last map[string]int) error {
	place, timeName := f.rows.peek(b, i), f.schema.TimeName()
	if err := f.refusal(place, b, i); err != nil && f.answered(place, b, i) < 0 {
		return inCell(b.Where(i), timeName, err)
	}
	group := f.rows.groupOf(b, i)
	if k, had := last[group]; had && !f.tied && f.rows.isTimed(b) && b.Time[k] == b.Time[i] {
		if earlier := slices.Clone(f.rows.inputs(b, k)); slices.Compare(earlier, f.rows.inputs(b, i)) != 0 {
			return inCell(b.Where(i), timeName, refuse(note.RepeatedRows, "{other} has the same time, and other readings", b.Where(k)))
		}
	}
	last[group] = i
	samples, err := f.samples(b, i, place)
	for _, sample := range samples {
		if err := f.checkValue(sample); err != nil {
			return inCell(b.Where(i), f.fit.targets[sample.Target].Name, err)
		}
	}
	return err
}

// answered returns the place in the journal of a row that the stream has answered before, or −1.
func (s *Stream) answered(place features.Place, b *table.Batch, i int) int {
	if k := s.recall(place, b, i); k >= 0 && !math.IsNaN(s.journal.entry(k, 0)[valueCell]) {
		return k
	}
	return -1
}

func (f *feed) takeRow(b *table.Batch, i int) ([]estimate.Estimate, error) {
	place := f.rows.peek(b, i)
	if f.refusal(place, b, i) != nil {
		return f.takeRepeated(place, b, i), nil
	}
	if err := f.enter(b, i); err != nil {
		return nil, err
	}
	estimates, err := f.answer()
	if err != nil {
		return nil, err
	}
	samples, err := f.lastSamples(b, i)
	for _, sample := range samples {
		f.offer(sample)
	}
	return estimates, err
}

// takeRepeated returns a row's earlier answer. It takes a label only where the row has none, so that it undoes no correction.
func (f *feed) takeRepeated(place features.Place, b *table.Batch, i int) []estimate.Estimate {
	k := f.answered(place, b, i)
	if k < 0 {
		return nil
	}
	samples, _ := f.samples(b, i, place) // they have been checked
	for _, sample := range samples {
		sample.Row = f.journal.first + int64(k)
		if math.IsNaN(f.journal.entry(k, sample.Target)[fromCell]) {
			f.offer(sample)
		}
	}
	for t := range f.estimates {
		f.estimates[t] = f.journal.entry(k, t).estimate()
	}
	return f.estimates
}

// CheckLabels checks a table of lab values, or one that says which to withdraw. Taking it returns how many that changes.
func (s *Stream) CheckLabels(sheet table.Source, withdraws bool) (take func() (int, error), err error) {
	defer guard(&err)
	given, err := s.readSheet(sheet)
	if err != nil {
		return nil, err
	}
	if len(given) == 0 {
		return nil, note.Fail(note.BadData, "row 1: column {column:quoted}: no row has a value", s.fit.targets[0].Name)
	}
	samples := make([]model.Sample, len(given))
	for k, one := range given {
		one.Retracts = withdraws
		sample, err := s.locate(one.Sample, one.ago)
		if err != nil {
			return nil, inCell(one.where, sheet.Schema().TimeName(), err)
		}
		if samples[k], err = s.examine(sample); err != nil {
			return nil, inCell(one.where, s.fit.targets[one.Target].Name, err)
		}
	}
	return func() (changed int, err error) {
		defer guard(&err)
		for _, sample := range samples {
			if s.take(sample) {
				changed++
			}
		}
		return changed, nil
	}, nil
}
