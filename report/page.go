// Package report writes a fit, a diagnosis or learning-rate experiments as one HTML file. The file
// loads nothing else, stays under 2 MB, and has the same bytes for the same results.
package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
)

// Options describe where the results came from. Any may be empty.
type Options struct {
	Source  string // names the data
	Command string // reproduces the results
	// Spelling names the options in notes. By default it is Go's.
	Spelling note.Spelling
}

func (o Options) spelling() note.Spelling {
	if o.Spelling == nil {
		return note.InGo
	}
	return o.Spelling
}

var (
	//go:embed assets/page.html
	layout string
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	pageScript string
)

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"clip": clip}).Parse(layout))
})

type page struct {
	Kind, Title string
	Facts       []string
	Sections    []section
	Command     string
	Groups      []string   // the names of the first series that charts number
	GroupsLeft  string     // says so if those are not all
	own         [][]string // for each verdict that has them, its words on each of the Groups
}

// A section shows whichever of its parts are set, in this order.
type section struct {
	Title   string // begins a target's sections, where there are several
	Heading string
	Verdict *verdict
	Lead    string
	Across  int // how many figures stand side by side
	Figures []figure
	Table   *grid
	Code    []string // lines
	List    []string
	Foot    string
}

// A grid is a table.
type grid struct {
	Header []string
	Rows   []row
}

type row struct {
	Cells  []string
	Marked bool
}

func newGrid(header ...string) *grid { return &grid{Header: header} }

func (g *grid) add(cells ...string) { g.Rows = append(g.Rows, row{Cells: cells}) }

// mark makes the last row stand out.
func (g *grid) mark() { g.Rows[len(g.Rows)-1].Marked = true }

type verdict struct {
	Grade, Tone string // the tone is good, fair or poor
	Headline    string
	Bars        []bar
	BarsTitle   string
	Points      []string
	Own         func(series string) string // what is said of one series that is picked
}

type bar struct {
	Name, Value, Tone string
	Share             float64 // of the longest
}

// Width is in percent.
func (b bar) Width() string { return fmt.Sprintf("%.1f", 100*b.Share) }

type figure struct {
	Title, Caption string
	Bar            *bar
	Chart          chart.Chart
}

// The heights of charts, in pixels.
const (
	timelineHeight = 300
	scatterHeight  = 256
	curveHeight    = 250
	capacityHeight = 230
	residualHeight = 210
	responseHeight = 150
	smallHeight    = 130
)

func (p *page) write(w io.Writer, o Options) error {
	p.Command = o.Command
	if o.Source != "" {
		p.Facts = append([]string{o.Source}, p.Facts...)
	}
	var charts []chart.Chart
	for _, s := range p.Sections {
		for _, f := range s.Figures {
			f.Chart.Title = cmp.Or(f.Title, s.Heading)
			charts = append(charts, f.Chart)
		}
	}
	parts := chart.Page(style, pageScript)
	parts["Page"] = p
	parts["Data"] = map[string]any{"charts": charts, "groups": p.Groups, "own": p.own}
	return parsed().Execute(w, parts)
}

// Users' text has no bound, so the page's size needs these.
const (
	longestName = 80
	mostItems   = 60 // of a list or a table
	mostNames   = 12 // in a sentence
	mostInTitle = 3
)

// clip shortens text to so many characters, and blanks those that would steer how it is shown.
// It cuts in the middle, since tags and paths often differ only at their ends.
func clip(most int, text string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > most {
		return string(runes[:(most-1)/2]) + "…" + string(runes[len(runes)-most/2:])
	}
	return string(runes)
}

func name(text string) string { return clip(longestName, text) }

// listed joins a few names, each of bounded length.
func listed(names []string, most int) string {
	var clipped []string
	for _, text := range names {
		clipped = append(clipped, name(text))
	}
	return phrase.List(clipped, most)
}
