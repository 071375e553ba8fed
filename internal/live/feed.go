package live

import (
	"math"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A feed takes the rows of a table into a stream, with the labels that they carry.
type feed struct {
	*Stream
	schema  *table.Schema
	columns *labels.Columns
	opened  map[[2]int]float64 // when the open composite of each series and target began
}

func (s *Stream) newFeed(schema *table.Schema) (*feed, error) {
	c := s.content
	if c.Plan.Timed && !schema.HasTime() && !s.options.Continues {
		return nil, note.Fail(note.Mismatch, "the model needs each row's time, in {column:quoted}; add it, or pass {@Continues} if the rows follow the training log step by step", c.Schema.TimeName())
	}
	columns, err := labels.Bind(schema, c.Targets(), c.Plan.Weight)
	if err != nil {
		return nil, err
	}
	return &feed{Stream: s, schema: schema, columns: columns, opened: map[[2]int]float64{}}, s.use(schema)
}

// valueOf returns a sample with a row's label of a target as the model's estimator takes it, and whether the row has one.
func (s *Stream) valueOf(columns *labels.Columns, b *table.Batch, i, target int) (model.Sample, bool) {
	sample := model.Sample{Target: target}
	if columns.Targets[target] < 0 {
		return sample, false
	}
	sample.Value = b.Columns[columns.Targets[target]].Numbers[i]
	if s.content.Ensembles[0].Estimator.Screens {
		sample.Value, sample.Side = columns.Limit(b, i, target)
	}
	return sample, !math.IsNaN(sample.Value)
}

// samples returns the labels of a batch's row, which is at a place. They are yet to be given the row's number.
func (f *feed) samples(b *table.Batch, i int, place features.Place) (found []model.Sample, err error) {
	for t := range f.estimates {
		q, key := f.columns.Qualifier(b, i, t), [2]int{place.Series, t}
		if q&table.Opens != 0 {
			f.opened[key] = place.Time
		}
		sample, labelled := f.valueOf(f.columns, b, i, t)
		from, isOpen := f.opened[key]
		if !labelled || q&table.Closes != 0 && !isOpen || f.isCopy(sample, place) {
			continue
		}
		sample.Series, sample.From, sample.To = place.Series, place.Time, place.Time
		if q&table.Closes != 0 {
			sample.From = from
			delete(f.opened, key)
		}
		if f.content.Plan.Weight != "" {
			offer, err := f.columns.Offer(features.Row{Raw: new(features.Raw), Batch: b, Index: i})
			if err != nil || offer.Weight == 0 {
				return nil, err
			}
			sample.Weight = offer.Weight
		}
		found = append(found, sample)
	}
	return found, nil
}

// isCopy reports a row's value that only repeats the last, in a column that the training log had copied down.
func (f *feed) isCopy(sample model.Sample, place features.Place) bool {
	target := f.fit.targets[sample.Target]
	if place.Series < 0 || !target.isCopied || f.schema.Columns[f.columns.Targets[sample.Target]].Joined {
		return false
	}
	last := f.lane(sample.Target, place.Series).held
	for _, other := range f.transit {
		if other.Target == sample.Target && other.Series == place.Series {
			last = other.Value
		}
	}
	return agree(&target.Target.Target, sample.Value, last)
}

// lastSamples returns the labels of the row that has just entered, unless it is excluded.
func (f *feed) lastSamples(b *table.Batch, i int) ([]model.Sample, error) {
	samples, err := f.samples(b, i, f.rows.raw.Place)
	if f.rows.raw.Excluded {
		return nil, nil
	}
	for k := range samples {
		samples[k].Row = f.journal.next() - 1
	}
	return samples, err
}
