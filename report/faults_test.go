package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/lab"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/table"
)

const firstTag, secondTag = "PLANT1.CDU.COL201.FI1004.PV", "PLANT1.CDU.COL201.FI1005.PV"

// troubledLog has two units, of which the south lies 10 higher and is far noisier. Its hourly
// rows start a week before the clocks go forward. It has a label of 947, one that is 5 too high, a day that
// is excluded, and a reading far out.
func troubledLog(t *testing.T) table.Source {
	random, text := rand.New(rand.NewPCG(5, 5)), "time,unit,"+firstTag+","+secondTag+",y\n"
	change := time.Date(2024, 3, 31, 1, 0, 0, 0, time.UTC)
	var past [2][]float64
	for i := range 600 {
		at, offset := change.Add(time.Duration(i-168)*time.Hour), 3600
		if !at.Before(change) {
			offset = 7200
		}
		for unit, name := range []string{"north", "south"} {
			x, w := 0.4*random.NormFloat64(), random.NormFloat64()
			if i > 0 {
				x += 0.9 * past[unit][i-1]
			}
			past[unit] = append(past[unit], x)
			y := 90 + 10*float64(unit) + 2*past[unit][max(0, i-3)] + w + (0.05+0.3*float64(unit))*random.NormFloat64()
			y += map[[2]int]float64{{100, 0}: 947 - y, {300, 0}: 5}[[2]int{i, unit}]
			w += map[int]float64{402: 60}[i]
			label := ""
			if i%4 == 0 {
				label = fmt.Sprintf("%.3f", y)
			}
			text += fmt.Sprintf("%s,%s,%g,%g,%s\n", at.In(time.FixedZone("", offset)).Format(time.RFC3339), name, x, w, label)
		}
	}
	path := filepath.Join(t.TempDir(), "log.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file := must(table.Open(t.Context(), []string{path}, table.Options{Group: "unit"}))
	t.Cleanup(func() { file.Close() })
	return file
}

func troubledPage(t *testing.T) string {
	return fitPage(t, troubledLog(t), mercer.Options{Group: "unit", Level: 0.995, Exclude: []string{"2024-04-14..2024-04-14"}}, report.Options{})
}

// point returns where in the window a chart has one of a layer's points, after scrolling to it.
func (b *browser) point(chart, layer int, index string) (x, y float64) {
	at := must(chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(`{
		const chart = charts[%d], layer = chart.layers[%d], i = %s;
		chart.svg.scrollIntoView({ block: "center" });
		const box = chart.svg.getBoundingClientRect();
		[box.left + chart.placeX(layer.x[i]), box.top + chart.heldY(layer.y[i])]
	}`, chart, layer, index))))
	return at[0], at[1]
}

func (b *browser) pick(t *testing.T, series int) {
	b.expect(t, fmt.Sprintf(`picker.value = %d; picker.dispatchEvent(new Event("change"))`, series))
}

