package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A jump is a change of a reading from one row of its series to the next.
type jump struct {
	features.Place
	from, to float64
}

func (j jump) size() float64 { return math.Abs(j.to - j.from) }

// jumps sum up a column's changes.
type jumps struct {
	count, sum float64 // of their sizes
	largest    []jump  // descending
	least      float64 // the size from which one is among those
}

// mostJumps is how many are kept. All but one can be steps, or the edges of spikes.
const mostJumps = 9

func (js *jumps) keep(j jump) {
	if js.largest == nil {
		js.largest = make([]jump, 0, mostJumps+1)
	}
	at, size := len(js.largest), j.size()
	for at > 0 && js.largest[at-1].size() <= size {
		at--
	}
	js.largest = slices.Insert(js.largest, at, j)
	if len(js.largest) >= mostJumps {
		js.largest = js.largest[:mostJumps]
		js.least = js.largest[mostJumps-1].size()
	}
}

// outstanding returns, in the order of their times, the jumps that are far larger than all others and are not soon undone.
func (js *jumps) outstanding() (steps []jump) {
	const (
		leastRatio = 7   // to the mean size: 5.6 standard deviations of a normal change
		leastLead  = 1.5 // over the last that is kept
		spikeSteps = 20
	)
	sum := js.sum
	for _, j := range js.largest {
		sum -= j.size()
	}
	if js.count < leastKnown {
		return nil
	}
	for _, j := range js.largest {
		undone := slices.ContainsFunc(js.largest, func(other jump) bool {
			back := (other.to-other.from)/(j.from-j.to) > 0.5
			return back && other.Series == j.Series && math.Abs(other.Time-j.Time) < spikeSteps
		})
		if !undone && j.size() > leastRatio*sum/js.count && j.size() > leastLead*js.least {
			steps = append(steps, j)
		}
	}
	slices.SortFunc(steps, func(a, b jump) int { return cmp.Compare(a.Time, b.Time) })
	return steps
}

// A suspect is a jump that may be a sensor's own, with the sizes of the changes from the jump before it, and to the jump after.
type suspect struct {
	jump
	before, after meanSize
}

type meanSize struct{ sum, count float64 }

func (m *meanSize) add(size float64) {
	m.sum += size
	m.count++
}

func (m meanSize) mean() float64 { return m.sum / m.count }

// step returns the one that closes the jump. It has a gain if the changes after it are of clearly another size.
func (s suspect) step() features.Step {
	const leastGain, leastChanges = 1.4, 30
	gain := s.after.mean() / s.before.mean()
	if min(s.before.count, s.after.count) < leastChanges || max(gain, 1/gain) < leastGain {
		gain = 1
	}
	return features.Step{Place: s.Place, Gain: gain, Offset: s.to - gain*s.from}
}

// delays are those, in rows, at which the labels may follow an input. Each is near enough to the next for a slow one.
var delays = []int{0, 1, 2, 4, 6, 9, 13, 18, 24, 31, 40, 50, 62, 78, 98, 124, 156, 200, 256}

// A reading is an input's, at a place.
type reading struct {
	features.Place
	x float64
}

// A trial is of one input's suspects.
type trial struct {
	input    int
	suspects []suspect
	recent   [][]reading // of each series, the latest last
	delayed  [][]reading // for each delay, at each label
}

// see takes the input's reading on the next row.
func (t *trial) see(row sighting, x float64) {
	recent, longest := t.recent[row.Series], delays[len(delays)-1]
	if len(recent) > 0 {
		t.measure(row.Place, math.Abs(x-recent[len(recent)-1].x))
	}
	if len(recent) > 2*longest {
		recent = slices.Delete(recent, 0, longest)
	}
	if !math.IsNaN(x) || len(recent) == 0 {
		recent = append(recent, reading{row.Place, x})
	}
	t.recent[row.Series] = recent
	for k := 0; row.heard && k < len(delays); k++ {
		t.delayed[k] = append(t.delayed[k], recent[max(0, len(recent)-1-delays[k])])
	}
}

// measure counts a change towards the suspects on either side of it.
func (t *trial) measure(at features.Place, size float64) {
	if !(size > 0) {
		return
	}
	var previous *suspect
	for i := range t.suspects {
		s := &t.suspects[i]
		switch {
		case s.Series != at.Series:
			continue
		case s.Time == at.Time:
			return
		case s.Time < at.Time:
			previous = s
			continue
		}
		s.before.add(size)
		break
	}
	if previous != nil {
		previous.after.add(size)
	}
}

