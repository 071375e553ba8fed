package live

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
)

// settle returns a model that a stream has saved as an ordinary one, which has been fitted on all of the stream's labels.
func settle(j *job.Job, c model.Content) (model.Content, error) {
	s, err := NewStream(j.Context(), model.New(c), StreamOptions{Resources: job.Resources{Threads: j.Team.Size(), MaxMemory: j.Memory(), Device: "cpu"}})
	if err != nil {
		return c, err
	}
	for _, sample := range s.transit {
		s.offer(sample)
	}
	c = s.standing()
	if samples := s.pending(c.Plan); samples != nil {
		return s.absorb(c, samples)
	}
	return c, nil
}

// takeSamples passes a stream's labels through an intake's gate, as those of new rows.
func (u *updater) takeSamples(in *intake, samples []model.Sample) error {
	e := &in.ensemble
	offers, rows := map[int64]*labels.Offer{}, map[int64]model.Sample{}
	for _, sample := range samples {
		t := slices.Index(e.Names(), u.content.Summary.Targets[sample.Target].Name)
		if t < 0 || sample.Retracts {
			continue
		}
		if offers[sample.Row] == nil {
			offers[sample.Row] = &labels.Offer{Values: linalg.Filled(len(e.Targets), math.NaN()), Weight: cmp.Or(sample.Weight, e.WeightUnit)}
		}
		offers[sample.Row].Values[t], rows[sample.Row] = sample.Value, sample
		if sample.Side != labels.At {
			offers[sample.Row].Sides = []labels.Side{sample.Side}
		}
	}
	var chunk labels.Chunk
	for _, row := range slices.Sorted(maps.Keys(offers)) {
		offer, sample := offers[row], rows[row]
		verdict, err := in.gate.Judge(*offer)
		if err != nil {
			return err
		}
		if verdict == labels.Admitted {
			chunk.Append(sample.X, in.gate.Standard, in.gate.Costs.Discount(offer.Weight/e.WeightUnit, sample.Unknown))
			chunk.SetSide(chunk.X.Count-1, sample.Side)
		}
	}
	if chunk.X.Count == 0 {
		return nil
	}
	return in.add(chunk)
}

// forget takes out of an ensemble's store the labels that a stream has retracted, those from some time on,
// and as many of the older ones as are too many.
func (u Update) forget(e *model.Ensemble, c model.Content) {
	if !e.Store.Whole() || u.samples == nil && u.until == nil {
		return
	}
	set := e.Store.Suspects()
	kept := linalg.Count(set.Len())
	for _, sample := range u.samples {
		t := slices.Index(e.Names(), c.Summary.Targets[sample.Target].Name)
		if t < 0 || !sample.Retracts {
			continue
		}
		k := slices.IndexFunc(kept, func(i int) bool { return isSample(sample, &e.Targets[t].Target, labelOf(e, set, t, i)) })
		if k >= 0 && len(kept) > 1 {
			kept = slices.Delete(kept, k, k+1)
		}
	}
	if u.until != nil {
		kept = slices.DeleteFunc(kept, func(i int) bool { return set.Slip(i).Time >= *u.until })
		e.Learning.Labels = 1 // which calls for tuning
	}
	if extra := len(kept) - u.most; u.most > 0 && extra > 0 {
		kept = thinned(kept, extra)
		e.Learning.Labels = max(1, e.Learning.Labels-int64(extra)) // so that new labels still count towards tuning
	}
	e.Store = labels.Holding(set.Pick(kept))
}

// thinned drops so many of some labels, evenly from all but the latest quarter. Done again and again, that
// leaves the labels ever sparser with age, and some from every season.
func thinned(all []int, count int) []int {
	older := max(count, len(all)*3/4)
	stride := float64(older) / float64(count)
	for k := count - 1; k >= 0; k-- {
		// The phase varies with the labels, or the same places would be emptied each time.
		i := int((float64(k) + float64(all[len(all)-1]%7)/7) * stride)
		all = slices.Delete(all, i, i+1)
	}
	return all
}
