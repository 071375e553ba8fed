package lab

import (
	"math"
	"math/rand/v2"
	"time"
)

// The plant is a simulated distillation column. Operators move four settings; the weather and
// the feed's composition, which no sensor reads, move by themselves. Each of these six causes
// reaches the product's purity through its own dead time, lags and curve, and reaches three
// process sensors sooner. A seed draws all of those, so each seed is another plant.
// Signals are in units of about one standard deviation until they are read.
//
// The plant is made up: every size and time below was chosen by judgement, to look like a real log.

// The causes.
const (
	feedFlow = iota
	feedTemperature
	reflux
	steam
	ambient
	composition
	causeCount
)

const (
	processSensors = 3
	historyRows    = 64   // exceeds every dead time
	warmUpRows     = 2000 // lets every lag forget its start
)

// A gauge turns a signal into a reading.
type gauge struct {
	column
	level, span float64
}

var gauges = [...]gauge{
	{column{"feed_flow", 1}, 120, 9},
	{column{"feed_temp", 1}, 86, 3},
	{column{"reflux", 2}, 54, 4},
	{column{"steam", 2}, 18, 1.4},
	{column{"ambient", 1}, 14, 5},
	{column{"top_temp", 2}, 64, 1.5},
	{column{"bottom_temp", 2}, 108, 2.2},
	{column{"pressure", 3}, 4.2, 0.12},
	{column{"vibration", 2}, 2.4, 0.3}, // says nothing about the product
}

// A span is a range of positive values.
type span struct{ low, high float64 }

// draw takes a value, evenly in the logarithm.
func (s span) draw(random *rand.Rand) float64 {
	return s.low * math.Pow(s.high/s.low, random.Float64())
}

// What a seed draws a plant's traits from. Times are in rows.
var (
	feedMemory      = span{30, 300}
	vibrationMemory = span{3, 100}
	foulingMemory   = span{1000, 6000}
	foulingSize     = span{0.15, 0.5}
	interactionSize = span{0.15, 0.7}
	laboratoryNoise = span{0.04, 0.2} // in points of purity
	usualImpurity   = span{2.5, 8}    // in percent

	settingHold = span{15, 150}
	valveLag    = span{1, 6}
	upsetMemory = span{4, 60}
	upsetSize   = span{0.15, 0.6}

	deadTime       = span{1, 30} // less one
	firstLag       = span{1.5, 40}
	secondLagShare = span{0.02, 0.6} // of the first
	gainSize       = span{0.3, 1}

	sensorLag       = span{1, 12}
	sensorDriftSize = span{0.03, 0.25}
	gaugeNoise      = span{0.02, 0.2}
)

// What all plants have in common.
const (
	weatherMemory, weatherSize = 400, 0.7
	weatherInFeed              = 0.3 // the share of the ambient temperature that reaches the feed
	settingWidth               = 3   // of the range within which operators move a setting
	mostRefluxRatio            = 0.6
	sensorDriftMemory          = 3000
	sensorWeightSize           = 0.4
	effectScale                = 1.4 // over the root of the summed squares of the gains
	mostImpurity               = 30  // in percent
)

func eitherSign(random *rand.Rand) float64 { return float64(2*random.IntN(2) - 1) }

// A lag is a first-order low-pass filter.
type lag struct{ rate, value float64 }

func newLag(rows float64) lag { return lag{rate: -math.Expm1(-1 / rows)} }

func (l *lag) follow(input float64) float64 {
	l.value += l.rate * (input - l.value)
	return l.value
}

// A wander is a stationary Gaussian autoregression.
type wander struct{ keep, kick, value float64 }

func newWander(random *rand.Rand, rows, size float64) wander {
	keep := math.Exp(-1 / rows)
	return wander{keep, size * math.Sqrt(1-keep*keep), size * random.NormFloat64()}
}

func (w *wander) next(random *rand.Rand) float64 {
	w.value = w.keep*w.value + w.kick*random.NormFloat64()
	return w.value
}

// A setting is held for a while and then moved; the plant follows it loosely.
type setting struct {
	meanHold, point float64
	rowsLeft        int
	valve           lag
	upset           wander
}

func (s *setting) next(random *rand.Rand) float64 {
	s.rowsLeft--
	if s.rowsLeft < 0 {
		s.point = settingWidth * (random.Float64() - 0.5)
		s.rowsLeft = int(s.meanHold * random.ExpFloat64())
	}
	return s.valve.follow(s.point) + s.upset.next(random)
}

// A response carries one cause to the purity.
type response struct {
	deadTime      int
	first, second lag
	gain          float64
	curve         func(float64) float64
}

var curves = [...]func(float64) float64{
	func(v float64) float64 { return v },
	func(v float64) float64 { return 2.2 * v / (1 + math.Abs(v)) },    // saturates
	func(v float64) float64 { return 0.6*(v-0.4)*(v-0.4) - 0.6 },      // has an optimum
	func(v float64) float64 { return 0.8*(v+math.Sqrt(v*v+0.1)) - 1 }, // acts above a threshold
}

