package report

import (
	"encoding/binary"
	"encoding/json"
	"math"
)

// A chart is drawn by assets/charts.js.
type chart struct {
	X      axis    `json:"x"`
	Y      axis    `json:"y"`
	Height int     `json:"height"`
	Layers []layer `json:"layers"`
	Zoom   bool    `json:"zoom,omitempty"`
	Gap    float64 `json:"gap,omitempty"`   // a line breaks where x jumps by more
	Guide  string  `json:"guide,omitempty"` // "zero" or "diagonal"
}

// The heights of charts, in pixels.
const (
	timelineHeight = 300
	scatterHeight  = 256
	curveHeight    = 250
	capacityHeight = 230
	residualHeight = 210
	smallHeight    = 130
)

type axis struct {
	Label string `json:"label,omitempty"`
	// Scale is "date" or "log", or empty for plain numbers.
	Scale  string   `json:"scale,omitempty"`
	Levels []string `json:"levels,omitempty"` // the names of 0, 1, …
	Covers values   `json:"covers,omitempty"` // beside the layers' values
}

type layer struct {
	// Kind is "line", "dots" or "bars". A band lies between Low and High.
	Kind  string `json:"kind"`
	Tone  string `json:"tone"` // a class of assets/page.css
	Name  string `json:"name,omitempty"`
	Band  string `json:"band,omitempty"` // its name
	X     values `json:"x"`
	Y     values `json:"y"`
	Low   values `json:"low,omitempty"`
	High  values `json:"high,omitempty"`
	Group []int  `json:"group,omitempty"`
	Flags []byte `json:"flags,omitempty"` // 0 or marked
}

// marked is the flag of a row that is marked along the axis.
const marked = 1

func (l *layer) add(x, y float64) { l.X, l.Y = append(l.X, x), append(l.Y, y) }

func (l *layer) addBand(low, high float64) { l.Low, l.High = append(l.Low, low), append(l.High, high) }

// values go into the page as the base 64 of their bytes, which has room for NaN and a known length.
type values []float64

func (v values) MarshalJSON() ([]byte, error) {
	packed := make([]byte, 0, 8*len(v))
	for _, x := range v {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(x))
	}
	return json.Marshal(packed)
}
