package serve

import (
	"bytes"
	_ "embed"
	"html/template"
	"math"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/table"
)

var (
	//go:embed assets/page.html
	layout string
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	pageScript string
)

// page returns the one page, which holds no data: its script asks for that.
func page() []byte {
	var text bytes.Buffer
	if err := template.Must(template.New("page").Parse(layout)).Execute(&text, chart.Page(style, pageScript)); err != nil {
		panic(err) // the template is our own
	}
	return text.Bytes()
}

// events returns the latest events, the newest first.
func (m *sensor) events() any {
	events := m.stream.Events()
	slices.Reverse(events)
	return events
}

// A recentView is what the page shows of a model.
type recentView struct {
	Time    []string     `json:"time"`  // the columns that say which row a lab value is for
	Dated   bool         `json:"dated"` // that is one column of dates with times of day
	Group   string       `json:"group,omitempty"`
	Groups  []string     `json:"groups"` // as the charts number them
	Targets []targetView `json:"targets"`
	Events  any          `json:"events"`
}

type targetView struct {
	mercer.Tracked
	Latest map[string]latestView `json:"latest"` // by group
	Trend  chart.Chart           `json:"trend"`
}

type latestView struct {
	At     float64       `json:"at"`
	Value  float64       `json:"value"`
	Low    *float64      `json:"low"`
	High   *float64      `json:"high"`
	Status mercer.Status `json:"status,omitempty"`
}

// recentRows is how far back the page looks: a fortnight of minutes.
const recentRows = 20_160

func (m *sensor) recent() any {
	view := recentView{Group: m.group, Groups: []string{}, Events: m.events()}
	for _, part := range m.like.Time {
		view.Time = append(view.Time, part.Column)
	}
	view.Dated = len(view.Time) == 1 && m.like.Time[0].Role == "stamp"
	if view.Time == nil {
		view.Time = []string{live.AgoColumn}
	}
	for _, tracked := range m.stream.Recent(recentRows) {
		target := targetView{Tracked: tracked, Latest: map[string]latestView{}, Trend: view.trend(tracked, m.like)}
		for _, p := range tracked.Rows {
			latest := latestView{At: p.At, Value: p.Value, Status: p.Status}
			if !math.IsNaN(p.Low) {
				latest.Low, latest.High = &p.Low, &p.High
			}
			target.Latest[p.Group] = latest
		}
		view.Targets = append(view.Targets, target)
	}
	return view
}

// trend draws a target's estimates with their band, and its lab values. It adds their groups to the view's.
func (v *recentView) trend(tracked mercer.Tracked, like *table.Schema) chart.Chart {
	numbers := map[string]int{}
	for k, group := range v.Groups {
		numbers[group] = k
	}
	add := func(l *chart.Layer, p mercer.Point, y float64) {
		if _, known := numbers[p.Group]; !known {
			numbers[p.Group] = len(v.Groups)
			v.Groups = append(v.Groups, p.Group)
		}
		l.Add(p.At, y)
		l.Group = append(l.Group, numbers[p.Group])
	}
	line, dots := chart.Layer{Kind: "line", Tone: "gaps", Name: "Estimate"}, chart.Layer{Kind: "dots", Tone: "ink", Name: "Lab value"}
	for _, p := range tracked.Rows {
		add(&line, p, p.Value)
		if math.IsNaN(p.Low) {
			continue
		}
		line.Band = "Band"
		line.AddBand(p.Low, p.High)
		line.Flags = append(line.Flags, chart.Marked)
		if p.Status == mercer.OK {
			line.Flags[len(line.Flags)-1] = 0
		}
	}
	for _, check := range tracked.Checks {
		add(&dots, check.Point, check.Label)
	}
	const height = 280
	c := chart.Chart{Title: tracked.Name, X: chart.Axis{Label: "row"}, Y: chart.Axis{Label: tracked.Name}, Height: height, Zoom: true, Layers: []chart.Layer{line, dots}}
	if like.HasCalendar() {
		c.X = chart.Axis{Scale: "date"}
	} else if like.HasTime() {
		c.X.Label = "second"
	}
	return c
}
