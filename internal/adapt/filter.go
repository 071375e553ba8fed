package adapt

import "math"

// The parts of a filter's state.
const (
	wave = iota
	rate
	level
	slope
	parts
)

type vector = [parts]float64

// A filter is a rival's Kalman filter.
type filter struct {
	*rival
	scale float64
	mean  vector
	cov   [parts]vector
	// slip is the last label's miss, and doubt the chance that it was a mistake.
	slip, doubt float64
}

// start forgets the state, and keeps the scale.
func (f *filter) start() {
	*f = filter{rival: f.rival, scale: f.scale}
	f.cov[wave][wave] = f.share * f.scale
	f.cov[rate][rate] = f.share * f.scale
	f.cov[level][level] = startCreep * f.creep * f.scale
	f.cov[slope][slope] = f.lean
}

const startCreep = 30

// reading returns how a row's label depends on the state, and what is expected of it when that is 0.
func (f *filter) reading(r *row) (h vector, base float64) {
	if f.holds {
		return vector{wave: 1, level: 1}, 0
	}
	return vector{wave: r.loudness, level: 1, slope: r.base}, r.base
}

// foresee returns the mean and variance of a row's label some time on.
func (f *filter) foresee(r *row, l *lapse) (mean, variance float64) {
	h, mean := f.reading(r)
	m := &l.moves[f.pace]
	variance = f.scale * (h[wave]*h[wave]*(f.share*m.fresh[0][0]+1-f.share) + f.creep*l.spacings)
	variance += h[slope] * h[slope] * f.lean * (1 - l.slopeFade*l.slopeFade)
	h = vector{h[wave] * m.fade[0][0], h[wave] * m.fade[0][1], 1, h[slope] * l.slopeFade}
	for i := range h {
		mean += h[i] * f.mean[i]
		variance += h[i] * dot(&f.cov[i], &h)
	}
	return mean, max(variance, leastVariance)
}

func dot(a, b *vector) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] }

// wait takes the state some time on.
func (f *filter) wait(l *lapse) {
	m := &l.moves[f.pace]
	fade := func(v *vector) {
		*v = vector{m.fade[0][0]*v[wave] + m.fade[0][1]*v[rate], m.fade[1][0]*v[wave] + m.fade[1][1]*v[rate], v[level], l.slopeFade * v[slope]}
	}
	fade(&f.mean)
	for i := range f.cov {
		fade(&f.cov[i])
	}
	for i := range f.cov {
		for j := range i {
			f.cov[i][j], f.cov[j][i] = f.cov[j][i], f.cov[i][j]
		}
	}
	for i := range f.cov {
		fade(&f.cov[i])
	}
	for i, fresh := range m.fresh {
		f.cov[i][wave] += f.scale * f.share * fresh[wave]
		f.cov[i][rate] += f.scale * f.share * fresh[rate]
	}
	f.cov[level][level] += f.scale * f.creep * l.spacings
	f.cov[slope][slope] += f.lean * (1 - l.slopeFade*l.slopeFade)
}

// A cause is one explanation of a miss: with some chance, the level has moved by shift, and the wave, the
// level and the noise have gained variances.
type cause struct{ chance, shift, wave, level, noise float64 }

// The causes.
const (
	usual = iota
	burst
	jump
	slip
	borneOut
	causes
)

// Variances are in those of the target, but for a burst's, which is in the miss's own.
const (
	burstChance, burstVariance = 0.08, 6
	jumpChance, jumpVariance   = 0.004, 1
	slipChance, slipVariance   = 0.005, 25
	burstWave                  = 1
	// repeatChance is that of a second label agreeing with one that looked like a slip.
	repeatChance = 0.2
)

// causesOf returns those of a miss that usually has some variance. A slip may be of any size.
func (f *filter) causesOf(miss, variance, loudness float64) [causes]cause {
	extra := burstVariance * variance
	return [causes]cause{
		usual:    {chance: 1 - burstChance},
		burst:    {chance: burstChance, wave: extra * burstWave * f.share / (loudness * loudness), noise: extra * (1 - burstWave*f.share)},
		jump:     {chance: jumpChance, level: jumpVariance},
		slip:     {chance: slipChance, noise: max(slipVariance, miss*miss)},
		borneOut: {chance: repeatChance * f.doubt, shift: f.slip, level: variance + f.slip*f.slip/100},
	}
}

// weigh returns each cause's chance given a miss, the miss's variance under each, and its density.
func weigh(all *[causes]cause, miss, variance, loudness float64) (chances, variances [causes]float64, density float64) {
	for k, c := range all {
		variances[k] = variance + loudness*loudness*c.wave + c.level + c.noise
		off := miss - c.shift
		if z := off * off / variances[k]; c.chance > 0 && z < 100 {
			chances[k] = c.chance * math.Exp(-z/2) / math.Sqrt(variances[k])
		}
		density += chances[k]
	}
	for k := range chances {
		chances[k] /= density
	}
	return chances, variances, density
}

// take updates the state by a label at the filter's time. It does so under each cause, and keeps the
// mean and covariance of that mixture. A miss that could be a jump or a slip thus leaves the level
// so uncertain that the next label settles it.
func (f *filter) take(r *row, label float64) {
	h, base := f.reading(r)
	miss := label - base - dot(&h, &f.mean)
	var shared vector
	for i := range shared {
		shared[i] = dot(&f.cov[i], &h)
	}
	variance := max(leastVariance, dot(&h, &shared)+f.scale*h[wave]*h[wave]*(1-f.share))
	all := f.causesOf(miss, variance, h[wave])
	chances, variances, _ := weigh(&all, miss, variance, h[wave])

	var moved vector
	for k, c := range all {
		const negligible = 1e-9
		chance := chances[k]
		if chance < negligible {
			continue
		}
		with := shared
		with[wave] += c.wave * h[wave]
		with[level] += c.level
		var step vector
		for i := range step {
			step[i] = with[i] * (miss - c.shift) / variances[k]
		}
		step[level] += c.shift
		for i := range step {
			moved[i] += chance * step[i]
			for j := range step {
				f.cov[i][j] += chance * (step[i]*step[j] - with[i]*with[j]/variances[k])
			}
		}
		f.cov[wave][wave] += chance * c.wave
		f.cov[level][level] += chance * c.level
	}
	for i := range moved {
		f.mean[i] += moved[i]
		for j := range moved {
			f.cov[i][j] -= moved[i] * moved[j]
		}
	}
	f.slip, f.doubt = miss-dot(&h, &moved), chances[slip]
}

// judge returns the logarithm of a label's density, and how many times its expected square the miss was, as far
// as that speaks of the scale.
func (f *filter) judge(r *row, label float64, l *lapse) (score, excess float64) {
	mean, variance := f.foresee(r, l)
	miss := label - mean
	all := f.causesOf(miss, variance, 1)
	chances, variances, density := weigh(&all, miss, variance, 1)
	for _, k := range []int{usual, burst} {
		excess += chances[k] * (miss*miss/variances[k] - 1)
	}
	return math.Log(density), 1 + excess
}

// rescale multiplies the scale, and with it the doubt about all but the slope.
func (f *filter) rescale(factor float64) {
	factor = max(factor, leastVariance/f.scale)
	f.scale *= factor
	root := math.Sqrt(factor)
	by := vector{root, root, root, 1}
	for i := range by {
		for j := range by {
			f.cov[i][j] *= by[i] * by[j]
		}
	}
}
