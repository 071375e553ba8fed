package features

import "math"

// A trace is some signals, and the ring of their channels' history.
type trace struct{ signals, history []float64 }

// A move is how a series gets to its last row.
type move struct {
	last, step int64 // the previous row's step, and this one's
	gap        float64
	first      bool
}

// remember takes the last row's channels into its series' history and filters.
func (r *Reader) remember() {
	s, now := r.current, r.raw.Time
	m := move{int64(math.Round(s.Time)), int64(math.Round(now)), now - s.Time, !s.Started}
	if m.first || m.gap > r.Plan.Pause {
		s.Start = now
	}
	s.Started = true
	s.Time = now
	if r.Plan.Depth == 0 {
		return
	}
	r.follow(trace{s.Signals, s.History}, m)
	r.runLoops(m)
	if s.Doubt.isOpen() && len(r.Plan.Filters) > 0 {
		r.spreadDoubt(m)
	}
}

// start lets a series' first row stand for all of its past.
func (r *Reader) start(signals []float64) {
	for k, f := range r.Plan.Filters {
		signals[len(r.Plan.Channels)+k] = signals[f.Channel]
	}
}

// follow takes a trace's channels into its history and filters.
func (r *Reader) follow(t trace, m move) {
	channels, depth := t.signals[:len(r.Plan.Channels)], int64(r.Plan.Depth)
	if m.first || m.step-m.last >= depth {
		m.last = m.step - depth
		copy(r.slot(t, m.last), channels)
	}
	for absent := m.last + 1; absent < m.step; absent++ { // a straight line across steps that had no row
		before, to := r.slot(t, absent-1), r.slot(t, absent)
		for c, v := range channels {
			to[c] = before[c] + (v-before[c])/float64(m.step-absent+1)
		}
	}
	copy(r.slot(t, m.step), channels)
	if !m.first {
		r.filter(t, m.step, m.gap)
	}
}

// slot returns the channels that a trace had at a step.
func (r *Reader) slot(t trace, step int64) []float64 {
	width := len(r.Plan.Channels)
	return t.history[r.ringPlace(step)*width:][:width]
}

func (r *Reader) ringPlace(step int64) int {
	depth := int64(r.Plan.Depth)
	return int((step%depth + depth) % depth)
}

// filter moves each average a towards what feeds it, x, by its share of x − a.
func (r *Reader) filter(t trace, step int64, gap float64) {
	if gap != r.gap {
		r.setShares(gap)
	}
	signals, channels := t.signals, len(r.Plan.Channels)
	delayed, averages := signals[:channels], signals[channels:]
	filters, shares := r.Plan.Filters[:len(averages)], r.shares[:len(averages)]
	now, delay := r.ringPlace(step), 0
	for k := range filters {
		f := &filters[k]
		if f.Delay != delay {
			delay = f.Delay
			at := now - delay // without a division, which would take longer than the filter
			if at < 0 {
				at += r.Plan.Depth
			}
			delayed = t.history[at*channels:][:channels]
		}
		switch x := delayed[f.Channel]; {
		case f.Repeats > 0:
			averages[k] += real(shares[k]) * (averages[k-1] - averages[k])
		case f.Period == 0:
			averages[k] += real(shares[k]) * (x - averages[k])
		case f.Turned: // and with it the real part, which comes just before
			a := complex(averages[k-1], averages[k]-averages[k-1])
			a += shares[k] * (complex(x, 0) - a)
			averages[k-1], averages[k] = real(a), real(a)+imag(a)
		}
	}
}

func (r *Reader) setShares(gap float64) {
	r.gap = gap
	var last Filter
	for k, f := range r.Plan.Filters {
		if k > 0 && f.HalfLife == last.HalfLife && f.Period == last.Period {
			r.shares[k] = r.shares[k-1]
		} else {
			r.shares[k] = f.share(gap)
		}
		last = f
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
