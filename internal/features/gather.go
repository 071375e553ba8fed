package features

import (
	"context"
	"math"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/table"
)

// A Sample holds rows of features for targets that are labelled on the same rows, in time order.
type Sample struct {
	Columns []int // of the targets in the table, or −1 for one that it lacks
	// One row in so many is kept, in runs of four. The last labels are all kept; Expected is their number.
	LabelStride, BlankStride, Expected int64
	Thinned                            bool // some rows that are to be trained on are not kept
	// Visit, if set, is called for each label kept, while the reader is on its row.
	Visit func(r *Reader, label int)

	X       rows
	Y       rows // a row for each row of X, NaN if it is unlabelled
	Weights []float64

	Totals
	Unlabelled          int64 // rows without a label
	Stale, Weightless   int64 // labels that were left out
	Wild                int64
	usableBlanks, taken int64
}

// Totals sum over all the rows that can be trained on, kept or not.
type Totals struct {
	Labels      int64   `json:"labels"`
	LabelWeight float64 `json:"label_weight"`
	BlankWeight float64 `json:"blank_weight"`
}

// Add includes the totals of other rows, whose weights are in units of unit.
func (t *Totals) Add(other Totals, unit float64) {
	t.Labels, t.LabelWeight, t.BlankWeight = t.Labels+other.Labels, t.LabelWeight+other.LabelWeight/unit, t.BlankWeight+other.BlankWeight/unit
}

// RecentLabels is how many of the last labels are never thinned, so that the drift is known at the end.
const RecentLabels = 512

// A Verdict is what a sample makes of a row.
type Verdict struct {
	Usable, Labelled, Kept bool
	Weight                 float64
}

// Judge counts the row that the decoder is on.
func (s *Sample) Judge(d *Decoder, b *table.Batch, i int, flags Flags) (v Verdict, err error) {
	if flags&Excluded != 0 {
		return v, nil
	}
	v.Labelled = !math.IsNaN(label(b, s.Columns[0], i))
	if v.Weight, err = d.Weight(b, i, v.Labelled); err != nil {
		return v, err
	}
	v.Usable = flags&Stale == 0 && v.Weight > 1e-200
	switch {
	case !v.Labelled && v.Usable:
		v.Kept = s.usableBlanks%s.BlankStride == s.BlankStride/2
		s.BlankWeight += v.Weight
		s.usableBlanks++
		s.Unlabelled++
	case !v.Labelled:
		s.Unlabelled++
	case v.Usable:
		v.Kept = s.Labels/4%s.LabelStride == 0 || s.Labels+s.Stale+s.Weightless >= s.Expected-RecentLabels
		s.LabelWeight += v.Weight
		s.Labels++
	case v.Weight <= 1e-200:
		s.Weightless++
	default:
		s.Stale++
	}
	return v, nil
}

// Reserve makes room for so many rows of features.
func (s *Sample) Reserve(count, width int) {
	s.X.Data, s.Y.Data = linalg.Allocate[float64](count * width)[:0], linalg.Allocate[float64](count * len(s.Columns))[:0]
	s.Weights = make([]float64, 0, count)
}

// Restarted returns an empty sample that makes the same choices.
func (s *Sample) Restarted() *Sample {
	return &Sample{Columns: s.Columns, LabelStride: s.LabelStride, BlankStride: s.BlankStride, Expected: s.Expected, Thinned: s.Thinned}
}

// LabelsAt returns a row's values of the targets, in the memory of dst.
func (s *Sample) LabelsAt(dst []float64, b *table.Batch, i int) []float64 {
	dst = dst[:0]
	for _, column := range s.Columns {
		dst = append(dst, label(b, column, i))
	}
	return dst
}

func label(b *table.Batch, column, i int) float64 {
	if column < 0 {
		return math.NaN()
	}
	return b.Columns[column].Numbers[i]
}

// Counter returns a sample that serves only to judge rows.
func Counter(columns []int) *Sample { return &Sample{Columns: columns, LabelStride: 1, BlankStride: 1} }

// Gather reads a table into the samples, widens the plan's labelled ranges, and adds to the tail if there is one.
func (d *Decoder) Gather(ctx context.Context, source table.Source, samples []*Sample, tail *Tail) error {
	row, labels := make([]float64, d.Plan.Width()), []float64(nil)
	return d.Each(ctx, source, func(b *table.Batch, i int, raw []float64, flags Flags) error {
		tail.Add(raw)
		written := false
		for _, s := range samples {
			v, err := s.Judge(d, b, i, flags)
			if err != nil {
				return err
			}
			if v.Labelled && v.Usable {
				d.Cover()
			}
			if !v.Kept {
				continue
			}
			if !written {
				d.Features(row)
				written = true
			}
			if v.Labelled && s.Visit != nil {
				s.Visit(d.Reader, int(s.taken))
			}
			if v.Labelled {
				s.taken++
			}
			labels = s.LabelsAt(labels, b, i)
			s.X.Append(row)
			s.Y.Append(labels)
			s.Weights = append(s.Weights, v.Weight)
		}
		return nil
	})
}
