package features

import (
	"math"
	"slices"
)

// A Loop is a recursion that is fed its own last values. Each step's value is the sum of its terms, held
// within Low and High. A term multiplies three of these variables:
//
//	1, the last Order values, the drives, and then all of those again within their Bounds.
//
// Only the bounded ones enter products, so that far from the labels the loop is linear.
type Loop struct {
	Order     int
	Drives    []int // signals
	Terms     []Term
	Bounds    [][2]float64 // of the values, and of each drive
	Low, High float64
	Memory    int // the steps after which its start no longer shows
	Witnesses []Witness
}

// A Term is a weight times three of a loop's variables.
type Term struct {
	Weight  float64
	Factors [3]int
}

// A Witness is an average that is unknown for about as long as a failed reading leaves a loop so, with
// the share of the loop's variance that its channel explains.
type Witness struct {
	Signal int
	Share  float64
}

// Free is the number of variables without the bounded ones.
func (l *Loop) Free() int { return 1 + l.Order + len(l.Drives) }

// Variables is the number of all.
func (l *Loop) Variables() int { return 2*l.Free() - 1 }

// Bounded returns the variable that holds a free one within its bounds.
func (l *Loop) Bounded(variable int) int { return variable + l.Free() - 1 }

// Prepare sets the bounded variables from the free ones, of which the caller has set the values and drives.
func (l *Loop) Prepare(variables []float64) {
	variables[0] = 1
	for v := 1; v < l.Free(); v++ {
		bounds := &l.Bounds[max(0, v-l.Order)]
		variables[l.Bounded(v)] = min(max(variables[v], bounds[0]), bounds[1])
	}
}

// Product returns that of the term's variables, without its weight.
func (t *Term) Product(variables []float64) float64 {
	return variables[t.Factors[0]] * variables[t.Factors[1]] * variables[t.Factors[2]]
}

// Next returns the value that follows some prepared variables.
func (l *Loop) Next(variables []float64) (value float64) {
	for k := range l.Terms {
		value += l.Terms[k].Weight * l.Terms[k].Product(variables)
	}
	return min(max(value, l.Low), l.High)
}

// Push makes a value the latest among the variables.
func (l *Loop) Push(variables []float64, value float64) {
	copy(variables[2:1+l.Order], variables[1:])
	variables[1] = value
}

// The limits on a loop in a file, which bound the work of a row.
const mostOrder, mostLoopMemory = 64, 1 << 16

func (l *Loop) fits(p *Plan) bool {
	isSignal := func(signal int) bool { return within(signal, 0, p.signals()) }
	isAmiss := func(t Term) bool { return slices.Min(t.Factors[:]) < 0 || slices.Max(t.Factors[:]) >= l.Variables() }
	return within(l.Order, 1, mostOrder) && within(l.Memory, 1, mostLoopMemory) && len(l.Bounds) == 1+len(l.Drives) &&
		!slices.ContainsFunc(l.Drives, func(signal int) bool { return !isSignal(signal) }) &&
		!slices.ContainsFunc(l.Witnesses, func(w Witness) bool { return !isSignal(w.Signal) }) &&
		!slices.ContainsFunc(l.Terms, isAmiss)
}

// loopValues is how many values a series keeps for its loops.
func (p *Plan) loopValues() (count int) {
	for i := range p.Loops {
		count += p.Loops[i].Order
	}
	return count
}

// loopValue returns a loop's latest.
func (r *Reader) loopValue(loop int) float64 {
	values := r.current.Looped
	for i := range loop {
		values = values[r.Plan.Loops[i].Order:]
	}
	return values[0]
}

// runLoops takes each loop through the steps since the last row, on this row's drives. After a first
// row, or a gap longer than its memory, it is at rest on them.
func (r *Reader) runLoops(m move) {
	values := r.current.Looped
	for i := range r.Plan.Loops {
		l := &r.Plan.Loops[i]
		steps := min(m.step-m.last, int64(l.Memory))
		if m.first {
			steps = int64(l.Memory)
		}
		r.variables = slices.Grow(r.variables[:0], l.Variables())[:l.Variables()]
		copy(r.variables[1:], values[:l.Order])
		for k, signal := range l.Drives {
			r.variables[1+l.Order+k] = r.signals[signal]
		}
		for range steps {
			l.Prepare(r.variables)
			l.Push(r.variables, l.Next(r.variables))
		}
		copy(values[:l.Order], r.variables[1:])
		values = values[l.Order:]
	}
}

// loopShare returns the share of a loop's variance that is unknown.
func (r *Reader) loopShare(l *Loop) (share float64) {
	for _, w := range l.Witnesses {
		root := max(math.Abs(r.root(w.Signal)), r.root(r.Plan.Filter(w.Signal).Channel))
		share += w.Share * root * root
	}
	return share
}
