package ensemble

import "math"

// A Warp takes the skew out of a standardised target z. With v = Sign·z + Shift,
//
//	u = ((v^Power − 1)/Power − Centre)/Scale,   or with ln v for a Power of 0,
//
// from v = Low to High, and a straight line beyond.
type Warp struct {
	Sign   float64 `json:"sign"`
	Shift  float64 `json:"shift"`
	Power  float64 `json:"power"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	// Gaps and Later are the spreads of held-out errors in u.
	Gaps  float64 `json:"gaps"`
	Later float64 `json:"later"`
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

// An unwarp is a Warp's inverse, with its ends worked out.
type unwarp struct {
	*Warp
	low, high float64
}

func (w *Warp) inverse() unwarp {
	if w == nil {
		return unwarp{}
	}
	return unwarp{w, w.bend(w.Low), w.bend(w.High)}
}

func (w unwarp) of(u float64) float64 {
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

// mean returns the mean of z where u is normal about a prediction, by three-point Gauss–Hermite
// quadrature. later is from 0 in a gap to 1 beyond the labels.
func (w unwarp) mean(u, later float64) float64 {
	if w.Warp == nil {
		return u
	}
	reach := math.Sqrt(3) * (w.Gaps + later*(w.Later-w.Gaps))
	return (w.of(u-reach) + 4*w.of(u) + w.of(u+reach)) / 6
}
