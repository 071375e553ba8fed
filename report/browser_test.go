package report_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/browsertest"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/table"
)

// A browser shows pages that it serves itself, and counts its requests.
type browser struct {
	ctx      context.Context
	url      string
	page     atomic.Value
	requests atomic.Int32
}

func newBrowser(t *testing.T) *browser {
	b := &browser{ctx: browsertest.Start(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		b.requests.Add(1)
		fmt.Fprint(w, b.page.Load())
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *browser) do(t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

// helpers are what an expectation may call.
const helpers = `var all = (selector) => [...document.querySelectorAll(selector)],
	marks = (selector) => [...charts[0].host.querySelectorAll(selector)].flatMap((path) => path.getAttribute("d").split("M").slice(1)),
	main = () => all("main")[0].textContent, says = (text) => main().includes(text), tip = () => all(".tip:not([hidden])")[0].textContent,
	section = (heading) => all("h2").find((node) => node.textContent.startsWith(heading)).parentNode,
	cells = (heading) => [...section(heading).querySelectorAll("tr")].slice(1).map((row) => [...row.cells].map((cell) => cell.textContent)),
	layer = (name) => charts[0].layers.find((layer) => layer.name == name);
`

// expect fails unless the expression is true on the page.
func (b *browser) expect(t *testing.T, expressions ...string) {
	t.Helper()
	for _, expression := range expressions {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](helpers+expression)); !holds {
			t.Errorf("not true (%v): %s", err, expression)
		}
	}
}

// open shows a page, which must draw all its charts, fit the window and ask for nothing else.
func (b *browser) open(t *testing.T, page string) {
	t.Helper()
	b.page.Store(page)
	b.requests.Store(0)
	b.do(t, chromedp.Navigate(b.url))
	b.expect(t, `charts.length == all(".chart > svg").length`,
		`all(".chart > svg").every((svg) => svg.querySelectorAll("text").length > 1)`,
		`!/NaN|Infinity|undefined/.test(all("main")[0].innerHTML)`,
		`document.documentElement.scrollWidth <= innerWidth`)
	if b.requests.Load() != 1 {
		t.Errorf("the page made %d requests", b.requests.Load())
	}
}

func TestInABrowser(t *testing.T) {
	b, purity := newBrowser(t), mercer.Options{Targets: []string{"purity"}}

	t.Run("a fit zooms and prints", func(t *testing.T) {
		b.open(t, fitPage(t, plant(t), purity, report.Options{Command: "mercer fit"}))
		b.expect(t, `all("h2").length >= 9`, `marks(".zoom .dots").length == 150`, `marks(".zoom .line")[0].split("L").length == 3000`)
		// The first label of the file is 93.58 at 09:10 on 5 March.
		b.expect(t, `charts[0].layers[1].y[0] == 93.58 && charts[0].layers[1].x[0] == Date.UTC(2024, 2, 5, 9, 10) / 1000`)
		y := must(chromedp.Run(b.ctx, chromedp.Evaluate[float64](`all(".zoom")[0].getBoundingClientRect().top + 100`)))
		b.do(t, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 400, y))
		b.expect(t, `/Mar 2024.*\nEstimate 9\d\.\d+\n90% band/.test(tip())`)
		b.do(t, chromedp.DragAndDropXY(400, y, 500, y))
		b.expect(t, `Math.abs(marks(".zoom .line")[0].split("L").length - 340) < 40`)
		b.do(t, chromedp.Click(`button[title="Show all"]`))
		b.expect(t, `marks(".zoom .dots").length == 150`)
		if pages := bytes.Count(must(chromedp.Run(b.ctx, chromedp.PrintToPDF())), []byte("/Type /Page\n")); pages < 1 || pages > 5 {
			t.Errorf("it prints on %d pages", pages)
		}
	})
	t.Run("text stays text", func(t *testing.T) {
		const markup = `</script><b id="made">&amp;<!--`
		words, units, numbers := table.Field{Name: markup}, table.Field{Name: "unit"}, table.Field{Name: "z" + markup}
		for i := range 120 {
			words.Strings, units.Strings = append(words.Strings, fmt.Sprint(i/2%3, markup)), append(units.Strings, fmt.Sprint(i%2, markup))
			numbers.Numbers = append(numbers.Numbers, float64(i/2%3)+math.Sin(float64(i*i)))
		}
		data := generated(120, func(_ int, x, noise float64) float64 { return x + noise }, words, units, numbers)
		options := mercer.Options{Targets: []string{numbers.Name, "y"}, Group: "unit", Notes: []string{markup}}
		b.open(t, fitPage(t, data, options, report.Options{Source: markup, Command: markup}))
		b.expect(t, `all("#made").length == 0`, `all("script").length == 2`, `marks(".zoom .dots").length == 120`)
		for _, selector := range []string{"h1", "pre", "li", "td", "option", "svg text", "figure h3"} {
			b.expect(t, fmt.Sprintf(`all(%q).some((node) => node.textContent.includes(%q))`, selector, markup))
		}
	})
	for name, page := range oddPages(t) {
		t.Run(strings.Trim(name, "<>"), func(t *testing.T) { b.open(t, page) })
	}
	t.Run("a diagnosis and rates on a phone", func(t *testing.T) {
		b.do(t, chromedp.EmulateViewport(380, 800))
		purity.Method = mercer.Ridge
		b.open(t, diagnosisPage(t, plant(t), purity))
		b.expect(t, `charts.length >= 12`)
		b.open(t, ratesPage(t))
		b.expect(t, `charts.length == 1`)
	})
}
