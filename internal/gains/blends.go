package gains

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// A blend is a feature that is a line in the present readings of several inputs, as a principal
// direction of a spectrum is. It is origin + Σ slopes·(reading − mean).
type blend struct {
	column        int
	origin        float64
	slopes, means []float64 // for each input
}

// findBlends tries the features that belong to no one input, by moving the inputs singly and all at once.
func (s *study) findBlends() {
	d, means := s.newDriver(), make([]float64, len(s.sensors))
	together := make([]float64, len(s.sensors))
	for j, sensor := range s.sensors {
		means[j], together[j] = sensor.mean, sensor.mean+sensor.nudge()/2
		if sensor.channel == nil { // a category or an angle, which a blend must not read
			together[j]++
		}
	}
	origin, settled := d.rest(means), d.rest(together)
	atOnce := d.follow(means, together, []float64{0})[0]
	for i, f := range s.plan.Features {
		if k := features.Column(i); s.plan.InputOf(f) < 0 && settled[k] != origin[k] && atOnce[k] == settled[k] {
			s.blends = append(s.blends, blend{k, origin[k], make([]float64, len(means)), means})
		}
	}
	left := floats.SubTo(settled, settled, origin)
	for j := 0; j < len(means) && s.blends != nil; j++ {
		nudge := s.sensors[j].nudge()
		if nudge == 0 {
			continue
		}
		readings := slices.Clone(means)
		readings[j] += nudge
		moved := d.rest(readings)
		for _, b := range s.blends {
			b.slopes[j] = (moved[b.column] - b.origin) / nudge
			left[b.column] -= (moved[b.column] - b.origin) / 2
		}
	}
	const leastBend = 1e-6 // for features of about the variance 1
	s.blends = slices.DeleteFunc(s.blends, func(b blend) bool { return !(math.Abs(left[b.column]) < leastBend) })
}

// nudge is a change from the sensor's mean that stays within its labelled range.
func (s *sensor) nudge() float64 {
	if s.high-s.mean > s.mean-s.low {
		return (s.high - s.mean) / 2
	}
	return (s.low - s.mean) / 2
}

// valuesOf returns a blend's at the labels, less its origin.
func (s *study) valuesOf(b blend) []float64 {
	values := s.loose.Column(b.column)
	floats.AddConst(-b.origin, values)
	return values
}

// blendedSignals estimates the channels that the model keeps only within blends: as the least departures
// from their means that give those blends.
func (s *study) blendedSignals() (signals []signal) {
	const leastShare = 1e-10 // of the largest singular value
	if len(s.blends) == 0 {
		return nil
	}
	slopes, values := mat.NewDense(len(s.blends), len(s.sensors), nil), mat.NewDense(len(s.blends), s.x.Count, nil)
	for k, b := range s.blends {
		values.SetRow(k, s.valuesOf(b))
		for j, sensor := range s.sensors {
			if sensor.channel != nil {
				slopes.Set(k, j, b.slopes[j]*sensor.channel.Scale)
			}
		}
	}
	var factors mat.SVD
	if !factors.Factorize(slopes, mat.SVDThin) || factors.Rank(leastShare) == 0 {
		return nil
	}
	var inverse, departures mat.Dense
	factors.SolveTo(&inverse, mat.NewDiagDense(len(s.blends), linalg.Filled(len(s.blends), 1.0)), factors.Rank(leastShare))
	departures.Mul(&inverse, values)
	for c := range s.plan.Channels {
		channel := &s.plan.Channels[c]
		if sensor := &s.sensors[channel.Input]; sensor.channel != nil && sensor.readings == nil {
			own := departures.RawRowView(channel.Input)
			floats.AddConst((sensor.mean-channel.Centre)/channel.Scale, own)
			signals = append(signals, signal{Filter: features.Filter{Channel: c}, values: own, estimated: true})
		}
	}
	return signals
}

// ownParts returns, for some inputs and at some labels, what the other inputs do not explain of their readings.
// With Z the standardised readings, that of input j is the regression's residual (ZZᵀ + εI)⁻¹Z, row j, over the inverse's diagonal.
func (s *study) ownParts(effects []effect, chosen []int) map[int][]float64 {
	const penalty, mostInputs = 1e-8, 1024 // among more, the others surely explain it
	if len(s.blends) == 0 || len(s.sensors) > mostInputs {
		return nil
	}
	z := linalg.NewRows[float64](len(s.sensors), len(chosen))
	for j, sensor := range s.sensors {
		if sensor.readings != nil {
			copy(z.Row(j), standardised(linalg.Pick(sensor.readings, chosen)))
		}
	}
	ones := linalg.Filled(len(chosen), 1.0)
	gram, _ := normalEquations(z, ones, ones)
	for j := range z.Count {
		gram.SetSym(j, j, gram.At(j, j)+penalty*float64(len(chosen)))
	}
	var factor mat.Cholesky
	if !factor.Factorize(gram) {
		return nil
	}
	parts := map[int][]float64{}
	for _, e := range effects {
		inverse, part := mat.NewVecDense(z.Count, nil), make([]float64, len(chosen))
		inverse.SetVec(e.input, 1)
		_ = factor.SolveVecTo(inverse, inverse) // a poor condition means that little is its own
		for j := range z.Count {
			linalg.Axpy(part, s.sensors[e.input].spread*inverse.AtVec(j)/inverse.AtVec(e.input), z.Row(j))
		}
		parts[e.input] = part
	}
	return parts
}
