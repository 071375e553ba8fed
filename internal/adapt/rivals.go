package adapt

import "math"

// A rival is one account of a model's misses. With m the model's prediction, a label is
//
//	y = m + √s·wave(t) + level(t) + slope(t)·m + u·blind(t) + s·noise
//
// The wave dies away, the level wanders, and the slope says how far the model's own moves are off. The row's
// loudness s grows with the model's variance there. u² is the part of that variance which is due to failed inputs,
// so what is learned while a sensor is dead goes when it is back. The variances of the wave, the level and the noise
// are multiples of a scale, which is learned.
type rival struct {
	pace  int     // of the wave, as a place in paces
	share float64 // of the scale that is wave; the rest is noise
	creep float64 // the variance that the level gains in a spacing, in scales
	lean  float64 // the variance of the slope
	holds bool    // it takes no notice of the model: the slope is −1, s is 1, and u is 0
	prior float64 // the logarithm of its weight before any label
}

// A pace is how a wave dies away: over so many label spacings, as an Ornstein–Uhlenbeck process or, if it
// is smooth, as a Matérn 3/2 one, which carries a trend on.
type pace struct {
	reach  float64
	smooth bool
}

var paces = [...]pace{{0.3, false}, {1, false}, {4, false}, {20, false}, {3, true}, {20, true}}

// The rivals' priors. The first has a quarter of all the weight, so that adapting must earn its
// place. It has more if the fit found no drift. Smooth waves, and doing without the model, seldom suit.
const firstPrior, steadyPrior, seldomPrior = 2, 2, -2

// rivals are the same for every model. The first adapts to nothing but a jump.
var rivals = func() []rival {
	all := []rival{{prior: firstPrior}}
	for p, pace := range paces {
		shares, creep, prior := []float64{0.5, 0.95}, 0.01, 0.0
		if pace.smooth {
			shares, creep, prior = []float64{0.98, 0.99999}, 1e-4, seldomPrior
		}
		for _, share := range shares {
			for _, lean := range []float64{0.003, 0.2} {
				all = append(all, rival{pace: p, share: share, creep: creep, lean: lean, prior: prior})
			}
		}
		if pace.reach > 1 {
			all = append(all, rival{pace: p, share: shares[len(shares)-1], creep: creep, holds: true, prior: seldomPrior})
		}
	}
	return all
}()

// A move is what time does to a wave of variance 1 and to its rate: they are multiplied by fade, and gain the covariance fresh.
type move struct{ fade, fresh [2][2]float64 }

// over returns the move in so many spacings.
func (p pace) over(spacings float64) move {
	const forgotten = 40 // e⁻⁴⁰ is below float64's rounding of 1
	u := min(spacings/p.reach, forgotten)
	if !p.smooth {
		fade := math.Exp(-u)
		return move{fade: [2][2]float64{{fade}}, fresh: [2][2]float64{{1 - fade*fade}}}
	}
	u *= math.Sqrt(3)
	e := math.Exp(-u)
	a, b, d := e*(1+u), e*u, e*(1-u)
	shared := b * (a - d)
	return move{fade: [2][2]float64{{a, b}, {-b, d}}, fresh: [2][2]float64{{1 - a*a - b*b, shared}, {shared, 1 - b*b - d*d}}}
}

// The spacings over which a slope is forgotten, and the error that a failed input leaves.
const slopeReach, blindReach = 100, 12

// A lapse is some time, with what it does to every rival.
type lapse struct {
	spacings             float64
	moves                [len(paces)]move
	slopeFade, blindFade float64
}

func (l *lapse) set(spacings float64) {
	l.spacings = spacings
	l.slopeFade = math.Exp(-spacings / slopeReach)
	l.blindFade = math.Exp(-spacings / blindReach)
	for k, p := range paces {
		l.moves[k] = p.over(spacings)
	}
}
