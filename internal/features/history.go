package features

import "math"

// remember takes the last row's channels into its series' history and filters.
func (r *Reader) remember() {
	p, s, now := r.Plan, r.current, r.raw.Time
	gap, first := now-s.Time, !s.Started
	if first || gap > p.Pause {
		s.Start = now
	}
	last := int64(math.Round(s.Time))
	s.Started = true
	s.Time = now
	if p.Depth == 0 {
		return
	}
	step := int64(math.Round(now))
	channels := s.Signals[:len(p.Channels)]
	if first || step-last >= int64(p.Depth) {
		last = step - int64(p.Depth)
		copy(r.slot(last), channels)
	}
	for absent := last + 1; absent < step; absent++ { // a straight line across steps that had no row
		before, to := r.slot(absent-1), r.slot(absent)
		for c, v := range channels {
			to[c] = before[c] + (v-before[c])/float64(step-absent+1)
		}
	}
	copy(r.slot(step), channels)
	if !first {
		r.filter(step, gap)
	}
}

// slot returns the channels that the last row's series had at a step.
func (r *Reader) slot(step int64) []float64 {
	width := len(r.Plan.Channels)
	return r.current.History[r.ringPlace(step)*width:][:width]
}

func (r *Reader) ringPlace(step int64) int {
	depth := int64(r.Plan.Depth)
	return int((step%depth + depth) % depth)
}

// filter moves each average a towards its delayed channel x, by (1 − 2^(−gap/half-life))·(x − a).
func (r *Reader) filter(step int64, gap float64) {
	if gap != r.gap {
		r.setShares(gap)
	}
	signals, channels := r.current.Signals, len(r.Plan.Channels)
	delayed, averages := signals[:channels], signals[channels:]
	delay := 0
	for k := range r.Plan.Filters {
		f := &r.Plan.Filters[k]
		if f.Delay != delay {
			delay = f.Delay
			delayed = r.slot(step - int64(delay))
		}
		averages[k] += r.shares[k] * (delayed[f.Channel] - averages[k])
	}
}

func (r *Reader) setShares(gap float64) {
	r.gap = gap
	for k, f := range r.Plan.Filters {
		switch {
		case f.HalfLife == 0:
			r.shares[k] = 1
		case k > 0 && f.HalfLife == r.Plan.Filters[k-1].HalfLife:
			r.shares[k] = r.shares[k-1]
		default:
			r.shares[k] = 1 - math.Exp2(-gap/f.HalfLife)
		}
	}
}

// Past sets dst[lag] to a channel's value that many steps before the last row, up to the plan's depth.
func (r *Reader) Past(dst []float32, channel int) {
	width, history := len(r.Plan.Channels), r.current.History
	at := r.ringPlace(int64(math.Round(r.current.Time)))
	for lag := range dst {
		dst[lag] = float32(history[at*width+channel])
		if at == 0 {
			at = r.Plan.Depth
		}
		at--
	}
}
