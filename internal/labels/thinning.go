package labels

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/survey"
)

const (
	// recentLabels is how many of the last labels are never thinned, so that the drift is known at the end.
	recentLabels = 512
	// runLength is how many successive labels a sample keeps or drops together, so that it shows short-lived noise.
	runLength = 4
	// A sample for tuning, validation and drift has at most so many labels, and one that is saved so many cells.
	mostSampled, mostSampledCells = 1 << 16, 1 << 22
	// mostExtremes is how many of the highest labels are kept beside a sample, and how many of the lowest.
	mostExtremes = 32
)

// A sampler chooses the labels that [Sums] keep: the last ones, and those whose time has a hash that
// starts with so many zeros, the fewest that leave few enough. So the outcome does not depend on how
// the rows were cut into parts.
type sampler struct {
	rows     Chunk
	zeros    int
	extremes *extremes
}

// allZeros is more than any hash has.
const allZeros = 65

func newSampler(policy Policy, zeros int) *sampler {
	return &sampler{zeros: min(max(zeros, 0), allZeros), extremes: newExtremes(policy)}
}

// resume takes the labels that some sums have kept.
func (s *sampler) resume(from *Sums, move features.Move) {
	moved := func(set *Set) (c Chunk) {
		c.appendAll(set.chunk())
		for i := range c.len() {
			move(c.place(i)).Put(c.X.Row(i))
		}
		return c
	}
	s.add(moved(from.Sample))
	if from.Extremes != nil {
		s.extremes.offerAll(moved(from.Extremes))
	}
}

func (s *sampler) add(c Chunk) {
	for i, weight := range c.Weights {
		if c.has(i) {
			s.rows.Append(c.X.Row(i), c.Y.Row(i), weight)
		}
	}
	if s.rows.len() > 2*s.most() {
		s.rows = s.rows.pick(s.thin())
	}
}

func (s *sampler) most() int {
	return max(2*recentLabels, min(mostSampled, mostSampledCells/max(1, s.rows.X.Length)))
}

// zerosOf hashes the run of steps that a time is in. Saved parts rely on this very hash.
func zerosOf(time float64) int {
	hash := (math.Float64bits(math.Floor(time/runLength)) ^ 0x5851f42d4c957f2d) * survey.Mixer
	return bits.LeadingZeros64((hash ^ hash>>29) * 0xbf58476d1ce4e5b9)
}

// thin returns the rows to keep, in order, and offers the others to the extremes.
func (s *sampler) thin() (kept []int) {
	order := s.rows.sorted(byTimeAndSeries)
	var atLeast [allZeros + 1]int
	for _, i := range order {
		for zeros := range zerosOf(s.rows.place(i).Time) + 1 {
			atLeast[zeros]++
		}
	}
	for atLeast[s.zeros] > s.most() {
		s.zeros++
	}
	for at, i := range order {
		if at >= len(order)-recentLabels || zerosOf(s.rows.place(i).Time) >= s.zeros {
			kept = append(kept, i)
		} else {
			s.extremes.offer(s.rows.X.Row(i), s.rows.Y.Row(i), s.rows.Weights[i])
		}
	}
	return kept
}

func (s *sampler) into(sums *Sums) {
	sums.Sample = s.rows.set(s.thin())
	sums.Extremes = s.extremes.set()
	sums.Thinning = s.zeros
}

// extremes hold the highest and the lowest of the labels that they are offered. Nil holds none.
type extremes struct {
	rows     Chunk
	ordinary Range // what lies strictly within it is known to be neither
}

func newExtremes(policy Policy) *extremes {
	if !policy.Screens {
		return nil
	}
	return new(extremes)
}

func (e *extremes) wants(y float64) bool {
	return e != nil && (y <= e.ordinary.Low || y >= e.ordinary.High)
}

func (e *extremes) offer(x, y []float64, weight float64) {
	if !e.wants(y[0]) {
		return
	}
	e.rows.Append(x, y, weight)
	if e.rows.len() > 8*mostExtremes { // trimming sorts, so it waits for a few
		e.trim()
	}
}

func (e *extremes) offerAll(c Chunk) {
	for i, weight := range c.Weights {
		e.offer(c.X.Row(i), c.Y.Row(i), weight)
	}
}

func (e *extremes) trim() {
	n := e.rows.len()
	if n <= 2*mostExtremes {
		return
	}
	value := func(i int) float64 { return e.rows.Y.Row(i)[0] }
	order := linalg.Count(n)
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(value(a), value(b)), byTimeAndSeries(e.rows.place(a), e.rows.place(b)))
	})
	e.ordinary = Range{value(order[mostExtremes-1]), value(order[n-mostExtremes])}
	e.rows = e.rows.pick(slices.Delete(order, mostExtremes, n-mostExtremes))
}

func (e *extremes) set() *Set {
	if e == nil || e.rows.len() == 0 {
		return nil
	}
	e.trim()
	return e.rows.set(e.rows.sorted(byTimeAndSeries))
}
