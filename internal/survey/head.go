package survey

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/mixing"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A headRow is one of the first rows.
type headRow struct {
	batch *table.Batch
	index int
}

func (r headRow) time() int64 { return r.batch.Time[r.index] }

// studyHead measures the time step and each column's time scales on the first rows, and then counts them.
func (s *Survey) studyHead(team parallel.Team) error {
	if len(s.head) == 0 {
		return note.Fail(note.BadData, "the table has no rows")
	}
	s.studied = true
	series := s.headSeries()
	if s.plan.Timed {
		s.plan.Origin = s.head[0].Time[0]
		s.plan.Step, s.plan.Pause = timeStep(series)
	}
	order := slices.Concat(series...)
	for t := 0; !s.Roles.Independent && t < len(s.Targets); t++ {
		labels := valuesOf(order, s.Targets[t].Column)
		s.Targets[t].CorrelationLength = mixing.CorrelationLength(labels)
		s.headLabels = append(s.headLabels, labels)
	}
	if err := team.For(len(s.candidates), func(_, c int) { s.study(s.candidates[c], order) }); err != nil {
		return err
	}
	for _, b := range s.head {
		if err := s.count(team, b); err != nil {
			return err
		}
	}
	s.head = nil
	return nil
}

func (s *Survey) study(t *tally, order []headRow) {
	if s.Roles.Independent && !s.Roles.Mends {
		return
	}
	head := valuesOf(order, t.index)
	if !s.Roles.Independent {
		t.study(head)
	}
	if t.Type == table.Number {
		t.head = head
	}
}

// headSeries sorts the first rows, but for excluded ones, into their series.
func (s *Survey) headSeries() (series [][]headRow) {
	for _, b := range s.head {
		seriesOf, excluded := s.clock.Grouping(b), s.clock.Exclusion.Mark(b)
		for i := range b.Len {
			index := seriesOf(i)
			if index == len(series) {
				series = append(series, nil)
			}
			if excluded == nil || !excluded[i] {
				series[index] = append(series[index], headRow{b, i})
			}
		}
	}
	return series
}

// valuesOf returns a column on some rows, with words numbered as they first appear.
func valuesOf(rows []headRow, column int) []float64 {
	values := make([]float64, len(rows))
	codes := map[string]float64{"": math.NaN()}
	for i, row := range rows {
		cells := &row.batch.Columns[column]
		if cells.Numbers != nil {
			values[i] = cells.Numbers[row.index]
			continue
		}
		word := cells.Strings[row.index]
		if _, known := codes[word]; !known {
			codes[word] = float64(len(codes))
		}
		values[i] = codes[word]
	}
	return values
}

// Set by judgement.
const (
	longPercentile = 96 // of the gaps between rows; a pause is twice as long
	// Rows come in bursts if that gap is burstRatio times the median, among more than leastBurstGaps.
	burstRatio, leastBurstGaps = 20, 50
	meanPercentile             = 99 // longer gaps are outages, and stay out of the mean
)

// timeStep returns the usual time between rows and, in those steps, a pause that is not usual.
// Where rows come in bursts, the step is their mean spacing.
func timeStep(series [][]headRow) (step, pause float64) {
	var gaps []float64
	for _, rows := range series {
		for i := 1; i < len(rows); i++ {
			if gap := rows[i].time() - rows[i-1].time(); gap > 0 {
				gaps = append(gaps, float64(gap))
			}
		}
	}
	if len(gaps) == 0 {
		return 1, 0
	}
	slices.Sort(gaps)
	step = gaps[len(gaps)/2]
	long := gaps[len(gaps)*longPercentile/100]
	if long > burstRatio*step && len(gaps) > leastBurstGaps {
		step = stat.Mean(gaps[:len(gaps)*meanPercentile/100], nil)
	}
	return step, 2 * long / step
}
