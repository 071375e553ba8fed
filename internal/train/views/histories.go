package views

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// Histories hold each channel's recent past at some of the labels. Nil holds none.
type Histories struct {
	labels []int
	past   []linalg.Rows[float32] // for each channel, a row for each of those labels
	stride int
}

// The labels that lags are looked for on. The search costs their cube, and seldom finds any where inputs do not persist.
const leastHistories, mostHistories, mostIndependentHistories = 16, 1000, 250

// Histories returns empty ones, for a sample with so many labels.
func (b *Bank) Histories(labels int) *Histories {
	depth, channels := b.Plan.Depth, len(b.Plan.Channels)
	if depth < 2 || channels == 0 {
		return nil
	}
	most := max(leastHistories, min(mostHistories, historyCells/(depth*channels)))
	if !b.dependence.Inputs {
		most = min(most, mostIndependentHistories)
	}
	h := &Histories{past: make([]linalg.Rows[float32], channels), stride: (labels + most - 1) / most}
	for c := range h.past {
		h.past[c] = linalg.NewRows[float32](min(labels, most+runLength), depth)
	}
	return h
}

// Record is a design's Visit.
func (h *Histories) Record(r *features.Reader, label int) {
	if h == nil || label/runLength%h.stride != 0 || len(h.labels) == h.past[0].Count {
		return
	}
	for c := range h.past {
		r.Past(h.past[c].Row(len(h.labels)), c)
	}
	h.labels = append(h.labels, label)
}

// Without returns the histories for labels from which some, listed in order, have been removed.
func (h *Histories) Without(removed []int) *Histories {
	if h == nil || len(removed) == 0 {
		return h
	}
	left := &Histories{}
	var kept []int
	for i, label := range h.labels {
		if before, gone := slices.BinarySearch(removed, label); !gone {
			kept = append(kept, i)
			left.labels = append(left.labels, label-before)
		}
	}
	for _, past := range h.past {
		left.past = append(left.past, past.Pick(kept))
	}
	return left
}

// spread returns a filter's root mean square at the labels. It is rounded, or float32's last bits, and with
// them the input's units, would show in the feature.
func (h *Histories) spread(f features.Filter) float64 {
	past := h.past[f.Channel]
	taps := f.Taps(past.Length)
	var squares float64
	for i := range h.labels {
		var v float64
		for lag, tap := range taps {
			v += tap * float64(past.Row(i)[lag])
		}
		squares += v * v
	}
	const grain = 64
	return math.Round(grain*math.Sqrt(squares/float64(len(h.labels)))) / grain
}