// verdict returns the steps whose levelling explains the labels decisively better. A true change
// of the input, which the labels follow, is explained worse.
func (t *trial) verdict(without regression) []features.Step {
	var steps []features.Step
	for _, s := range t.suspects {
		steps = append(steps, s.step())
	}
	losses := make([]float64, len(delays))
	for k, readings := range t.delayed {
		losses[k] = min(levelled(without, readings, nil).loss(), levelled(without, readings, steps).loss())
	}
	loss := func(steps []features.Step) float64 {
		return levelled(without, t.delayed[floats.MinIdx(losses)], steps).loss()
	}
	for i, s := range slices.Backward(t.suspects) {
		steps[i].Offset = s.bestOffset(steps[i], func(step features.Step) float64 {
			return loss(slices.Replace(slices.Clone(steps), i, i+1, step))
		})
	}
	needed := levelled(without, t.delayed[floats.MinIdx(losses)], steps).decisiveFall()
	for i := len(steps) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(steps), i, i+1); loss(fewer) < loss(steps)+needed || !lasts(steps[i], t.delayed[0]) {
			steps = fewer
		}
	}
	if len(steps) == 0 || loss(nil) < loss(steps)+needed {
		return nil
	}
	return steps
}

func levelled(without regression, readings []reading, steps []features.Step) regression {
	repair, column := features.Repair{Steps: steps}, make([]float64, len(readings))
	for i, r := range readings {
		column[i] = repair.Levelled(r.x, r.Place)
	}
	return without.withCurve(column)
}

// lasts reports whether a sensor's level stayed changed after a step. If it crept back, levelling would make a
// step where there is none, which the labels of a few campaigns may well welcome as a level for each.
func lasts(step features.Step, readings []reading) bool {
	const mostAdded = 0.2 // to the share of the readings' variance that lies between the two sides
	repair := features.Repair{Steps: []features.Step{step}}
	var sides, raw, mended []float64
	for _, r := range readings {
		if r.Series == step.Series && !math.IsNaN(r.x) {
			sides = append(sides, math.Copysign(1, r.Time-step.Time))
			raw = append(raw, r.x)
			mended = append(mended, repair.Levelled(r.x, r.Place))
		}
	}
	before, after := stat.Correlation(sides, raw, nil), stat.Correlation(sides, mended, nil)
	return !(after*after > before*before+mostAdded)
}

// bestOffset allows for the input's own change during the jump, which is taken to be normal and of the usual size.
func (s suspect) bestOffset(step features.Step, loss func(features.Step) float64) (best float64) {
	const farthest, fineness = 3, 0.125 // standard deviations
	usual := (step.Gain*s.before.sum + s.after.sum) / max(1, s.before.count+s.after.count)
	closing, spread, least := step.Offset, usual*math.Sqrt(math.Pi/2), math.Inf(1)
	for z := -float64(farthest); z <= farthest; z += fineness {
		step.Offset = closing + z*spread
		if total := loss(step) + z*z/2; total < least {
			best = step.Offset
			least = total
		}
	}
	return best
}

// findSteps levels the changes of a sensor's offset or unit.
func (s *Survey) findSteps(j *job.Job) (found bool, err error) {
	numeric := s.numeric()
	var trials []*trial
	for k, t := range numeric {
		tried := &trial{input: k}
		for _, step := range t.jumps.outstanding() {
			tried.suspects = append(tried.suspects, suspect{jump: step})
		}
		if tried.suspects != nil && t.correlationLength > dependentLength && !t.repair.Total {
			tried.recent = make([][]reading, s.Series)
			tried.delayed = make([][]reading, len(delays))
			trials = append(trials, tried)
		}
	}
	if trials == nil {
		return false, nil
	}
	d, err := s.repairing()
	if err != nil {
		return false, err
	}
	w, err := s.hear(j, d, func(row sighting) {
		for i := 0; !row.Excluded && i < len(trials); i++ {
			trials[i].see(row, d.Readings()[trials[i].input])
		}
	})
	if err != nil {
		return false, err
	}
	for _, tried := range trials {
		t := numeric[tried.input]
		t.repair.Steps = tried.verdict(w.besides(tried.input, len(numeric)))
		found = found || t.repair.Steps != nil
	}
	return found, nil
}
