package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/phrase"
)

// A roster numbers the series that a page draws. The nil roster is that of a log without groups.
type roster struct {
	names   []string
	numbers map[string]int
}

func newRoster(names ...string) *roster {
	r := &roster{numbers: map[string]int{}}
	for _, name := range names {
		r.number(name)
	}
	return r
}

func (r *roster) number(name string) int {
	if _, known := r.numbers[name]; !known {
		r.numbers[name] = len(r.names)
		r.names = append(r.names, name)
	}
	return r.numbers[name]
}

// add appends a point of a series to a layer.
func (r *roster) add(l *chart.Layer, series string, x, y float64) {
	l.Add(x, y)
	if r != nil {
		l.Group = append(l.Group, r.number(series))
	}
}

// pooled is a sentence for a section that picking a series does not change.
func (r *roster) pooled() string {
	if r == nil {
		return ""
	}
	return " This is for all series together."
}

// pickerBytes is the room for the series' names and their verdicts, in a page of bounded size.
const pickerBytes = 300_000

// addPicker offers as many series as there is room for, and says so if those are not all.
func (p *page) addPicker(r *roster) {
	if r == nil || len(r.names) < 2 {
		return
	}
	var verdicts []*verdict
	for _, s := range p.Sections {
		if s.Verdict != nil && s.Verdict.Own != nil {
			verdicts = append(verdicts, s.Verdict)
		}
	}
	p.own = make([][]string, len(verdicts))
	for k, room := 0, pickerBytes; k < len(r.names) && room > 0; k++ {
		p.Groups = append(p.Groups, cmp.Or(name(r.names[k]), "(blank)"))
		encoded, _ := json.Marshal(p.Groups[k]) // as the page has it
		room -= len(encoded)
		for i, v := range verdicts {
			p.own[i] = append(p.own[i], v.Own(r.names[k]))
			room -= len(p.own[i][k])
		}
	}
	if len(p.Groups) < len(r.names) {
		p.GroupsLeft = fmt.Sprintf("The first %s of the %s series can be picked.", phrase.Whole(int64(len(p.Groups))), phrase.Whole(int64(len(r.names))))
	}
}

// A misses is the errors of some held-out labels.
type misses struct{ count, root, sum float64 }

func (m *misses) add(p mercer.Point) {
	m.count++
	m.root = math.Hypot(m.root, p.Value-p.Label)
	m.sum += p.Value - p.Label
}

func (m misses) rmse() float64 { return m.root / math.Sqrt(max(1, m.count)) }

// text words a figure of the misses, if there are any.
func (m misses) text(value float64) string {
	if m.count == 0 {
		return "–"
	}
	return phrase.Figure(value)
}

func missesBySeries(points []mercer.Point) map[string]misses {
	all := map[string]misses{}
	for _, p := range points {
		m := all[p.Group]
		m.add(p)
		all[p.Group] = m
	}
	return all
}

// ownVerdict returns a function that puts one series' errors in some trials into words.
func ownVerdict(trials []trial) func(series string) string {
	bySeries := make([]map[string]misses, len(trials))
	for k, tr := range trials {
		bySeries[k] = missesBySeries(tr.all)
	}
	return func(series string) string {
		var parts []string
		for k, tr := range trials {
			if m := bySeries[k][series]; m.count > 0 {
				parts = append(parts, fmt.Sprintf("%s %s (%s)", phrase.Figure(m.rmse()), tr.where, phrase.Counted(int64(m.count), "label")))
			}
		}
		if parts == nil {
			return "its own error was not measured."
		}
		return "off by " + phrase.List(parts, len(parts)) + "."
	}
}

// seriesTable has each series' held-out errors, the worst first.
func (t *target) seriesTable() section {
	trials := t.trials()
	s := section{Heading: "Each series", Table: newGrid("Series"), Lead: "The errors (RMSE) and biases are those of the series' own held-out labels, the worst first. From a few labels they are rough."}
	bySeries, worst := make([]map[string]misses, len(trials)), map[string]float64{}
	for k, tr := range trials {
		s.Table.Header = append(s.Table.Header, "Labels "+tr.where, "Error "+tr.where, "Bias "+tr.where)
		bySeries[k] = missesBySeries(tr.all)
		for series, m := range bySeries[k] {
			worst[series] = max(worst[series], m.rmse())
		}
	}
	names := slices.Clone(t.Groups)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(worst[b], worst[a]) })
	most := mostItems / t.share
	for _, series := range names[:min(len(names), most)] {
		cells := []string{name(series)}
		for k := range trials {
			m := bySeries[k][series]
			cells = append(cells, phrase.Whole(int64(m.count)), m.text(m.rmse()), m.text(m.sum/m.count))
		}
		s.Table.add(cells...)
	}
	if len(names) > most {
		s.Foot = fmt.Sprintf("The worst %d of the %s series are listed. Pick any other at the top of the page.", most, phrase.Whole(int64(len(names))))
	}
	return s
}
