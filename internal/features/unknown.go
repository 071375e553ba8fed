package features

import (
	"math"
	"slices"
)

// A Doubt is what a series remembers of failed readings. It is empty once no feature reaches any.
//
// The root of each channel's unknown share passes through the same delays and averages as the
// channel does, which is exact for an error that persists, and errs on the safe side otherwise.
type Doubt struct {
	Last    float64   // the time of the last failure
	Offsets []float64 // of each input's [Estimate]
	Lapsed  []float64 // when each input was last stale
	// Signals and History are those of the series, for the roots.
	Signals []float64
	History []float64
}

func (d *Doubt) isOpen() bool { return len(d.Offsets) > 0 }

// open notes a failure.
func (d *Doubt) open(p *Plan, now float64) {
	d.Last = now
	if d.isOpen() {
		return
	}
	d.Offsets = refilled(d.Offsets, len(p.Inputs), 0)
	d.Lapsed = refilled(d.Lapsed, len(p.Inputs), never)
	if len(p.Filters) > 0 {
		d.Signals = refilled(d.Signals, len(p.Channels)+len(p.Filters), 0)
		d.History = refilled(d.History, p.Depth*len(p.Channels), 0)
	}
}

// close empties the doubt, and keeps its room.
func (d *Doubt) close() {
	*d = Doubt{Offsets: d.Offsets[:0], Lapsed: d.Lapsed[:0], Signals: d.Signals[:0], History: d.History[:0]}
}

func (d Doubt) clone() Doubt {
	return Doubt{d.Last, slices.Clone(d.Offsets), slices.Clone(d.Lapsed), slices.Clone(d.Signals), slices.Clone(d.History)}
}

// fits reports whether a doubt, read from a file, is that of a series.
func (d *Doubt) fits(p *Plan, s *Series) bool {
	hasInputs := len(d.Offsets) == len(p.Inputs) && len(d.Lapsed) == len(p.Inputs)
	hasSignals := len(d.Signals) == len(s.Signals) && len(d.History) == len(s.History)
	return !d.isOpen() || hasInputs && (hasSignals || len(p.Filters) == 0)
}

const (
	// negligible is the unknown share that counts as none. An average is below it after lingering half-lives.
	negligible, lingering = 1e-4, 7
	// A signal is stale while it reaches a stale reading, and the root of its unknown share is at least staleRoot.
	staleRoot = 0.5
)

// linger is how long a failure leaves any filter unknown.
func (p *Plan) linger() (steps float64) {
	for _, f := range p.Filters {
		steps = max(steps, float64(f.Delay)+1+lingering*f.memory())
	}
	return steps
}

// spreadDoubt takes the last row's unknown shares into the doubt's filters.
func (r *Reader) spreadDoubt(m move) {
	d := &r.current.Doubt
	for c := range r.Plan.Channels {
		d.Signals[c] = math.Sqrt(r.lost[r.Plan.Channels[c].Input])
	}
	t := trace{d.Signals, d.History}
	if m.first {
		r.start(d.Signals)
	}
	r.follow(t, m)
	for _, f := range r.failed {
		if f.fault == sticking {
			r.backdate(t, f.input, m.step)
		}
	}
}

// backdate lets the lags know that an input which has just turned out to be stuck was so for its earlier repeats.
func (r *Reader) backdate(t trace, input int, step int64) {
	for c := range r.Plan.Channels {
		if r.Plan.Channels[c].Input != input {
			continue
		}
		for back := range min(r.Plan.Inputs[input].StuckAfter+1, r.Plan.Depth) {
			r.slot(t, step-int64(back))[c] = t.signals[c]
		}
	}
}

// root returns that of a signal's unknown share.
func (r *Reader) root(signal int) float64 {
	switch d := &r.current.Doubt; {
	case signal < len(r.Plan.Channels):
		return math.Sqrt(r.lost[r.Plan.Channels[signal].Input])
	case d.isOpen():
		return d.Signals[signal]
	}
	return 0
}

// unknownShare returns a feature's.
func (r *Reader) unknownShare(f *Feature) (share float64) {
	switch f.Kind {
	case Code, Bent, Above:
		share = r.lost[r.Plan.InputOf(*f)]
	case Signal:
		share = r.signalShare(f)
	case Fed:
		share = r.loopShare(&r.Plan.Loops[f.A])
	case Ahead:
		if r.ahead != nil {
			root := r.ahead[f.A*FutureWidth+Bands]
			share = root * root
		}
	case Mix:
		share = r.mixShare(f)
	}
	if share < negligible {
		return 0
	}
	return min(1, share)
}

// signalShare is that of a signal. A band is as unknown as either of its averages, or as their difference.
func (r *Reader) signalShare(f *Feature) float64 {
	root := r.root(f.A)
	if f.B >= 0 {
		other := r.root(f.B)
		root = max(root, other, f.Scale*math.Abs(root-other))
	}
	return root * root
}

// mixShare is that of a mix of the variance 1, to which failed readings add an error of the variance e: e/(1 + e).
func (r *Reader) mixShare(f *Feature) float64 {
	if len(r.failed) == 0 && !r.current.Doubt.isOpen() {
		return 0
	}
	var added float64
	for signal, w := range f.Weights {
		root := w * f.Scale * r.root(signal)
		added += root * root
	}
	return added / (1 + added)
}

// isAheadUnknown reports whether the last row is shortly before a failed reading or a pause.
func (r *Reader) isAheadUnknown() bool {
	for at := Bands; at < len(r.ahead); at += FutureWidth {
		if r.ahead[at]*r.ahead[at] >= negligible {
			return true
		}
	}
	return false
}

// reachesStale reports whether some feature is still largely unknown through a reading that was stale.
func (r *Reader) reachesStale() bool {
	p := r.Plan
	if r.raw.Time-slices.Max(r.current.Doubt.Lapsed) > r.linger {
		return false
	}
	for i := range p.Features {
		f := &p.Features[i]
		if f.Kind == Signal && (r.isStale(f.A) || f.B >= 0 && r.isStale(f.B)) {
			return true
		}
		if f.Kind == Fed && slices.ContainsFunc(p.Loops[f.A].Witnesses, func(w Witness) bool { return r.isStale(w.Signal) }) {
			return true
		}
	}
	return false
}

func (r *Reader) isStale(signal int) bool {
	filter := r.Plan.Filter(signal)
	since := r.raw.Time - r.current.Doubt.Lapsed[r.Plan.Channels[filter.Channel].Input]
	return since <= filter.Reach() && r.root(signal) >= staleRoot
}

// Unknown returns, for each feature of the last row, the share of its variance that failed readings
// leave unknown. It returns nil if they leave none, and its result lasts until the next row.
func (r *Reader) Unknown() []float64 {
	if len(r.failed) == 0 && !r.current.Doubt.isOpen() && !r.isAheadUnknown() {
		return nil
	}
	var total float64
	for i := range r.Plan.Features {
		r.unknown[i] = r.unknownShare(&r.Plan.Features[i])
		total += r.unknown[i]
	}
	if total == 0 {
		return nil
	}
	return r.unknown
}
