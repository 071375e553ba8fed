package adapt

import "math"

// The parts of a filter's state.
const (
	wave = iota
	rate
	level
	slope
	blind
	parts
)

type vector = [parts]float64

func dot(a, b *vector) float64 {
	return a[wave]*b[wave] + a[rate]*b[rate] + a[level]*b[level] + a[slope]*b[slope] + a[blind]*b[blind]
}

// A filter is a rival's Kalman filter.
type filter struct {
	*rival
	scale float64
	mean  vector
	cov   [parts]vector
	// slip is what the state leaves of the last label's miss, and doubt the chance that this was a mistake.
	slip, doubt float64
}

func newFilter(r *rival, scale float64) filter {
	const creepSoFar = 30 // the spacings for which the level is taken to have wandered
	f := filter{rival: r, scale: scale}
	for part, variance := range (vector{wave: r.share * scale, rate: r.share * scale, level: creepSoFar * r.creep * scale, slope: r.lean, blind: 1}) {
		f.cov[part][part] = variance
	}
	return f
}

// A reading is how a row's label depends on a filter's state.
type reading struct {
	by       vector
	base     float64 // what is expected while the state is 0
	loudness float64
	noise    float64
}

// blindNoise is the share of a failed input's error that does not persist at all.
const blindNoise = 0.05

func (f *filter) read(r *row) reading {
	if f.holds {
		return reading{by: vector{wave: 1, level: 1}, loudness: 1, noise: f.scale * (1 - f.share)}
	}
	return reading{
		by: vector{wave: r.rootLoudness, level: 1, slope: r.base, blind: r.blindness}, base: r.base, loudness: r.loudness,
		noise: f.scale*(1-f.share)*r.loudness*r.loudness + blindNoise*r.blindness*r.blindness,
	}
}

// foresee returns the mean and variance of a row's label some time on.
func (f *filter) foresee(r *row, l *lapse) (mean, variance float64) {
	in, m := f.read(r), &l.moves[f.pace]
	h := &in.by
	variance = in.noise + f.scale*(in.loudness*in.loudness*f.share*m.fresh[0][0]+f.creep*l.spacings) +
		h[slope]*h[slope]*f.lean*(1-l.slopeFade*l.slopeFade) + h[blind]*h[blind]*(1-l.blindFade*l.blindFade)
	*h = vector{h[wave] * m.fade[0][0], h[wave] * m.fade[0][1], 1, h[slope] * l.slopeFade, h[blind] * l.blindFade}
	for i := range h {
		variance += h[i] * dot(&f.cov[i], h)
	}
	return in.base + dot(h, &f.mean), max(variance, leastVariance)
}

// wait takes the state some time on, to a row of some loudness.
func (f *filter) wait(l *lapse, loudness float64) {
	m := &l.moves[f.pace]
	fade := func(v *vector) {
		*v = vector{m.fade[0][0]*v[wave] + m.fade[0][1]*v[rate], m.fade[1][0]*v[wave] + m.fade[1][1]*v[rate], v[level], l.slopeFade * v[slope], l.blindFade * v[blind]}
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
		f.cov[i][wave] += loudness * f.scale * f.share * fresh[wave]
		f.cov[i][rate] += loudness * f.scale * f.share * fresh[rate]
	}
	f.cov[level][level] += f.scale * f.creep * l.spacings
	f.cov[slope][slope] += f.lean * (1 - l.slopeFade*l.slopeFade)
	f.cov[blind][blind] += 1 - l.blindFade*l.blindFade
}

// A cause is one explanation of a miss: with some chance, the level has moved by shift, and the wave, the
// level and the noise have added variances to the label's.
type cause struct{ chance, shift, wave, level, noise float64 }

// The causes.
const (
	usual    = iota
	burst    // the wave and the noise are far larger for once
	jump     // the level has moved
	slip     // the label is wrong
	borneOut // the last label looked like a slip, and was a jump
	causes
)

// The causes' chances and variances. A burst's variance is a multiple of the miss's usual one, and the others of the target's.
// So a lone miss of one spread of the target is mostly followed, and one of three is not.
const (
	burstChance, burstVariance = 0.05, 12
	jumpChance, jumpVariance   = 0.004, 1
	slipChance, slipVariance   = 0.005, 25
	// A label agrees with one that looked like a slip at borneOutChance, to within borneOutShare of its square.
	borneOutChance, borneOutShare = 0.2, 0.01
)

// An account has each cause with its chance given a miss, and the miss's variance under it.
type account struct {
	causes             [causes]cause
	chances, variances [causes]float64
	density            float64 // of the miss, but for a constant factor
}

