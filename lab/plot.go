package lab

import (
	"fmt"
	"html"
	"io"
	"math"
	"strings"
)

// A panel's size, and the frame of its axes within it, in pixels.
const (
	panelWidth, panelHeight = 310, 230
	frameLeft, frameRight   = 46, 298
	frameTop, frameBottom   = 44, 194
	panelsAcross            = 3
	legendHeight            = 30
	legendStride            = 76
)

// The factors by which the axes reach beyond the points.
const labelsMargin, errorMargin = 1.3, 1.15

// A trace is one of the curves of a panel.
type trace struct {
	name, style string
	value       func(*Result, Point) float64 // 0 where there is none
}

var traces = []trace{
	{"measured", `stroke="#0b5fa5" stroke-width="2"`, func(_ *Result, p Point) float64 { return p.Error }},
	{"exact risk", `stroke="#e08a00"`, func(_ *Result, p Point) float64 { return p.Risk }},
	{"ridge", `stroke="#1a8a4a"`, func(_ *Result, p Point) float64 { return p.RidgeError }},
	{"exponent", `stroke="#555" stroke-dasharray="4 3"`, func(r *Result, p Point) float64 {
		first := r.Points[0]
		return first.Error * math.Pow(float64(p.Labels)/float64(first.Labels), -r.Rate)
	}},
}

// WritePlot draws each result's error against its labels on logarithmic axes, as one SVG
// element that can stand in a file or inside HTML. The bounds lie far off these scales,
// so each panel states its own as a multiple of the error.
func WritePlot(w io.Writer, results []*Result) error {
	var svg strings.Builder
	across := max(1, min(len(results), panelsAcross))
	width, height := across*panelWidth, legendHeight+(len(results)+across-1)/across*panelHeight
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="10" role="img">
<title>Error against labels, on simulated data</title>
<rect width="100%%" height="100%%" fill="white"/>
`, width, height)
	for i, t := range traces {
		x := 8 + legendStride*i
		fmt.Fprintf(&svg, `<path d="M%d 16h14" %s/><text x="%d" y="19">%s</text>`+"\n", x, t.style, x+17, t.name)
	}
	for i, result := range results {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", i%across*panelWidth, legendHeight+i/across*panelHeight)
		drawPanel(&svg, result)
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	_, err := io.WriteString(w, svg.String())
	return err
}

func drawPanel(svg *strings.Builder, r *Result) {
	last := r.Points[len(r.Points)-1]
	caption := fmt.Sprintf("slope %.3f ± %.3f, exponent %.3f", r.Slope, r.SlopeError, -r.Rate)
	if last.Bound > 0 {
		caption += fmt.Sprintf(", bound ×%.2g", last.Bound/last.Error)
	}
	fmt.Fprintf(svg, `<text x="8" y="18" font-size="12" font-weight="bold">%s</text><text x="8" y="34">%s</text>`+"\n",
		html.EscapeString(r.Name), caption)

	x := logAxis{float64(r.Points[0].Labels) / labelsMargin, float64(last.Labels) * labelsMargin, frameLeft, frameRight}
	y := logAxis{last.Error, last.Error, frameBottom, frameTop}
	for _, t := range traces {
		for _, p := range r.Points {
			if value := t.value(r, p); value > 0 {
				y.low, y.high = min(y.low, value/errorMargin), max(y.high, value*errorMargin)
			}
		}
	}
	for _, tick := range x.ticks() {
		fmt.Fprintf(svg, `<path d="M%.1f %dV%d" stroke="#e4e4e4"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%.0f</text>`+"\n",
			x.place(tick), frameTop, frameBottom, frameBottom+13, tick)
	}
	for _, tick := range y.ticks() {
		fmt.Fprintf(svg, `<path d="M%d %.1fH%d" stroke="#e4e4e4"/><text x="%d" y="%.1[2]f" dy="3" text-anchor="end">%.2[5]g</text>`+"\n",
			frameLeft, y.place(tick), frameRight, frameLeft-4, tick)
	}
	fmt.Fprintf(svg, `<path d="M%d %dV%dH%d" fill="none" stroke="#888"/>`+
		`<text x="%[4]d" y="%d" text-anchor="end">labels</text><text x="%d" y="%d" text-anchor="end">error</text>`+"\n",
		frameLeft, frameTop, frameBottom, frameRight, frameBottom+25, frameRight-2, frameTop+10)

	for _, t := range traces {
		var points []string
		for _, p := range r.Points {
			if value := t.value(r, p); value > 0 {
				points = append(points, fmt.Sprintf("%.1f,%.1f", x.place(float64(p.Labels)), y.place(value)))
			}
		}
		if len(points) > 0 {
			fmt.Fprintf(svg, `<polyline points="%s" fill="none" %s/>`+"\n", strings.Join(points, " "), t.style)
		}
	}
}

// A logAxis maps the values from low to high onto the pixels from start to end.
type logAxis struct{ low, high, start, end float64 }

func (a logAxis) place(value float64) float64 {
	return a.start + (a.end-a.start)*math.Log(value/a.low)/math.Log(a.high/a.low)
}

// ticks returns round values, the more to a decade the fewer decades there are.
func (a logAxis) ticks() []float64 {
	const narrow, wide = 4, 200 // ratios of the ends, chosen by eye
	mantissas := []float64{1}
	if ratio := a.high / a.low; ratio < narrow {
		mantissas = []float64{1, 1.5, 2, 3, 4, 5, 6, 8}
	} else if ratio < wide {
		mantissas = []float64{1, 2, 5}
	}
	var ticks []float64
	for power := int(math.Floor(math.Log10(a.low))); math.Pow10(power) <= a.high; power++ {
		for _, mantissa := range mantissas {
			if tick := mantissa * math.Pow10(power); tick >= a.low && tick <= a.high {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
