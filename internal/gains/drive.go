package gains

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
)

// A driver feeds made-up readings to a model. It is one goroutine's.
//
// The model keeps the features of its labelled rows, but not their past. So a change is made to a plant
// at rest on a row's readings, and what that does to the features is added to the row's own.
type driver struct {
	*study
	moving, resting *features.Reader // the latter keeps no history, which a plant at rest does not need
	scratch         model.Scratch
}

func (s *study) newDriver() *driver {
	shallow := s.plan.Clone()
	shallow.Depth = min(1, shallow.Depth)
	d := &driver{study: s, moving: features.NewReader(s.plan, new(features.Memory)), resting: features.NewReader(shallow, new(features.Memory))}
	d.moving.SeriesOf("")
	d.resting.SeriesOf("")
	return d
}

// readingsAt returns a label's inputs. A category has its first word, and an input that the model does not keep its mean.
func (s *study) readingsAt(label int) []float64 {
	readings := make([]float64, len(s.sensors))
	for j := range s.sensors {
		readings[j] = s.sensors[j].mean
		if own := s.sensors[j].readings; own != nil {
			readings[j] = own[label]
		}
	}
	return readings
}

// rest returns the features of a plant that has had some readings for ever.
func (d *driver) rest(readings []float64) []float64 {
	start(d.resting, readings)
	return featuresOf(d.resting)
}

// start gives a reader its first row, which stands for all of its past, at the time −1.
func start(r *features.Reader, readings []float64) {
	r.Memory.Series[0].Started = false
	advance(r, -1, readings)
}

// advance takes a row. Its time is off the log's clock, so that no feature of the calendar moves.
func advance(r *features.Reader, time float64, readings []float64) {
	r.Advance(&features.Raw{Stamp: features.Stamp{Place: features.Place{Time: features.Unplaced + time}}, Inputs: readings})
}

func featuresOf(r *features.Reader) []float64 {
	row := make([]float64, r.Plan.Width())
	r.Features(row)
	clear(row[:features.Column(0)])
	return row
}

// Times after a step are each timeGrowth times the last, or one step more.
const timeGrowth = 1.12

// follow returns the features at some times after a step from one set of readings to another. It takes
// every step while a delay may be running.
func (d *driver) follow(from, to, times []float64) (path [][]float64) {
	start(d.moving, from)
	now := -1.0
	for _, time := range times {
		for now < time {
			now++
			if now > float64(d.plan.Depth) {
				now = time
			}
			advance(d.moving, now, to)
		}
		path = append(path, featuresOf(d.moving))
	}
	return path
}

// times returns those at which a step's response is worth reading: ever farther apart, on either side of
// any at which a feature begins to move, and until all have settled.
func (d *driver) times(from, to []float64) (times []float64) {
	const settled, longest = 0.01, 1 << 16
	end, origin := d.rest(to), d.rest(from)
	start(d.moving, from)
	var size float64
	for k := range end {
		size = max(size, math.Abs(end[k]-origin[k]))
	}
	begun, next := make([]bool, len(origin)), 0.0
	for now := 0.0; now < longest; now++ {
		if now > float64(d.plan.Depth) {
			now = next
		}
		advance(d.moving, now, to)
		var left float64
		var begins bool
		for k, v := range featuresOf(d.moving) {
			left = max(left, math.Abs(v-end[k]))
			if !begun[k] && math.Abs(v-origin[k]) > rounding*size {
				begun[k], begins = true, true
			}
		}
		if begins && now > 0 {
			times = append(times, now-1)
		}
		if begins || now == next {
			times = append(times, now)
		}
		if left <= settled*size {
			return slices.Compact(append(times, now))
		}
		if now == next {
			next = math.Ceil(max(1, now*timeGrowth))
		}
	}
	return slices.Compact(times)
}

// rounding is the share of a size below which a difference is none.
const rounding = 1e-9

// predict returns the target for a label's row, with its features moved as from one origin to each of some others.
// The rows lie far from every label, with all the history that they need.
func (d *driver) predict(label int, origin []float64, others [][]float64) []float64 {
	x := linalg.NewRows[float64](len(others), d.plan.Width())
	for i, other := range others {
		row := x.Row(i)
		for k, own := range d.loose.Row(label) {
			row[k] = d.squashes[k].Shaped(own + (other[k] - origin[k]))
		}
		row[drift.TimeColumn] = features.Unplaced
		row[features.AgeColumn] = math.MaxFloat64
	}
	results := make([]model.Result, len(d.predictor.Targets))
	for t := range results {
		results[t] = model.NewResult(x.Count, false)
	}
	d.predictor.Predict(results, model.Rows{X: x}, 0, &d.scratch)
	return results[d.place].Value
}

// A move returns the readings before and after a step, given those of a label.
type move func(readings []float64) (from, to []float64)

// settle returns by how much the target settles higher after a move, at each of so many labels.
func (d *driver) settle(m move, count int) (changes []float64) {
	for _, label := range linalg.Spread(d.x.Count, count) {
		readings := d.readingsAt(label)
		from, to := m(readings)
		ends := d.predict(label, d.rest(readings), [][]float64{d.rest(from), d.rest(to)})
		changes = append(changes, ends[1]-ends[0])
	}
	return changes
}

// respond returns the target's mean change over time after a move, at so many labels. Those are few,
// so the curve is bent to end at a change that is known from more.
func (d *driver) respond(m move, count int, settled float64) *Curve {
	c := &Curve{Times: d.times(m(d.readingsAt(0)))}
	c.Changes = make([]float64, len(c.Times))
	if len(c.Times) == 1 { // it settles at once
		c.Changes[0] = settled
		return c
	}
	chosen := linalg.Spread(d.x.Count, count)
	// progress is how far the change has got, in a mean to which the labels with the largest changes give most.
	progress := make([]float64, len(c.Times))
	var mean, square float64
	for _, label := range chosen {
		readings := d.readingsAt(label)
		from, to := m(readings)
		values := d.predict(label, d.rest(readings), append(d.follow(from, to, c.Times), d.rest(from), d.rest(to)))
		before, after := values[len(c.Times)]/d.target.Scale, values[len(c.Times)+1]/d.target.Scale
		for k := range c.Times {
			change := values[k]/d.target.Scale - before
			c.Changes[k] += change / float64(len(chosen))
			progress[k] += change * (after - before)
		}
		mean += (after - before) / float64(len(chosen))
		square += (after - before) * (after - before)
	}
	if square > 0 {
		linalg.Axpy(c.Changes, (settled/d.target.Scale-mean)/square, progress)
	}
	linalg.Scale(c.Changes, d.target.Scale)
	return c
}