func TestTheReportTellsTheTruth(t *testing.T) {
	b := newBrowser(t)
	b.open(t, troubledPage(t))

	t.Run("series are told apart", func(t *testing.T) {
		b.expect(t, `new Set(all(".zoom path.line").slice(0, 2).map((path) => getComputedStyle(path).stroke)).size == 2`)
		// Both units have a label at this time, and the readout keeps to the south's.
		x, y := b.point(0, 1, `layer.group.indexOf(1, 20)`)
		b.do(t, chromedp.MouseEvent("mouseMoved", x, y))
		b.expect(t, `/^south\n/.test(tip())`, `tip().match(/Estimate|Label/g).length == 2`, `Math.abs(tip().match(/Estimate (.*)/)[1] - tip().match(/Label (.*)/)[1]) < 2`)
		b.expect(t, `cells("Each series")[0][0] == "south" && cells("Each series")[0][2] > 1.5 * cells("Each series")[1][2]`)
		b.pick(t, 0)
		b.expect(t, `all(".own:not([hidden])")[0].textContent.startsWith("north: off by " + cells("Each series")[1][2] + " in the gaps")`,
			`charts.filter((c) => c.layers[0].group).length >= 4`,
			`charts.every((c) => c.layers.every((l, k) => !l.group || c.shown[k].flat().every((i) => l.group[i] == 0)))`)
		b.pick(t, -1)
	})
	t.Run("words are true", func(t *testing.T) {
		b.expect(t, `says("99.5% band") && !says("100%")`, `says("not used as they stand: `+secondTag+` (2 rows)")`,
			`/Over all \d+ points, the RMSE is/.test(main()) && says("differ from those of these points")`,
			`layer("Excluded label").x.length == 12 && layer("Label").x.every((x) => !layer("Excluded label").x.includes(x))`)
	})
	t.Run("doubted labels stand out and are named", func(t *testing.T) {
		b.expect(t, `all(".zoom text.wild")[0].textContent == "947" && marks(".zoom path.wild").length == 1 && !layer("Label").y.includes(947)`,
			`cells("Labels that were doubted").some((row) => row[0] == "2024-03-28 06:00:00 UTC+01:00, north" && row[1] == "947")`,
			`cells("Labels that were doubted").some((row) => row[0] == "2024-04-05 15:00:00 UTC+02:00, north" && row[3].includes("contradict"))`)
	})
	t.Run("times follow the clocks", func(t *testing.T) {
		b.expect(t, `says("time in UTC+01:00 and UTC+02:00")`)
		b.do(t, chromedp.Focus(".zoom"), chromedp.KeyEvent(kb.Home))
		b.expect(t, `tip().includes("24 Mar 2024, 02:00:00 UTC+01:00")`)
		b.do(t, chromedp.KeyEvent(kb.End))
		b.expect(t, `tip().includes("18 Apr 2024, 02:00:00 UTC+02:00")`,
			`ticks = charts[0].show([Date.UTC(2024, 3, 2, 21) / 1000, Date.UTC(2024, 3, 3, 3) / 1000]) ?? all(".zoom text").slice(0, 30);
			Math.abs(ticks.find((text) => text.textContent == "3 Apr").getAttribute("x") - charts[0].placeX(Date.UTC(2024, 3, 2, 22) / 1000)) < 1`,
			`charts[0].show() ?? true`)
	})
	t.Run("gains, responses and the formula are shown", func(t *testing.T) {
		b.expect(t, `row = cells("Gains")[0]; row[0] == "`+firstTag+`" && Math.abs(row[1] - 2) < 0.3 && row[3] == "3 hours"`,
			`section("Step responses").querySelectorAll(".chart").length == 2`, `/y = .*\(unit == "(north|south)"\)/.test(section("The nearest").textContent)`)
	})
	t.Run("the backtest is shown", func(t *testing.T) {
		b.expect(t, `["Learning from each lab value", "Repeating the last lab value", "99.5% band held"].every((text) => section("In live use").textContent.includes(text))`,
			`charts.find((c) => c.title.startsWith("In live use")).layers[0].x.every((x) => layer("Estimate").x.includes(x) && (x - layer("Label").x[0]) % 14400 == 0)`)
	})
	t.Run("every chart answers the keyboard", func(t *testing.T) {
		b.expect(t, `charts.every((c) => c.svg.tabIndex == 0 && !c.svg.dispatchEvent(new KeyboardEvent("keydown", { key: "Home", cancelable: true })) &&
			/\d/.test(c.readout.tip.textContent) && !c.readout.tip.hidden && !c.readout.clear())`)
		b.do(t, chromedp.Focus(".zoom"), chromedp.KeyEvent(kb.Home+kb.ArrowRight+kb.ArrowRight))
		b.expect(t, `/^north\n24 Mar 2024, 03:00:00/.test(tip()) && !tip().includes("Label")`)
		b.do(t, chromedp.KeyEvent(kb.PageDown))
		b.expect(t, `tip().includes("06:00:00") && tip().includes("Label")`)
	})
	t.Run("marks show in the dark", func(t *testing.T) {
		scheme := func(value string) {
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: value}}}))
		}
		scheme("dark")
		defer scheme("light")
		b.pick(t, 1)
		b.expect(t, `light = (colour) => colour.match(/\d+/g).reduce((sum, part) => sum + part / 3, 0); light(getComputedStyle(document.body).backgroundColor) < 50`,
			`all("path.dots, path.line, path.rings, path.crosses").every((path) => light(getComputedStyle(path).stroke) > 120)`)
		b.pick(t, -1)
	})
	t.Run("a phone reads all", func(t *testing.T) {
		b.do(t, chromedp.EmulateViewport(390, 800, chromedp.EmulateTouch, chromedp.EmulateMobile))
		b.open(t, b.page.Load().(string))
		b.expect(t, fitsAPhone, `all("figure h3 span").filter((title) => title.textContent.startsWith("PLANT1")).every((title) => title.textContent.endsWith(".PV"))`)
		b.do(t, chromedp.TapXY(b.point(1, 0, "5")))
		b.expect(t, `/measured \d+.*\npredicted \d+/.test(tip())`)
	})
	t.Run("rates are marked and explained", func(t *testing.T) {
		result := func(name string, slope float64) *lab.Result {
			return &lab.Result{Name: name, Slope: slope, SlopeError: 0.01, Rate: 0.25, Proved: true, Points: []lab.Point{{Labels: 10, Error: 1}, {Labels: 1000, Error: math.Pow(100, slope)}}}
		}
		var page strings.Builder
		if err := report.Rates(&page, []*lab.Result{result("quick", -0.3), result("slow", -0.1), result("just", -0.24)}, report.Options{}); err != nil {
			t.Fatal(err)
		}
		b.open(t, page.String())
		b.expect(t, fitsAPhone, `cells("Slopes").map((row) => row[1]).join() == "As promised,Fell short,As promised" && all("tr.marked").length == 1`,
			`["Exponent:", "Fell short:", "Measured slope:", "β is"].every(says)`,
			`saved = new DOMParser().parseFromString(charts[1].standalone(), "image/svg+xml");
			saved.documentElement.hasAttribute("width") && saved.documentElement.textContent.includes("slow") && saved.querySelector("path.line").getAttribute("stroke").startsWith("rgb")`)
	})
}

