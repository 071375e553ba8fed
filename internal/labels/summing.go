package labels

import (
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

// A summing is sums that are open for more rows.
type summing struct {
	Problem
	from     *Sums
	systems  []solve.System
	running  []*solve.Sums
	timeline *drift.Timeline // of the sample's labels, if there are folds
	masks    []uint64        // of those labels
	blanked  []float64
}

func (s *Sums) resume(p Problem) (*summing, error) {
	r := &summing{Problem: p, from: s}
	for i, equation := range p.Equations {
		system := equation.System(s.Sample, s.Summed)
		running, err := solve.NewSums(system, p.Options, false)
		if err == nil && s.Orthonormal {
			err = running.Orthonormalise(p.Team.Watched(nil))
		}
		if err == nil && s.Normal[i] != nil {
			err = running.Include(s.Normal[i])
		}
		if err != nil {
			return nil, err
		}
		r.systems = append(r.systems, system)
		r.running = append(r.running, running)
	}
	if len(p.Folds) > 0 {
		r.timeline = drift.NewTimeline(s.Sample.Places())
		r.masks = linalg.Pick(solve.Masks(p.Folds, s.Sample.Len()), s.Sample.Labelled())
		r.blanked = make([]float64, len(p.Folds))
	}
	return r, nil
}

// masksOf puts each row in the folds of the sample's label that is nearest in time.
func (r *summing) masksOf(c Chunk) []uint64 {
	masks := make([]uint64, c.len())
	for i := 0; r.timeline != nil && i < len(masks); i++ {
		masks[i] = r.masks[r.timeline.Around(c.X.Row(i)).Nearest()]
	}
	return masks
}

func (r *summing) add(c Chunk) error {
	masks, y := r.masksOf(c), c.Y.Transposed()
	for f := range r.blanked {
		for i, mask := range masks {
			if mask>>f&1 == 1 && c.has(i) {
				r.blanked[f] += c.Weights[i]
			}
		}
	}
	for i, running := range r.running {
		if err := running.Add(r.Team.Watched(nil), c.X, r.Equations[i].Sides(y, masks), c.Weights, masks); err != nil {
			return err
		}
	}
	return nil
}

// sums returns the store with the equations as they stand.
func (r *summing) sums() (*Sums, error) {
	sums := *r.from
	sums.Normal = nil
	for _, running := range r.running {
		normal, err := running.Totals(r.Targets)
		if err != nil {
			return nil, err
		}
		sums.Normal = append(sums.Normal, normal)
	}
	return &sums, nil
}

func (r *summing) close() {
	for _, running := range r.running {
		running.Close()
	}
}

// solve takes the doubted labels off the equations, which are then spent, and solves them.
func (r *summing) solve(store *Sums) (*Solved, error) {
	defer r.close()
	if err := r.removeDoubted(); err != nil {
		return nil, err
	}
	solved := &Solved{Store: store, Totals: store.Summed, Blanked: r.blanked}
	for i, running := range r.running {
		solution, err := running.Solve(r.systems[i], r.Options)
		if err != nil {
			return nil, err
		}
		solved.Solutions = append(solved.Solutions, solution)
	}
	return solved, nil
}

func (r *summing) removeDoubted() error {
	if len(r.from.Sample.Doubted) == 0 {
		return nil
	}
	suspects := r.from.Suspects()
	all := suspects.chunk()
	doubted := all.pick(suspects.find(r.from.Sample.Doubted))
	linalg.Scale(doubted.Weights, 1-DoubtedShare)
	masks, y := r.masksOf(doubted), doubted.Y.Transposed()
	for i, running := range r.running {
		if err := running.Remove(r.Team.Watched(nil), doubted.X, r.Equations[i].Sides(y, masks), doubted.Weights, masks); err != nil {
			return err
		}
	}
	return nil
}
