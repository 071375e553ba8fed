package bridge

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// namingSlips returns the model with its doubted labels named by their rows. A fit without times can
// only count steps, which mean nothing to the user once [byContent] has reordered the rows.
// before is the memory of the model that the data has updated, or an empty one.
func namingSlips(ctx context.Context, m *mercer.Model, data table.Source, before *features.Memory) (*mercer.Model, error) {
	c := (*model.Model)(m).Content()
	if !c.Summary.Notes.Has(note.DoubtedLabels) {
		return m, nil
	}
	c.Summary.Notes = slices.Clone(c.Summary.Notes)
	for _, e := range c.Ensembles {
		doubted, target := e.Store.Set().Doubted, e.Targets[0].Name
		k := slices.IndexFunc(c.Summary.Notes, func(n note.Note) bool { return n.Kind == note.DoubtedLabels && n.Fields["target"] == target })
		if k < 0 || len(doubted) == 0 {
			continue
		}
		where, err := rowAt(ctx, data, c, doubted[len(doubted)-1].Place, before)
		if err != nil {
			return nil, err
		}
		n := &c.Summary.Notes[k]
		n.Fields = maps.Clone(n.Fields)
		n.Fields["time"] = cmp.Or(where, "one of the earlier rows")
	}
	return (*mercer.Model)(model.New(c)), nil
}

// rowAt names the row of the data that has a place, counting on from a memory. It is "" if none has.
func rowAt(ctx context.Context, data table.Source, c model.Content, place features.Place, from *features.Memory) (where string, err error) {
	decoder, err := features.NewDecoder(c.Plan, from.Clone(), data.Schema(), nil)
	if err != nil {
		return "", err
	}
	err = data.Scan(ctx, func(b *table.Batch) error {
		next := decoder.Rows(b)
		for i := range b.Len {
			if next().Place == place {
				where = b.Where(i)
			}
		}
		return nil
	})
	return where, err
}