// fitsAPhone holds if no text is tiny, cut short or beyond the window.
const fitsAPhone = `all("svg text").every((text) => parseFloat(getComputedStyle(text).fontSize) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b) >= 11) &&
	all("td, h3 span, pre").every((node) => node.getBoundingClientRect().right <= 390 && node.scrollWidth <= node.clientWidth + 1)`

func TestLongLogsAndManySeriesInABrowser(t *testing.T) {
	b, quick := newBrowser(t), mercer.Options{Lengthscales: []float64{1}, Lambdas: []float64{0.01}}
	b.open(t, fitPage(t, generated(40_000, func(i int, x, noise float64) float64 {
		if i%301 > 0 {
			return math.NaN()
		}
		return x + noise/10
	}), quick, report.Options{}))
	b.expect(t, `says("One row in 4 is drawn") && layer("Label").x.length == 133 && layer("Label").x.every((x) => layer("Estimate").x.includes(x))`,
		`says("reads only each row's own inputs") && !says("No lag was found")`)

	units := table.Field{Name: "unit"}
	for i := range 900 {
		units.Strings = append(units.Strings, fmt.Sprint("batch ", i/3))
	}
	quick.Group = "unit"
	b.open(t, fitPage(t, generated(900, func(_ int, x, noise float64) float64 { return x + noise/10 }, units), quick, report.Options{}))
	b.pick(t, 299)
	b.expect(t, `picker.length == 301 && says("batch 299: ") && marks(".zoom .dots").length == 3`)
}
