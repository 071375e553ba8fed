package live

import (
	"iter"
	"math"
	"sort"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
)

// A history is the last rows that a follower has passed, the oldest being 0.
type history interface {
	Len() int
	Place(i int) features.Place
	// isInOrder reports whether the rows are known to be in time order, across all series.
	isInOrder() bool
}

// A tailHistory is the last rows that a model keeps.
type tailHistory struct {
	*features.Tail
	sorted bool
}

func (h tailHistory) isInOrder() bool { return h.sorted }

// A follower is what streams and updates share: the memory that goes through the rows, and the way
// from a lab value to its row and through its target's gate.
type follower struct {
	reader  *features.Reader
	recent  history
	gates   []*labels.Gate // for each target, in the order of results
	lenient bool           // a label counts though an input of its row is stale
}

func newFollower(c model.Content, reader *features.Reader, recent history) follower {
	f := follower{reader: reader, recent: recent, gates: make([]*labels.Gate, len(c.Summary.Targets))}
	for _, e := range c.Ensembles {
		f.lenient = e.Estimator.Lenient
		plausible := e.Estimator.Plausible(e.Store.Set())
		for _, target := range e.Scales() {
			f.gates[c.Index(target.Name)] = labels.NewGate([]labels.Target{target}, plausible)
		}
	}
	return f
}

// takes reports whether a row with these flags can take a label.
func (f *follower) takes(flags features.Flags) bool {
	if f.lenient {
		flags &^= features.Stale
	}
	return labels.Usable(flags)
}

// usualTolerance is how many steps later than its row a sample may be.
const usualTolerance = 1

// latest and nowhere are the times of a sample from the latest row of its series, and of one from no row.
var latest, nowhere = math.Inf(1), math.Inf(-1)

// placeOf returns the place of a sample that was taken at a time, in Unix nanoseconds.
func (f *follower) placeOf(group string, unixNano int64) features.Place {
	return features.Place{Time: f.reader.Plan.Steps(unixNano), Series: f.reader.Find(group)}
}

// rowsOf yields the recent rows that a sample may be from, the likeliest first: those of its series
// at or before it, within a tolerance.
func (f *follower) rowsOf(sample features.Place, tolerance float64) iter.Seq[int] {
	return func(yield func(int) bool) {
		end, inOrder := f.recent.Len(), f.recent.isInOrder()
		if inOrder {
			end = sort.Search(end, func(i int) bool { return f.recent.Place(i).Time > sample.Time })
		}
		for i := end - 1; i >= 0 && sample.Series >= 0; i-- {
			row := f.recent.Place(i)
			own, tooOld := row.Series == sample.Series, sample.Time-row.Time > tolerance && sample.Time != latest
			if tooOld && (own || inOrder) {
				return
			}
			if own && row.Time <= sample.Time && !yield(i) {
				return
			}
		}
	}
}

// rowOf returns the row of a sample, or one so many before that, or −1.
func (f *follower) rowOf(sample features.Place, tolerance float64, ago int) int {
	for i := range f.rowsOf(sample, tolerance) {
		if ago == 0 {
			return i
		}
		ago--
	}
	return -1
}

// admit passes a late value through its target's gate. It returns the standardised value, or NaN if that is refused.
func (f *follower) admit(target int, value, weight float64, flags features.Flags) float64 {
	gate := f.gates[target]
	verdict, _ := gate.Judge(labels.Offer{Values: []float64{value}, Weight: weight, Flags: flags}) // one target shares with none
	if verdict != labels.Admitted {
		return math.NaN()
	}
	return gate.Standard[0]
}
