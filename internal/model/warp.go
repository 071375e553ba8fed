package model

import "math"

// A Warp takes the skew out of a standardised target z. With v = Sign·z + Shift,
//
//	u = ((v^Power − 1)/Power − Centre)/Scale,   or with ln v for a Power of 0,
//
// from v = Low to High, and a straight line beyond.
type Warp struct {
	Sign   float64
	Shift  float64
	Power  float64
	Centre float64
	Scale  float64
	Low    float64
	High   float64
	// Gaps and Later are the spreads of held-out errors in u.
	Gaps  float64
	Later float64
}

func (w *Warp) bend(v float64) float64 {
	if w.Power == 0 {
		return math.Log(v)
	}
	return (math.Pow(v, w.Power) - 1) / w.Power
}

// Apply returns u. The nil Warp changes nothing.
func (w *Warp) Apply(z float64) float64 {
	if w == nil {
		return z
	}
	v := w.Sign*z + w.Shift
	within := min(max(v, w.Low), w.High)
	bent := w.bend(within)
	return (bent + (v-within)*(1+w.Power*bent)/within - w.Centre) / w.Scale
}

// An Unwarp is a Warp's inverse, with its ends worked out.
type Unwarp struct {
	*Warp
	low, high float64
}

// Inverse returns the warp's. That of the nil Warp changes nothing.
func (w *Warp) Inverse() Unwarp {
	if w == nil {
		return Unwarp{}
	}
	return Unwarp{w, w.bend(w.Low), w.bend(w.High)}
}

func (w Unwarp) of(u float64) float64 {
	bent := u*w.Scale + w.Centre
	within := min(max(bent, w.low), w.high)
	v := 1 + w.Power*within
	switch w.Power {
	case 0:
		v = math.Exp(within)
	case 0.5:
		v *= v
	default:
		v = math.Exp(math.Log(v) / w.Power)
	}
	return w.Sign * (v + (bent-within)*v/(1+w.Power*within) - w.Shift)
}

// Mean returns the mean of z where u is normal about a prediction, by three-point Gauss–Hermite
// quadrature. later is from 0 in a gap to 1 beyond the labels.
func (w Unwarp) Mean(u, later float64) float64 {
	if w.Warp == nil {
		return u
	}
	reach := math.Sqrt(3) * (w.Gaps + later*(w.Later-w.Gaps))
	return (w.of(u-reach) + 4*w.of(u) + w.of(u+reach)) / 6
}
