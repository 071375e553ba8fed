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

// A bank is successive filters that have one delay. They are all plain averages, or none is.
type bank struct {
	first, delay int
	plain        bool
	channels     []int // of each
}

func banksOf(filters []Filter) (banks []bank) {
	for k, f := range filters {
		plain := f.Repeats == 0 && f.Period == 0
		if k == 0 || banks[len(banks)-1].delay != f.Delay || banks[len(banks)-1].plain != plain {
			banks = append(banks, bank{first: k, delay: f.Delay, plain: plain})
		}
		last := &banks[len(banks)-1]
		last.channels = append(last.channels, f.Channel)
	}
	return banks
}

// filter moves each average a towards what feeds it, x, by its share of x − a.
func (r *Reader) filter(t trace, step int64, gap float64) {
	if gap != r.gap {
		r.setShares(gap)
	}
	width, now := len(r.Plan.Channels), r.ringPlace(step)
	averages := t.signals[width:]
	for i := range r.banks {
		b, delayed := &r.banks[i], t.signals[:width]
		if b.delay > 0 {
			at := now - b.delay // without a division, which would take longer than most banks
			if at < 0 {
				at += r.Plan.Depth
			}
			delayed = t.history[at*width:][:width]
		}
		if b.plain {
			average(averages[b.first:], r.shares[b.first:], b.channels, delayed)
		} else {
			r.filterChains(averages, b, delayed)
		}
	}
}

func average(averages []float64, shares []complex128, channels []int, x []float64) {
	averages, shares = averages[:len(channels)], shares[:len(channels)]
	for k, c := range channels {
		averages[k] += real(shares[k]) * (x[c] - averages[k])
	}
}

// filterChains moves the averages of a bank that repeat the one before them, or that ring.
func (r *Reader) filterChains(averages []float64, b *bank, x []float64) {
	for k := b.first; k < b.first+len(b.channels); k++ {
		switch f := &r.Plan.Filters[k]; {
		case f.Repeats > 0:
			averages[k] += real(r.shares[k]) * (averages[k-1] - averages[k])
		case f.Turned: // and with it the real part, which comes just before
			a := complex(averages[k-1], averages[k]-averages[k-1])
			a += r.shares[k] * (complex(x[f.Channel], 0) - a)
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
