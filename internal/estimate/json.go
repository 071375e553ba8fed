package estimate

import (
	"cmp"
	"encoding/json"
	"math"
)

// plainEstimate has the fields of an [Estimate], without its methods.
type plainEstimate Estimate

// A jsonEstimate shadows those fields that may be NaN, which JSON lacks.
type jsonEstimate struct {
	plainEstimate
	Low, High, OffSpec *float64
}

func (e Estimate) inJSON() jsonEstimate {
	return jsonEstimate{plainEstimate(e), orNull(e.Low), orNull(e.High), orNull(e.OffSpec)}
}

func (j jsonEstimate) estimate() Estimate {
	e := Estimate(j.plainEstimate)
	e.Low, e.High, e.OffSpec = orNaN(j.Low), orNaN(j.High), orNaN(j.OffSpec)
	return e
}

func orNull(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

func orNaN(x *float64) float64 { return *cmp.Or(x, new(math.NaN())) }

// MarshalJSON writes null for the interval of an estimate that has none.
func (e Estimate) MarshalJSON() ([]byte, error) { return json.Marshal(e.inJSON()) }

// UnmarshalJSON is the inverse of [Estimate.MarshalJSON].
func (e *Estimate) UnmarshalJSON(text []byte) error {
	var j jsonEstimate
	err := json.Unmarshal(text, &j)
	*e = j.estimate()
	return err
}

type jsonPoint struct {
	At    float64
	Group string
	Label *float64
	jsonEstimate
}

// MarshalJSON writes null for a label or an interval that the point lacks.
func (p Point) MarshalJSON() ([]byte, error) {
	return json.Marshal(jsonPoint{p.At, p.Group, orNull(p.Label), p.inJSON()})
}

// UnmarshalJSON is the inverse of [Point.MarshalJSON].
func (p *Point) UnmarshalJSON(text []byte) error {
	var j jsonPoint
	err := json.Unmarshal(text, &j)
	*p = Point{j.At, j.Group, orNaN(j.Label), j.estimate()}
	return err
}
