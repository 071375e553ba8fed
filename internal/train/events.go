package train

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
)

// eventsPerSlip is how many events it takes to show that one more is too large to be of their kind.
const eventsPerSlip = 10

// largeAmongEvents returns a large miss among the labels that are recurring events, or 0 if none are.
// Those are the ones off a value that most labels have, or the values among mostly bounds, or else those
// that miss by over half the limit, if the inputs foretell them.
func largeAmongEvents(set *labels.Set, misses []float64, limit float64) float64 {
	events := labels.Events(set.Y.Row(0))
	if 2*set.BoundCount() > set.Len() {
		events = slices.DeleteFunc(linalg.Count(set.Len()), set.IsBound)
	}
	if len(events) == 0 {
		events = slices.DeleteFunc(linalg.Count(len(misses)), func(i int) bool { return misses[i] <= limit/2 })
		if !areForetold(set.X, events) {
			return 0
		}
	}
	n := len(events)
	larger := min(fewLarger, n/eventsPerSlip) + n/labelsPerLarger
	return slices.Sorted(slices.Values(linalg.Pick(misses, events)))[n-1-larger]
}

// areForetold reports rows that lie towards one end of some feature, where slips would fall anywhere.
// The mean rank of n random rows, from 0 to 1, has the spread 1/√(12n), and the largest of d such
// departures is about √(2 ln d) spreads.
func areForetold(x rows, which []int) bool {
	const leastSquare = 9 // three spreads, for a single feature
	n, width := float64(len(which)), x.Length-features.Column(0)
	chance := math.Sqrt((leastSquare + 2*math.Log(float64(width))) / (12 * n))
	for j := features.Column(0); chance < 0.5 && j < x.Length; j++ {
		column := x.Columns(j, j+1).Transposed().Row(0)
		sorted := slices.Sorted(slices.Values(column))
		var ranks float64
		for _, i := range which {
			below, _ := slices.BinarySearch(sorted, column[i])
			upTo, _ := slices.BinarySearch(sorted, math.Nextafter(column[i], math.Inf(1)))
			ranks += float64(below+upTo) / float64(2*len(sorted))
		}
		if math.Abs(ranks/n-0.5) > chance {
			return true
		}
	}
	return false
}
