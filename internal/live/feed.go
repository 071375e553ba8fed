package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/estimate"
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

// A sheetSample is one from a table of lab values, which is yet to be located.
type sheetSample struct {
	model.Sample
	where string
	ago   int // for a model without times
}

// readSheet returns the lab values of a table that has only times, groups and targets. Those of one time are averaged.
func (s *Stream) readSheet(sheet table.Source) (samples []sheetSample, err error) {
	schema, plan := sheet.Schema(), s.content.Plan
	columns, err := labels.Bind(schema, s.content.Targets(), "")
	if err != nil {
		return nil, err
	}
	if columns.Lacking != nil {
		return nil, columns.Lacking
	}
	agoColumn, lacksAgo := schema.Find(AgoColumn)
	timed := plan.Timed && schema.HasTime()
	if !timed && lacksAgo != nil {
		return nil, note.Fail(note.BadData, "lab values that come apart from their rows need times, and so does the model's log")
	}
	how := samplingOf(s.content, schema, columns)
	err = sheet.Scan(s.ctx, func(b *table.Batch) error {
		for i := range b.Len {
			from, span, ago := latest, 0.0, 0
			if timed {
				from = s.sampledAt(b, i, schema.Zoned) - float64(how.Delay)/plan.Step
				_, span = how.reach(b, i, plan.Step)
			} else if ago = countIn(b.Columns[agoColumn].Numbers[i]); ago < 0 {
				return at(b.Where(i), AgoColumn, note.Fail(note.BadData, "give a number of rows, from 0"))
			}
			for _, name := range how.seriesOf(s.reader.Memory, b, i) {
				for t := range s.estimates {
					if sample, labelled := s.valueOf(columns, b, i, t); labelled {
						sample.Series, sample.From, sample.To = s.reader.Find(name), from, from+span
						samples = append(samples, sheetSample{sample, b.Where(i), ago})
					}
				}
			}
		}
		return nil
	})
	return averaged(samples), err
}

// countIn returns a whole number that is not negative, or −1.
func countIn(x float64) int {
	if x >= 0 && x <= math.MaxInt32 && x == math.Trunc(x) {
		return int(x)
	}
	return -1
}

// sampledAt returns the time of a sheet's row. If only the sheet or the log has zones, their clocks are compared.
func (s *Stream) sampledAt(b *table.Batch, i int, zoned bool) float64 {
	plan := s.content.Plan
	if len(plan.Zones) == 0 && zoned != s.rows.schema.Zoned {
		return plan.Steps(b.Wall(i) - int64(s.reader.Memory.Series[0].Zone))
	}
	return plan.StepsAt(b.Time[i], b.Wall(i), zoned)
}

func averaged(samples []sheetSample) (means []sheetSample) {
	byRow := func(a, b sheetSample) int { return cmp.Or(cmp.Compare(b.ago, a.ago), byDue(a.Sample, b.Sample)) }
	slices.SortStableFunc(samples, func(a, b sheetSample) int { return cmp.Or(byRow(a, b), cmp.Compare(a.Value, b.Value)) })
	samples = slices.CompactFunc(samples, func(a, b sheetSample) bool { return byRow(a, b) == 0 && a.Value == b.Value })
	count := 0.0
	for _, sample := range samples {
		if len(means) == 0 || byRow(means[len(means)-1], sample) != 0 {
			means = append(means, sample)
			count = 1
			continue
		}
		mean := &means[len(means)-1]
		count++
		mean.Value += (sample.Value - mean.Value) / count
		if mean.Side != sample.Side {
			mean.Side = labels.At
		}
	}
	return means
}

// OutputColumns lists those that are written for each row, beside its time and group.
func (s *Stream) OutputColumns() []table.Column { return s.layout.Columns() }

// annotation says what is written for the rows of the schema that the stream is reading.
func (s *Stream) annotation(schema *table.Schema) table.Annotation {
	a := table.Annotation{Keep: schema.TimeColumns(), Add: s.OutputColumns()}
	if s.rows.GroupColumn >= 0 {
		a.Keep = append(a.Keep, s.rows.GroupColumn)
	}
	return a
}

// cells returns the output columns, from each target's estimates.
func (s *Stream) cells(estimates [][]estimate.Estimate) (cells []table.Cells) {
	for t, own := range estimates {
		cells = append(cells, s.layout.Cells(t, own)...)
	}
	return cells
}

// blankEstimates returns room for each target's of so many rows.
func (s *Stream) blankEstimates(rows int) [][]estimate.Estimate {
	blank := estimate.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN(), OffSpec: math.NaN()}
	all := make([][]estimate.Estimate, len(s.estimates))
	for t := range all {
		all[t] = slices.Repeat([]estimate.Estimate{blank}, rows)
	}
	return all
}
