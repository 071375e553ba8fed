package live

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A sheet is a table of lab values that come apart from their rows. It has only times, groups and targets.

// AgoColumn says, in lab values for a model without times, how many rows before its group's latest each one's row is.
const AgoColumn = "ago"

// A sampling is how a sheet is read.
type sampling struct {
	table.Sampling
	columns     *labels.Columns
	group, span int // columns, or −1
}

// samplingOf finds a model's targets in a sheet. The model's own delay and span apply to that, unless it is
// left over from a join, which has applied them already.
func samplingOf(c model.Content, schema *table.Schema) (sampling, error) {
	columns, err := labels.Bind(schema, c.Targets(), "")
	if err != nil {
		return sampling{}, err
	}
	s := sampling{Sampling: c.Schema.Sampling, columns: columns, group: -1}
	if slices.ContainsFunc(columns.Targets, func(j int) bool { return j >= 0 && schema.Columns[j].Joined }) {
		s.Sampling = table.Sampling{Tolerance: schema.Sampling.Tolerance}
	}
	if name := c.Plan.Group; name != "" {
		s.group, _ = schema.Find(name)
	}
	s.span, _ = schema.Find(table.SpanColumn)
	return s, columns.Lacking
}

// seriesOf names the series that a sample is for. Without the group's column, that is all of them.
func (s sampling) seriesOf(memory *features.Memory, b *table.Batch, i int) (names []string) {
	if s.group >= 0 {
		return []string{b.Columns[s.group].Word(i)}
	}
	for _, series := range memory.Series {
		names = append(names, series.Name)
	}
	return names
}

// reach returns, in steps, how much later than its row a sample may be, and its span if that is longer than a row.
func (s sampling) reach(b *table.Batch, i int, step float64) (tolerance, span float64) {
	span = float64(s.Span) / step
	if s.span >= 0 {
		span = b.Columns[s.span].Numbers[i] * float64(time.Second) / step
	}
	if span <= 1 {
		span = 0
	}
	return cmp.Or(float64(s.Tolerance)/step, usualTolerance), span
}

// A sheetSample is a sample from a sheet, which is yet to be located.
type sheetSample struct {
	model.Sample
	where string
	ago   int // for a model without times
}

// readSheet returns the lab values of a sheet. Those of one time are averaged.
func (s *Stream) readSheet(sheet table.Source) (samples []sheetSample, err error) {
	schema, plan := sheet.Schema(), s.content.Plan
	how, err := samplingOf(s.content, schema)
	if err != nil {
		return nil, err
	}
	agoColumn, lacksAgo := schema.Find(AgoColumn)
	timed := plan.Timed && schema.HasTime()
	if !timed && lacksAgo != nil {
		return nil, note.Fail(note.BadData, "lab values that come apart from their rows need times, and so does the model's log")
	}
	err = sheet.Scan(s.ctx, func(b *table.Batch) error {
		for i := range b.Len {
			from, span, ago := latest, 0.0, 0
			if timed {
				from = s.sampledAt(b, i, schema.Zoned) - float64(how.Delay)/plan.Step
				_, span = how.reach(b, i, plan.Step)
			} else if ago = countIn(b.Columns[agoColumn].Numbers[i]); ago < 0 {
				return inCell(b.Where(i), AgoColumn, note.Fail(note.BadData, "give a number of rows, from 0"))
			}
			for _, name := range how.seriesOf(s.reader.Memory, b, i) {
				for t := range s.estimates {
					if sample, labelled := s.valueOf(how.columns, b, i, t); labelled {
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

// averaged returns one sample for each row, in time order: the mean of its distinct values.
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
