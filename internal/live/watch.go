package live

import (
	"math"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/note"
)

// How inputs are watched, in rows. These were set by judgement, and checked for false alarms on public logs.
const (
	// A level is compared as the mean of quickRows with that of slowRows. It has stepped if they differ by
	// stepSizes times what is usual over watchMemory, for heldRows on end.
	quickRows, slowRows, watchMemory = 8, 128, 2048
	stepSizes, heldRows              = 6, 24
	// An input has died after deadRows without a sound reading, unless the model allows it a longer gap.
	deadRows = 12
)

// watches has a watch for each series and input.
type watches [][]watch

// A watch looks for one input's death, and for a step in its level. It watches the input's own level and
// also what its peers leave unexplained, in which a sensor's offset stands out from the plant's moves.
type watch struct {
	// These are numbers so that they can be saved as one row.
	dead             float64 // 1 while the input is dead
	rows             float64 // the sound readings so far
	beyond           float64 // the rows on end for which a contrast has been beyond its limit
	own, unexplained contrast
	leap             leap
}

// A leap is a change between two readings that is leapSizes times any other of the last watchMemory.
type leap struct {
	last, time, largest float64 // the last reading with its time, and the largest change
	from, size          float64 // of the last leap
	since               float64 // the steps since the row before that, or 0 once the reading has come back
}

const leapSizes = 5

func (l *leap) see(x, time, rows float64) {
	change, steps := math.Abs(x-l.last), time-l.time
	switch {
	case rows == 1:
		change = 0
	case rows > slowRows && l.largest > 0 && steps > 0 && change > leapSizes*l.largest*max(1, steps):
		l.from, l.size, l.since = l.last, change, steps
	case l.since > 0 && math.Abs(x-l.from) > l.size/2:
		l.since += steps
	default:
		l.since = 0
	}
	l.last, l.time = x, time
	l.largest = max(change/max(1, steps), l.largest*(1-1.0/watchMemory))
}

// A contrast compares a signal's recent mean with its earlier one.
type contrast struct{ quick, slow, square float64 }

// see takes a value, and returns the contrast in multiples of its usual size.
func (c *contrast) see(x, rows float64) float64 {
	c.quick += (x - c.quick) / min(rows, quickRows)
	c.slow += (x - c.slow) / min(rows, slowRows)
	gap := c.quick - c.slow
	size := math.Abs(gap) / math.Sqrt(c.square)
	if rows < 2*slowRows || !(size > stepSizes) || c.square == 0 {
		c.square += (gap*gap - c.square) / min(rows, watchMemory)
		return 0
	}
	return size
}

// settle accepts the recent level. A signal that steps often soon has to step further to be named.
func (c *contrast) settle() {
	gap := c.quick - c.slow
	c.square += gap * gap * slowRows / (2 * watchMemory)
	c.slow = c.quick
}

func (w *watch) cells() [watchCells]*float64 {
	return [...]*float64{
		&w.dead, &w.rows, &w.beyond, &w.own.quick, &w.own.slow, &w.own.square, &w.unexplained.quick, &w.unexplained.slow, &w.unexplained.square,
		&w.leap.last, &w.leap.time, &w.leap.largest, &w.leap.from, &w.leap.size, &w.leap.since,
	}
}

const watchCells = 15

// of returns a series' watches.
func (all *watches) of(series, inputs int) []watch {
	for len(*all) <= series {
		*all = append(*all, make([]watch, inputs))
	}
	return (*all)[series]
}

// see takes the row that a reader is on, and reports what has happened to its inputs.
func (all *watches) see(r *features.Reader, place features.Place, report func(note.Note)) {
	own, readings, stepped := all.of(place.Series, len(r.Plan.Inputs)), r.Readings(), false
	for j, x := range readings {
		w, input := &own[j], &r.Plan.Inputs[j]
		switch {
		case math.IsNaN(x):
			if w.dead == 0 && w.rows > 0 && place.Time-r.Memory.Series[place.Series].Seen[j] > max(deadRows, input.StaleAfter) {
				w.dead = 1
				report(note.New(note.InputDied, "The input {input} is blank, stuck or wild; check its sensor.", input.Name))
			}
			continue
		case w.dead != 0:
			w.dead = 0
			report(note.New(note.InputBack, "The input {input} has sound readings again.", input.Name))
		}
		w.rows++
		if input.Levels == nil {
			w.see(r.Plan, j, readings, place.Time)
			stepped = stepped || w.beyond >= heldRows
		}
	}
	if stepped {
		report(blame(r.Plan, own))
	}
}

func (w *watch) see(plan *features.Plan, input int, readings []float64, time float64) {
	const farthest = 1e100 // so that squares are finite
	x := min(max(readings[input], -farthest), farthest)
	w.leap.see(x, time, w.rows)
	size := w.own.see(x, w.rows)
	if e := plan.Inputs[input].Estimate; e != nil && len(e.Peers) > 0 {
		var peers [features.MostPeers]float64
		known := true
		for k, peer := range e.Peers {
			peers[k] = plan.Inputs[peer].Estimate.Standard(readings[peer])
			known = known && !math.IsNaN(peers[k])
		}
		if known {
			mean, _ := e.Given(peers)
			size = max(size, w.unexplained.see(e.Standard(x)-mean, w.rows))
		}
	}
	w.beyond++
	if size == 0 {
		w.beyond = 0
	}
}

// blame names the input that has stepped, and starts them all afresh. A step of one leaves its peers
// unexplained too, so of those that are beyond their limits it is the one whose own level has moved most.
func blame(plan *features.Plan, own []watch) note.Note {
	input, most := 0, -1.0
	for j, w := range own {
		if size := math.Abs(w.own.quick-w.own.slow) / math.Sqrt(w.own.square); w.beyond > 0 && size > most {
			input, most = j, size
		}
	}
	level := own[input].own
	for j := range own {
		if w := &own[j]; w.beyond > 0 {
			w.beyond = 0
			w.own.settle()
			w.unexplained.settle()
		}
	}
	return note.New(note.InputStepped, "The input {input} has stepped, from about {from:figure} to {to:figure}; check whether its sensor was changed.", plan.Inputs[input].Name, level.slow, level.quick)
}
