package train

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/train/views"
)

// replay takes rows through a plan from an empty memory, visits each, and returns the memory.
func replay(c model.Content, rows *features.Tail, visit func(r *features.Reader, raw features.Raw)) *features.Memory {
	r := features.NewReader(c.Plan, c.Memory.Cleared(0))
	for i := range rows.Len() {
		raw := rows.At(i)
		r.Advance(&raw)
		visit(r, raw)
	}
	for i, s := range r.Memory.Series { // which a reader leaves to the decoder
		was := c.Memory.Series[i]
		s.Next, s.Base, s.Zone = was.Next, was.Base, was.Zone
	}
	return r.Memory
}

// rowsByPlace finds a set's rows.
func rowsByPlace(set *labels.Set) map[features.Place]int {
	found := make(map[features.Place]int, set.Len())
	for i := range set.Len() {
		found[set.Slip(i).Place] = i
	}
	return found
}

// blanks are a sample of the unlabelled rows, as [labels.First] has them.
type blanks struct {
	x       rows
	unknown labels.Unknowns
}

// blanks samples those of the recent rows on which a set has no label.
func (r Renewal) blanks(c model.Content, set *labels.Set) (b blanks) {
	const most = 4096
	labelled, stride, seen := rowsByPlace(set), 1+r.Recent.Len()/most, 0
	x := make([]float64, c.Plan.Width())
	replay(c, r.Recent, func(reader *features.Reader, raw features.Raw) {
		if _, has := labelled[raw.Place]; has || raw.Excluded {
			return
		}
		if seen%stride == 0 {
			reader.Features(x)
			if r.Recent.Cut { // the log's memory was older than this one
				x[features.AgeColumn] = max(x[features.AgeColumn], raw.Time)
			}
			b.x.Append(x)
			b.unknown = append(b.unknown, slices.Clone(reader.Unknown()))
		}
		seen++
	})
	return b
}

// canReread reports whether the tail has the whole log, with one row for each label of the renewings.
func canReread(c model.Content, renewings []*renewing) bool {
	if c.Tail == nil || c.Tail.Cut {
		return false
	}
	count := map[features.Place]int{}
	for i := range c.Tail.Len() {
		count[c.Tail.Place(i)]++
	}
	for _, g := range renewings {
		places := rowsByPlace(g.set)
		for place := range places {
			if g.Targets[0].Span > 0 || count[place] != 1 || len(places) < g.set.Len() {
				return false
			}
		}
	}
	return true
}

// reread gives the ensemble's labels their features under a new plan, and returns the memory after the log.
// Histories, unless they are nil, record the labels that are kept. Where all weights were 1 before any
// discount, they are so again, for the new members to discount.
func (g *renewing) reread(c model.Content, histories *views.Histories) *features.Memory {
	set, places, kept := *g.set, rowsByPlace(g.set), g.kept()
	set.X = rows{}
	set.X.Resize(g.set.Len(), c.Plan.Width())
	g.set = &set
	undiscounted := c.Plan.Weight == "" && len(c.Memory.Series) == 1 && set.Bounds == nil
	if undiscounted {
		set.Weights = linalg.Filled(set.Len(), 1.0)
		g.unknown = make(labels.Unknowns, set.Len())
	}
	return replay(c, c.Tail, func(r *features.Reader, raw features.Raw) {
		i, labelled := places[raw.Place]
		if !labelled {
			return
		}
		r.Features(set.X.Row(i))
		if undiscounted {
			g.unknown[i] = slices.Clone(r.Unknown())
		}
		if at, isKept := slices.BinarySearch(kept, i); isKept {
			histories.Record(r, at)
		}
	})
}
