package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A lateLabel is a label for a row that the model has seen.
type lateLabel struct {
	features.Raw // its row; of one from a sheet, only the sample's place
	fromSheet    bool
	values       []float64     // of each target, standardised; NaN where none was admitted
	sides        []labels.Side // of the values, or nil
	// In steps, how much later than its row a sample from a sheet may be, and the span that begins at a composite's place.
	tolerance, span float64
	weight          float64
	x, unknown      []float64 // its features once they are found, and their [features.Reader.Unknown]
}

// offerLate sets aside a label, if the gates admit any of its values. It returns nil if they do not.
func (u *updater) offerLate(raw features.Raw, offer labels.Offer) *lateLabel {
	if !slices.ContainsFunc(offer.Values, isNumber) {
		return nil
	}
	label := &lateLabel{Raw: raw, weight: offer.Weight, sides: slices.Clone(offer.Sides)}
	for t, value := range offer.Values {
		label.values = append(label.values, u.admit(t, value, offer.Weight, offer.Flags))
	}
	if !slices.ContainsFunc(label.values, isNumber) {
		return nil
	}
	label.Inputs = slices.Clone(raw.Inputs)
	u.late = append(u.late, label)
	return label
}

func isNumber(v float64) bool { return !math.IsNaN(v) }

// takeSeen takes the labels of a row that is not new. A second memory runs through such rows, for
// labels that the tail does not reach.
func (u *updater) takeSeen(row features.Row, columns *labels.Columns, replay *features.Reader) error {
	flags := replay.Advance(row.Raw)
	row.Flags = flags & features.Excluded // an input that is stale to this memory may not be to the tail's
	offer, err := columns.Offer(row)
	if err != nil || columns.Qualifiers(row.Batch, row.Index)&table.Closes != 0 {
		return err
	}
	if label := u.offerLate(*row.Raw, u.offerOf(offer, columns, row.Batch, row.Index)); label != nil {
		label.x, label.unknown = u.usableFeatures(replay, flags, row.Time > 0)
	}
	return nil
}

// usableFeatures returns the features of a reader's last row, unless it is unfit to train on. If the reader may
// lack rows that the log had, it must have run for twice the longest reach of any member.
func (u *updater) usableFeatures(r *features.Reader, flags features.Flags, lacksRows bool) (x, unknown []float64) {
	var reach float64
	for _, e := range u.before.Ensembles {
		for _, m := range e.Members {
			reach = max(reach, m.Reach)
		}
	}
	x = make([]float64, r.Plan.Width())
	r.Features(x)
	cold := lacksRows && x[features.AgeColumn] < min(2*reach, features.PlaceOf(x).Time)
	if cold || !u.takes(flags) {
		return nil, nil
	}
	return x, slices.Clone(r.Unknown())
}

// readSheet sets aside the lab values of a sheet, which may be nil.
func (u *updater) readSheet(sheet table.Source) error {
	if sheet == nil {
		return nil
	}
	schema, plan := sheet.Schema(), u.before.Plan
	s, err := samplingOf(u.before, schema)
	if err != nil {
		return err
	}
	return sheet.Scan(u.job.Context(), func(b *table.Batch) error {
		for i := range b.Len {
			for _, name := range s.seriesOf(u.content.Memory, b, i) {
				var sample features.Raw
				sample.Time = nowhere
				if plan.Timed && b.Time != nil {
					sample.Place = u.placeOf(name, b.Time[i]-int64(s.Delay))
				}
				values, _ := s.columns.Values(b, i)
				if label := u.offerLate(sample, u.offerOf(labels.Offer{Values: values, Weight: 1}, s.columns, b, i)); label != nil {
					label.fromSheet = true
					label.tolerance, label.span = s.reach(b, i, plan.Step)
				}
			}
		}
		return nil
	})
}

// placeLate rebuilds the features of late labels from the tail, wherever that has their rows.
func (u *updater) placeLate() {
	c := u.content
	if len(u.late) == 0 || c.Tail == nil {
		return
	}
	sorted := slices.IsSortedFunc(c.Tail.Stamps, func(a, b features.Stamp) int { return cmp.Compare(a.Time, b.Time) })
	u.recent = tailHistory{c.Tail, sorted}
	u.placeComposites()
	wanted := map[int][]*lateLabel{}
	for _, label := range u.late {
		if label.span == 0 && (label.x == nil || len(c.Plan.Filters) > 0) { // the tail's memory is the longer
			row := u.tailRow(label)
			wanted[row] = append(wanted[row], label)
		}
	}
	replay := features.NewReader(c.Plan, c.Memory.Cleared(0))
	for i := range c.Tail.Len() {
		flags := replay.Advance(new(c.Tail.At(i)))
		if wanted[i] == nil {
			continue
		}
		if x, unknown := u.usableFeatures(replay, flags, c.Tail.Cut); x != nil {
			replay.Cover()
			for _, label := range wanted[i] {
				label.x, label.unknown = x, unknown
			}
		}
	}
}

