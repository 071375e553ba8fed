package views

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/linalg"

	"github.com/mercer/mercer/internal/labels"
)

const (
	// runLength is how many successive labels a sample takes together, so that it shows short-lived noise.
	runLength = 4
	// The second tuning of a log is on up to mostBlocks samples.
	mostBlocks = 5
	// That of independent rows is on up to mostNeighbourhoods of so many rows.
	mostNeighbourhoods, neighbourhood = 3, 1000
)

// runs returns at most so many of n rows, in runs of a length that are spread evenly. Those of
// different phases, from 0 to 1, differ.
func runs(n, most, length int, phase float64) (picked []int) {
	if n <= most {
		return linalg.Count(n)
	}
	count := max(1, most/length)
	for k := range count {
		lo, hi := k*n/count, (k+1)*n/count
		// The golden ratio keeps runs from falling in step with a cycle.
		_, place := math.Modf(phase + float64(k)*math.Phi)
		start := lo + int(place*float64(hi-lo-length+1))
		for i := start; i < min(hi, start+length); i++ {
			picked = append(picked, i)
		}
	}
	return picked
}

// halfRows returns half of the first sample, or nil where that cannot serve for the first steps.
func (s *Study) halfRows(set *labels.Set) []int {
	if set.Len() > firstSample || !s.Dependence.Rows() {
		return nil
	}
	rows := s.firstRows(set)
	if len(rows) < max(halvedFrom, halvedPerInput*len(s.bank.Plan.Channels)) {
		return nil
	}
	return linalg.Pick(rows, runs(len(rows), len(rows)/2, runLength, 0))
}

// firstRows returns the sample of the first tuning. That of rows which seem independent has runs, in which
// any dependence of their noise will show.
func (s *Study) firstRows(set *labels.Set) []int {
	all := set.ForTuning()
	if !s.Dependence.Rows() {
		return linalg.Pick(all, runs(len(all), firstSample, runLength, 0))
	}
	return linalg.Pick(all, runs(len(all), s.sampleSize(len(all)), 1, 0))
}

// sampleSize is how many of a log's n labels are tuned on together. Crowded ones are thinned, since on
// successive labels a kernel learns to interpolate, at the cost of what holds far from them.
func (s *Study) sampleSize(n int) int {
	const thinning, leastThinned, mostThinned = 3, 100, 400
	if !s.crowded {
		return firstSample
	}
	return min(mostThinned, max(leastThinned, n/thinning))
}

// areCrowded reports labels that mostly follow each other step by step, or come in tight campaigns.
func areCrowded(set *labels.Set) bool {
	const successive = 1.5 // steps
	const tight = 0.25     // the median spacing over the mean, which is 0.69 for labels at random
	var spacings []float64
	last := map[int]float64{} // by series
	for i := range set.Len() {
		at := set.Slip(i).Place
		if before, has := last[at.Series]; has {
			spacings = append(spacings, at.Time-before)
		}
		last[at.Series] = at.Time
	}
	slices.Sort(spacings)
	return len(spacings) > 0 && spacings[len(spacings)/2] < max(successive, tight*stat.Mean(spacings, nil))
}

// secondRows returns the blocks of the second tuning, for a wary view or for another.
func (s *Study) secondRows(set *labels.Set, wary bool) (blocks [][]int) {
	all := set.ForTuning()
	set = set.Pick(all)
	switch n := set.Len(); {
	case s.Dependence.Rows():
		count := min(mostBlocks, max(1, (n+firstSample/2)/firstSample))
		for k := range count {
			length := 1
			if k == mostBlocks/2 && !wary { // scattered labels cannot tell noise from the drift that fills a short gap
				length = runLength
			}
			blocks = append(blocks, runs(n, s.sampleSize(n), length, float64(k)/float64(count)))
		}
	case n <= 3*neighbourhood/2:
		blocks = append(blocks, linalg.Count(n))
	default:
		for _, row := range linalg.Spread(n, min(mostNeighbourhoods, n/neighbourhood)) {
			blocks = append(blocks, s.neighbours(set, row))
		}
		blocks[len(blocks)/2] = runs(n, neighbourhood, runLength, 0) // neighbourhoods alone miss the shape of the whole
	}
	for k, block := range blocks {
		blocks[k] = linalg.Pick(all, block)
	}
	return blocks
}

// neighbours returns the rows nearest to one row, by the first candidate's lengthscales. They are
// as dense as all the rows, and show the fine detail that a scattered sample misses.
func (s *Study) neighbours(set *labels.Set, row int) []int {
	distances := make([]float64, set.Len())
	if terms := s.candidates[0].Terms(); len(terms) > 0 {
		shape := terms[0].Parts[0]
		for j, name := range s.names {
			k := slices.Index(shape.Columns, name)
			for i := 0; k >= 0 && i < set.Len(); i++ {
				step := (set.X.Row(i)[j] - set.X.Row(row)[j]) / shape.Lengthscales[k]
				distances[i] += step * step
			}
		}
	}
	reach := slices.Sorted(slices.Values(distances))[neighbourhood-1]
	near := slices.DeleteFunc(linalg.Count(set.Len()), func(i int) bool { return distances[i] > reach })
	slices.SortStableFunc(near, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	return slices.Sorted(slices.Values(near[:neighbourhood]))
}
