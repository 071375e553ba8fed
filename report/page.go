// Package report writes a fit, a diagnosis or learning-rate experiments as one HTML file. The file
// loads nothing else, stays under 2 MB, and has the same bytes for the same results.
package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"unicode"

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
	//go:embed assets/charts.js
	script string
)

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"clip": clip}).Parse(layout))
})

type page struct {
	Kind, Title string
	Facts       []string
	Sections    []section
	Command     string
	Groups      []string // the names of the first groups that charts number
}

// A section shows whichever of its parts are set, in this order.
type section struct {
	Title   string // begins a target's sections, where there are several
	Heading string
	Verdict *verdict
	Lead    string
	Across  int // how many figures stand side by side
	Figures []figure
	Drawing template.HTML
	Table   [][]string // the first row is the header
	List    []string
	Foot    string
}

type verdict struct {
	Grade, Tone string // the tone is good, fair or poor
	Headline    string
	Bars        []bar
	BarsTitle   string
	Points      []string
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
	Chart          chart
}

func (p *page) write(w io.Writer, o Options) error {
	p.Command = o.Command
	if o.Source != "" {
		p.Facts = append([]string{o.Source}, p.Facts...)
	}
	var charts []chart
	for _, s := range p.Sections {
		for _, f := range s.Figures {
			charts = append(charts, f.Chart)
		}
	}
	hash := sha256.Sum256([]byte(script))
	return parsed().Execute(w, map[string]any{
		"Page": p, "Data": map[string]any{"charts": charts, "groups": p.Groups},
		"Style": template.CSS(style), "Script": template.JS(script), "Hash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}

// Users' text has no bound, so the page's size needs these.
const (
	longestName  = 60
	mostItems    = 60 // of a list or a table
	mostNames    = 12 // in a sentence
	mostInTitle  = 3
	longestLevel = 16 // on an axis
)

// clip shortens text to so many characters, and blanks those that would steer how it is shown.
func clip(most int, text string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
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