// explain takes a miss with its usual variance. After an input has leapt, a jump is as likely as not.
func (f *filter) explain(a *account, miss, variance float64, leapt bool) {
	extra := burstVariance * variance
	a.causes = [causes]cause{
		usual:    {chance: 1 - burstChance},
		burst:    {chance: burstChance, wave: extra * f.share, noise: extra * (1 - f.share)},
		jump:     {chance: jumpChance, level: jumpVariance},
		slip:     {chance: slipChance, noise: max(slipVariance, miss*miss)}, // which may be of any size
		borneOut: {chance: borneOutChance * f.doubt, shift: f.slip, level: variance + borneOutShare*f.slip*f.slip},
	}
	if leapt && !f.holds {
		a.causes[jump] = cause{chance: 1, level: max(jumpVariance, miss*miss)}
	}
	a.density = 0
	for k := range a.causes {
		const hopeless = 100 // squared spreads, beyond which a slip is far likelier
		c := &a.causes[k]
		a.variances[k], a.chances[k] = variance+c.wave+c.level+c.noise, 0
		if square := (miss - c.shift) * (miss - c.shift) / a.variances[k]; square < hopeless {
			a.chances[k] = c.chance * math.Exp(-square/2) / math.Sqrt(a.variances[k])
		}
		a.density += a.chances[k]
	}
	for k := range a.chances {
		a.chances[k] /= a.density
	}
}

// take updates the state by a label some time on.
func (f *filter) take(r *row, l *lapse, label float64) {
	s := f.meet(r, l, label)
	var a account
	f.explain(&a, s.miss, s.variance, r.leapt)
	f.update(&s, &a)
}

// A surprise is a label's miss, with its usual variance and its covariance with the state.
type surprise struct {
	reading
	miss, variance float64
	shared         vector
}

// meet takes the state some time on, to a label.
func (f *filter) meet(r *row, l *lapse, label float64) surprise {
	s := surprise{reading: f.read(r)}
	f.wait(l, s.loudness)
	s.miss = label - s.base - dot(&s.by, &f.mean)
	for i := range s.shared {
		s.shared[i] = dot(&f.cov[i], &s.by)
	}
	s.variance = max(leastVariance, dot(&s.by, &s.shared)+s.noise)
	return s
}

// update conditions the state on a miss under each cause, and keeps the mean and covariance of that mixture.
// A miss that could be a jump or a slip thus leaves the level so uncertain that the next label settles it.
func (f *filter) update(s *surprise, a *account) {
	var moved vector
	for k, chance := range a.chances {
		const negligible = 1e-6
		if chance < negligible {
			continue
		}
		c, with := &a.causes[k], s.shared
		with[wave] += c.wave / s.by[wave]
		with[level] += c.level
		gain, step := (s.miss-c.shift)/a.variances[k], vector{level: c.shift}
		for i := range step {
			step[i] += gain * with[i]
			moved[i] += chance * step[i]
		}
		f.addOuter(chance, &step)
		f.addOuter(-chance/a.variances[k], &with)
		f.cov[wave][wave] += chance * c.wave / s.loudness
		f.cov[level][level] += chance * c.level
	}
	for i := range moved {
		f.mean[i] += moved[i]
	}
	f.addOuter(-1, &moved)
	f.slip, f.doubt = s.miss-dot(&s.by, &moved), a.chances[slip]
}

// addOuter adds factor·vvᵀ to the covariance.
func (f *filter) addOuter(factor float64, v *vector) {
	for i := range f.cov {
		row, scaled := &f.cov[i], factor*v[i]
		*row = vector{row[0] + scaled*v[0], row[1] + scaled*v[1], row[2] + scaled*v[2], row[3] + scaled*v[3], row[4] + scaled*v[4]}
	}
}

// judge returns the logarithm of a label's density, and by how many times its expected square the miss
// was too large, as far as that speaks of the scale.
func (f *filter) judge(r *row, l *lapse, label float64) (score, excess float64) {
	mean, variance := f.foresee(r, l)
	miss := label - mean
	var a account
	f.explain(&a, miss, variance, r.leapt)
	for _, k := range [...]int{usual, burst} {
		excess += a.chances[k] * (miss*miss/a.variances[k] - 1)
	}
	return math.Log(a.density), excess
}

// rescale multiplies the scale, and with it the covariance of the parts that are in scales.
func (f *filter) rescale(factor float64) {
	factor = max(factor, leastVariance/f.scale)
	f.scale *= factor
	root := math.Sqrt(factor)
	by := vector{wave: root, rate: root, level: root, slope: 1, blind: 1}
	for i := range by {
		for j := range by {
			f.cov[i][j] *= by[i] * by[j]
		}
	}
}