// tailRow returns a late label's row in the tail, or −1. Among rows of one time, the one with its inputs is meant.
func (u *updater) tailRow(label *lateLabel) int {
	if label.fromSheet {
		return u.rowOf(label.Place, label.tolerance, 0)
	}
	for i := range u.rowsOf(label.Place, 0) {
		if u.content.Tail.At(i).Same(label.Raw) {
			return i
		}
	}
	return u.rowOf(label.Place, 0, 0)
}

// relabel closes an intake, with its late labels. It returns how many of those are new to it.
func (u *updater) relabel(in *intake, onlyLate bool) (e model.Ensemble, added int64, err error) {
	whole := in.ensemble.Store.Whole() && !in.outgrown
	late, lost, err := u.lateChunk(&in.ensemble, in.gate.Costs, whole)
	if err != nil {
		return e, 0, err
	}
	in.widenBounds(late)
	if e, err = in.close(); err != nil {
		return e, 0, err
	}
	name := e.Targets[0].Name
	if held, ok := e.Store.(*labels.Held); ok && late.X.Count > 0 {
		var changed int64
		e.Store, added, changed = held.Relabelled(late, u.content.Tail == nil || labels.HasTies(u.content.Tail))
		if changed > 0 {
			u.notes.Add(note.ChangedLabels, "{count:label} of {target} replaced earlier values.", changed, name)
		}
	}
	if lost == 0 {
		return e, added, nil
	}
	template := "{count:late label} of {target} found no usable row among those that the model remembers; for older rows, pass the log around them as DATA"
	if !whole {
		template = "{count:late label} of {target} went unused: a model this large keeps sums, not rows, so only a new fit can take labels for the past"
	}
	if onlyLate && late.X.Count == 0 {
		return e, 0, note.Fail(note.BadData, template, lost, name)
	}
	u.notes.Add(note.LostLabels, template+".", lost, name)
	return e, added, nil
}

// lateChunk returns an ensemble's late labels whose features are known, and counts the others that it does not have.
func (u *updater) lateChunk(e *model.Ensemble, costs labels.Costs, whole bool) (chunk labels.Chunk, lost int64, err error) {
	if len(u.late) == 0 {
		return chunk, 0, nil
	}
	timeline, row := drift.NewTimeline(e.Store.Set().Places()), make([]float64, features.AgeColumn)
	has := func(p features.Place) bool {
		p.Put(row)
		return timeline.Around(row).Since == 0
	}
	var targets []int
	for _, name := range e.Names() {
		targets = append(targets, u.content.Index(name))
	}
	for _, label := range u.late {
		z, weight := linalg.Pick(label.values, targets), label.weight/e.WeightUnit
		if label.fromSheet {
			weight = 1
		}
		switch weightColumn := u.content.Plan.Weight; {
		case !slices.ContainsFunc(z, isNumber):
		case slices.ContainsFunc(z, math.IsNaN):
			return chunk, 0, labels.ErrUnshared
		case label.x == nil || !whole:
			if !has(label.Place) {
				lost++
			}
		case label.fromSheet && weightColumn != "" && !has(features.PlaceOf(label.x)):
			return chunk, 0, note.Fail(note.BadData, "the model weighs its labels by {column:quoted}, which a file of lab values lacks; pass the log's rows with them", weightColumn)
		default:
			chunk.Append(label.x, z, costs.Discount(weight, label.unknown))
			if label.sides != nil {
				chunk.SetSide(chunk.X.Count-1, label.sides[targets[0]])
			}
		}
	}
	return chunk, lost, nil
}

// offerOf returns the labels of a table's row as the model's estimator takes them.
func (u *updater) offerOf(offer labels.Offer, columns *labels.Columns, b *table.Batch, i int) labels.Offer {
	if u.before.Ensembles[0].Estimator.Screens {
		return columns.Bounding(offer, b, i)
	}
	return offer
}