// A processSensor reads a mixture of the causes, and drifts.
type processSensor struct {
	weights [causeCount]float64
	lag     lag
	drift   wander
}

type plant struct {
	random *rand.Rand
	clock  time.Duration // since midnight of the first day
	step   time.Duration

	settings                 [ambient]setting
	refluxRatio              float64 // how closely the reflux is made to follow the feed
	weather, feed, vibration wander
	history                  [historyRows][causeCount]float64
	row                      int
	responses                [causeCount]response
	pair                     [2]int // the causes that interact
	interaction, scale       float64
	fouling                  wander
	sensors                  [processSensors]processSensor
	gaugeNoise               [len(gauges)]float64
	laboratoryNoise          float64
	usualImpurity            float64
}

func newPlant(seed uint64, step time.Duration) *plant {
	random := newRandom(seed, plantStream)
	p := &plant{
		random: random, step: step, clock: -warmUpRows * step,
		refluxRatio:     mostRefluxRatio * random.Float64(),
		weather:         newWander(random, weatherMemory, weatherSize),
		feed:            newWander(random, feedMemory.draw(random), 1),
		vibration:       newWander(random, vibrationMemory.draw(random), 1),
		fouling:         newWander(random, foulingMemory.draw(random), foulingSize.draw(random)),
		interaction:     eitherSign(random) * interactionSize.draw(random),
		laboratoryNoise: laboratoryNoise.draw(random),
		usualImpurity:   usualImpurity.draw(random),
	}
	for i := range p.settings {
		p.settings[i] = setting{
			meanHold: settingHold.draw(random),
			valve:    newLag(valveLag.draw(random)),
			upset:    newWander(random, upsetMemory.draw(random), upsetSize.draw(random)),
		}
	}
	variance := p.interaction * p.interaction
	for i := range p.responses {
		slow := firstLag.draw(random)
		r := response{
			deadTime: int(deadTime.draw(random)) - 1,
			first:    newLag(slow),
			second:   newLag(slow * secondLagShare.draw(random)),
			gain:     eitherSign(random) * gainSize.draw(random),
			curve:    curves[random.IntN(len(curves))],
		}
		if i >= ambient { // what nobody sets matters less
			r.gain /= 2
		}
		p.responses[i] = r
		variance += r.gain * r.gain
	}
	p.scale = effectScale / math.Sqrt(variance)
	copy(p.pair[:], random.Perm(ambient))
	for i := range p.sensors {
		s := &p.sensors[i]
		s.lag = newLag(sensorLag.draw(random))
		s.drift = newWander(random, sensorDriftMemory, sensorDriftSize.draw(random))
		for cause := range s.weights {
			s.weights[cause] = sensorWeightSize * random.NormFloat64()
		}
	}
	for i := range p.gaugeNoise {
		p.gaugeNoise[i] = gaugeNoise.draw(random)
	}
	for range warmUpRows {
		p.advance(make([]float64, len(gauges)))
	}
	return p
}

// advance moves the plant on by a row. It fills readings, and returns the true purity in percent.
func (p *plant) advance(readings []float64) float64 {
	causes := p.nextCauses()
	copy(readings, causes[:composition])
	for i := range p.sensors {
		s := &p.sensors[i]
		var mixture float64
		for cause, weight := range s.weights {
			mixture += weight * causes[cause]
		}
		readings[composition+i] = s.lag.follow(mixture) + s.drift.next(p.random)
	}
	readings[len(gauges)-1] = p.vibration.next(p.random)
	for i := range gauges {
		readings[i] = gauges[i].level + gauges[i].span*(readings[i]+p.gaugeNoise[i]*p.random.NormFloat64())
	}

	var felt [causeCount]float64
	var effect float64
	for cause := range p.responses {
		r := &p.responses[cause]
		past := p.history[(p.row+historyRows-r.deadTime)%historyRows][cause]
		felt[cause] = r.second.follow(r.first.follow(past))
		effect += r.gain * r.curve(felt[cause])
	}
	effect += p.interaction * felt[p.pair[0]] * felt[p.pair[1]]
	effect = p.scale*effect + p.fouling.next(p.random)
	// A logistic impurity stays between 0 and its most, and moves about one point to a unit of effect.
	return 100 - mostImpurity/(1+(mostImpurity/p.usualImpurity-1)*math.Exp(-effect/p.usualImpurity))
}

func (p *plant) nextCauses() *[causeCount]float64 {
	const warmest = 15 * time.Hour
	p.row = (p.row + 1) % historyRows
	causes := &p.history[p.row]
	for i := range p.settings {
		causes[i] = p.settings[i].next(p.random)
	}
	day := float64((p.clock-warmest)%(24*time.Hour)) / float64(24*time.Hour)
	p.clock += p.step
	causes[ambient] = math.Cos(2*math.Pi*day) + p.weather.next(p.random)
	causes[composition] = p.feed.next(p.random)
	causes[reflux] += p.refluxRatio * (causes[feedFlow] - causes[reflux]/2)
	causes[feedTemperature] += weatherInFeed * causes[ambient]
	return causes
}
