package mercer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// A lateLabel is for a row that the model has seen.
type lateLabel struct {
	place  []float64 // its raw row, or only its time and series
	values []float64 // of each target
	weight float64
	row    []float64 // its features, once they are known
	loose  bool      // its time is a sample's, not a row's
}

type lateLabels []*lateLabel

// labelsOf returns a row's values of the model's targets, or nil if it has none.
func labelsOf(columns []int, b *table.Batch, i int) []float64 {
	values := features.Counter(columns).LabelsAt(nil, b, i)
	if slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }) {
		return values
	}
	return nil
}

// collectSeen returns what the decoder does with a row that is not new. A second memory runs
// through those rows, for labels that the tail does not reach.
func (u *updater) collectSeen(decoder *features.Decoder) func(*table.Batch, int, []float64) error {
	columns, err := u.before.targetColumns(u.data.Schema())
	if err != nil {
		u.warn("The rows have no labels: %v.", err)
	}
	replay := features.NewReader(u.Plan, u.State.Cleared(0))
	return func(b *table.Batch, i int, raw []float64) error {
		flags, values := replay.Advance(raw), labelsOf(columns, b, i)
		u.old++
		if values == nil || flags&features.Excluded != 0 {
			return nil
		}
		weight, err := decoder.Weight(b, i, true)
		if err != nil || weight == 0 {
			return err
		}
		label := &lateLabel{place: slices.Clone(raw), values: values, weight: weight}
		label.row, u.late = u.usableRow(replay, flags, raw[drift.TimeColumn] > 0), append(u.late, label)
		return nil
	}
}

// usableRow returns the features of a reader's last row, unless it is unfit to train on. If its memory
// may lack rows that the log had, it must have warmed up.
func (u *updater) usableRow(r *features.Reader, flags features.Flags, cut bool) []float64 {
	row, reach := make([]float64, u.Plan.Width()), 0.0
	for _, e := range u.Ensembles {
		for _, m := range e.Members {
			reach = max(reach, m.Reach)
		}
	}
	r.Features(row)
	if age := row[features.AgeColumn]; flags&(features.Stale|features.Excluded) != 0 || cut && age < min(2*reach, row[drift.TimeColumn]) {
		return nil
	}
	return row
}

// readSheet sets aside the lab values of a table that has only times, groups and targets.
func (u *updater) readSheet(sheet table.Source) error {
	if sheet == nil {
		return nil
	}
	schema := sheet.Schema()
	columns, err := u.before.targetColumns(schema)
	if err != nil {
		return err
	}
	group := -1
	if u.Plan.Group != "" {
		if group, err = schema.Find(u.Plan.Group); err != nil {
			return err
		}
	}
	return sheet.Scan(u.ctx, func(b *table.Batch) error {
		for i := range b.Len {
			values, name := labelsOf(columns, b, i), ""
			if values == nil {
				continue
			}
			if group >= 0 {
				name = b.Columns[group].Word(i)
			}
			label := &lateLabel{place: []float64{math.Inf(-1), 0}, values: values, weight: math.NaN(), loose: true}
			if series := slices.IndexFunc(u.State.Series, func(s *features.Series) bool { return s.Name == name }); series >= 0 && b.Time != nil && u.Plan.Timed {
				label.place = []float64{u.Plan.Steps(b.Time[i]), float64(series)}
			}
			u.late = append(u.late, label)
		}
		return nil
	})
}

// placeLate rebuilds the features of late labels from the tail, wherever that has their rows.
func (u *updater) placeLate() {
	if len(u.late) == 0 || u.Tail == nil {
		return
	}
	timeline, wanted := drift.NewTimeline(u.Tail.Rows), map[int]lateLabels{}
	for _, label := range u.late {
		if around := timeline.Around(label.place); label.loose && around.Since <= 1 || around.Since == 0 && (label.row == nil || len(u.Plan.Filters) > 0) {
			row := around.Before
			if tied, lo, hi := timeline.Within(label.place, 1e-6); !label.loose {
				if k := slices.IndexFunc(tied[lo:hi], func(i int) bool { return features.SameRow(u.Tail.Rows.Row(i), label.place) }); k >= 0 {
					row = tied[lo+k]
				}
			}
			wanted[row] = append(wanted[row], label)
		}
	}
	replay := features.NewReader(u.Plan, u.State.Cleared(0))
	for i := range u.Tail.Rows.Count {
		if flags := replay.Advance(u.Tail.Rows.Row(i)); wanted[i] != nil {
			if row := u.usableRow(replay, flags, u.Tail.Cut); row != nil {
				replay.Cover()
				for _, label := range wanted[i] {
					label.row = row
				}
			}
		}
	}
}

// relabel gives an ensemble its late labels, and returns how many are new to it.
func (u *updater) relabel(e *ensemble.Ensemble, intake *ensemble.Intake) (int, error) {
	var chunk ensemble.Chunk
	var lost, wild int64
	held, z := drift.NewTimeline(e.Places()), make([]float64, len(e.Targets))
	low, high := e.Plausible()
	for _, label := range u.late {
		for t := range e.Targets {
			if z[t] = e.Targets[t].Standard(label.values[u.place(e.Targets[t].Name)]); math.IsNaN(z[t]) != math.IsNaN(z[0]) {
				return 0, errUnshared
			}
		}
		switch {
		case math.IsNaN(z[0]):
		case z[0] < low || z[0] > high:
			wild++
		case label.row == nil || e.Sampled:
			if held.Around(label.place).Since != 0 {
				lost++
			}
		default:
			weight := label.weight / e.WeightUnit
			if label.loose && u.Plan.Weight != "" && held.Around(label.row).Since != 0 {
				return 0, fmt.Errorf("the model weighs its labels by %q, which a file of lab values lacks; pass the log's rows with them", u.Plan.Weight)
			}
			if label.loose {
				weight = 1
			}
			chunk.X.Append(label.row)
			chunk.Y.Append(z)
			chunk.Weights = append(chunk.Weights, weight)
		}
	}
	added, changed := intake.Relabel(chunk, u.Tail == nil || u.Tail.Repeats())
	name := e.Targets[0].Name
	if u.noteUnused(name, features.Counter(nil), wild); changed > 0 {
		u.warn("%s of %s replaced earlier values.", phrase.Counted(int64(changed), "label"), name)
	}
	if lost == 0 {
		return added, nil
	}
	note := fmt.Sprintf("%s of %s found no row, neither excluded nor stale, among those that the model remembers; for older rows, pass the log around them as DATA", phrase.Counted(lost, "late label"), name)
	if e.Sampled {
		note = fmt.Sprintf("%s of %s went unused: a model this large keeps sums, not rows, so only a new fit can take labels for the past", phrase.Counted(lost, "late label"), name)
	}
	if u.data == nil && chunk.X.Count == 0 {
		return 0, errors.New(note)
	}
	u.warn("%s.", note)
	return added, nil
}
