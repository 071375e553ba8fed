// Package chart is the one chart engine of mercer's pages: charts as data, and the script that draws them.
//
// A page holds the style and the script that [Page] gives, and hands the script a [Chart] as JSON:
//
//	const chart = new Chart(host, spec, groupNames); // host is an empty element; the names are optional
//	chart.update(spec);                              // new data, at the same zoom
//	chart.pick(group);                               // one group, or −1 for all
//
// Every chart can be read by pointer, touch and keyboard, follows its host's width, and has a dark theme.
package chart

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"html/template"
	"math"
)

// style has the charts' rules, and the colours --ink, --soft, --rule, --wash and --paper for the page around them.
//
//go:embed chart.css
var style string

var (
	//go:embed axes.js
	axes string
	//go:embed readout.js
	readout string
	//go:embed chart.js
	drawing string
)

// script defines the class Chart, and no other name.
var script = "\"use strict\";\n{\n" + axes + readout + drawing + "}\n"

// Page returns what a page's template needs: the charts' Style and Script followed by its own, and
// the Hash by which its security policy allows that script and no other.
func Page(ownStyle, ownScript string) map[string]any {
	whole := script + ownScript
	hash := sha256.Sum256([]byte(whole))
	return map[string]any{"Style": template.CSS(style + ownStyle), "Script": template.JS(whole), "Hash": base64.StdEncoding.EncodeToString(hash[:])}
}

// A Chart is some layers on one pair of axes.
type Chart struct {
	Title  string  `json:"title,omitempty"` // for screen readers, and the name of a saved file
	X      Axis    `json:"x"`
	Y      Axis    `json:"y"`
	Height int     `json:"height"` // in pixels
	Layers []Layer `json:"layers"`
	// Zoom adds controls for x. The first layer then sets the scale of y, and a mark far beyond it becomes an arrow with its value.
	Zoom  bool    `json:"zoom,omitempty"`
	Save  bool    `json:"save,omitempty"`  // adds a button that saves the chart as SVG
	Gap   float64 `json:"gap,omitempty"`   // a line breaks where x jumps by more
	Guide string  `json:"guide,omitempty"` // "zero" or "diagonal"
}

// An Axis says what a chart's x or y means.
type Axis struct {
	Label string `json:"label,omitempty"`
	// Scale is "date", for Unix seconds, or "log". It is empty for plain numbers.
	Scale  string   `json:"scale,omitempty"`
	Zones  []Zone   `json:"zones,omitempty"`  // of dates, in time order; without any they are shown in UTC, unnamed
	Levels []string `json:"levels,omitempty"` // the names of 0, 1, …
	Covers Values   `json:"covers,omitempty"` // beside the layers' values
}

// A Zone is by how many seconds the wall clock is ahead of UTC, from some Unix second on.
type Zone struct {
	From   float64 `json:"from"`
	Offset float64 `json:"offset"`
}

// A Layer is points that are drawn alike. Those of a line are in the order of x within each group.
type Layer struct {
	// Kind is "line", "dots", "rings", "crosses" or "bars". A line's band lies between Low and High.
	Kind string `json:"kind"`
	// Tone is one of the colours gaps, later, third, plain, ink and alarm, and may add "thick" and "dashed".
	Tone  string `json:"tone"`
	Name  string `json:"name,omitempty"`
	Band  string `json:"band,omitempty"` // its name
	X     Values `json:"x"`
	Y     Values `json:"y"`
	Low   Values `json:"low,omitempty"`
	High  Values `json:"high,omitempty"`
	Group []int  `json:"group,omitempty"`
	// ByGroup gives each group a colour of its own while several are shown.
	ByGroup bool   `json:"byGroup,omitempty"`
	Flags   []byte `json:"flags,omitempty"` // 0 or Marked
}

// Marked is the flag of a line's point that is marked along the axis as less sure.
const Marked = 1

// Add appends a point.
func (l *Layer) Add(x, y float64) {
	l.X = append(l.X, x)
	l.Y = append(l.Y, y)
}

// AddBand appends the band of the last point.
func (l *Layer) AddBand(low, high float64) {
	l.Low = append(l.Low, low)
	l.High = append(l.High, high)
}

// Values go into JSON as the base 64 of their bytes, which has room for NaN and a known length.
// The script also takes a plain array, with null for NaN.
type Values []float64

// MarshalJSON implements [json.Marshaler].
func (v Values) MarshalJSON() ([]byte, error) {
	packed := make([]byte, 0, 8*len(v))
	for _, x := range v {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(x))
	}
	return json.Marshal(packed)
}
