package features

import "math"

// A fault is how a reading has failed.
type fault uint8

const (
	sound fault = iota
	blank
	wild
	sticking // it counts as stuck from this row on
	stuck
)

type failure struct {
	input int
	fault fault
}

// A span is the readings that need no second look.
type span struct{ floor, ceiling float64 }

func (p *Repair) span() span {
	if p.Floor == p.Ceiling {
		return span{math.Inf(-1), math.Inf(1)}
	}
	return span{p.Floor, p.Ceiling}
}

// judge lists the last row's failed readings, and makes them NaN.
func (r *Reader) judge() {
	readings := r.readings
	values, spans := r.current.Values[:len(readings)], r.spans[:len(readings)]
	copy(r.filled, readings)
	for _, f := range r.failed {
		r.lost[f.input] = 0
	}
	r.failed = r.failed[:0]
	for j, x := range readings {
		if x != values[j] && x != 0 && spans[j].floor <= x && x <= spans[j].ceiling {
			continue
		}
		if fault := r.faultOf(j); fault != sound {
			r.failed = append(r.failed, failure{j, fault})
			readings[j] = math.NaN()
		}
	}
}

func (r *Reader) faultOf(j int) fault {
	s, x, limit := r.current, r.readings[j], r.Plan.Inputs[j].StuckAfter
	switch {
	case math.IsNaN(x):
		if math.IsNaN(r.raw.Inputs[j]) { // and not a total's restart
			r.Filled[j]++
		}
		return blank
	case r.isWild(j):
		if !r.raw.Excluded {
			r.Wild[j]++
		}
		return wild
	case r.raw.Excluded || limit == 0 || x != s.Values[j]:
		return sound
	case s.Repeats[j] >= limit:
		r.Stuck[j]++
		return stuck
	}
	s.Repeats[j]++
	if s.Repeats[j] < limit {
		return sound
	}
	r.Stuck[j]++
	return sticking
}

// isWild reports a reading beyond its input's limits, unless the input has crept there.
func (r *Reader) isWild(j int) bool {
	const leapsInSpan = 5
	input, s, x := &r.Plan.Inputs[j], r.current, r.readings[j]
	if x == 0 && input.ZeroFails {
		return true
	}
	if r.spans[j].floor <= x && x <= r.spans[j].ceiling {
		return false
	}
	recent := input.StaleAfter > 0 && r.raw.Time-s.Seen[j] <= longPause
	return !recent || math.Abs(x-s.Values[j]) > (input.Ceiling-input.Floor)/leapsInSpan
}

// mend stands in for the failed readings. It comes before the good ones are kept, and so still sees the previous row's.
func (r *Reader) mend() (flags Flags) {
	s, now, lasts := r.current, r.raw.Time, !r.raw.Excluded
	if lasts {
		s.Doubt.open(r.Plan, now)
	}
	for _, f := range r.failed {
		j, input := f.input, &r.Plan.Inputs[f.input]
		age := now - s.Seen[j]
		if f.fault == sticking {
			age += float64(input.StuckAfter)
		}
		if input.Estimate != nil {
			r.filled[j], r.lost[j] = r.estimate(j, r.keptOffset(j), age)
		} else {
			r.filled[j], r.lost[j] = r.carry(f, age)
		}
		if f.fault == blank && (input.StaleAfter == 0 || age <= input.StaleAfter) {
			continue
		}
		flags = Stale
		if lasts {
			s.Doubt.Lapsed[j] = now
		}
	}
	return flags
}

// keptOffset returns an estimate's offset, which is measured on the first row of a failure.
func (r *Reader) keptOffset(input int) (offset float64) {
	s := r.current
	if s.Doubt.isOpen() {
		offset = s.Doubt.Offsets[input]
	}
	if s.Started && s.Seen[input] == s.Time {
		offset = r.offset(input)
	}
	if !r.raw.Excluded {
		s.Doubt.Offsets[input] = offset
	}
	return offset
}

// carry is for an input without an estimate. A stuck value stays, and a blank takes the last one until
// that is stale, having lost 2(1 − e^(−age/correlation length)) of its variance.
func (r *Reader) carry(f failure, age float64) (x, lost float64) {
	input, last := &r.Plan.Inputs[f.input], r.current.Values[f.input]
	switch {
	case f.fault >= sticking:
		return last, 1
	case input.StaleAfter == 0 || age > input.StaleAfter:
		return math.NaN(), 1
	case age == 0:
		return last, 0
	}
	return last, min(1, -2*math.Expm1(-age/input.CorrelationLength))
}

// keepReadings takes the good ones into the memory.
func (r *Reader) keepReadings() {
	s, now, readings := r.current, r.raw.Time, r.readings
	values, seen, repeats := s.Values[:len(readings)], s.Seen[:len(readings)], s.Repeats[:len(readings)]
	for j, x := range readings {
		if math.IsNaN(x) {
			continue
		}
		if x != values[j] {
			repeats[j] = 0
		}
		values[j] = x
		seen[j] = now
	}
	for _, f := range r.failed {
		switch input := &r.Plan.Inputs[f.input]; {
		case f.fault >= sticking && input.Estimate == nil:
			seen[f.input] = now
		case f.fault == sticking: // it was last good before its repeats
			seen[f.input] -= float64(input.StuckAfter)
		}
	}
}
