package serve

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/browsertest"
)

func TestThePageOnAPhone(t *testing.T) {
	const token, markup = "sixteen-letters-or-more", `<b id="made">&amp;`
	browser := browsertest.Start(t)
	s := start(t, map[string]*mercer.Model{"m": plantModel(), "z" + markup: plantModel()}, Options{Token: token})
	s.header.Set("Authorization", "Bearer "+token)
	s.run("m", fittedRows, fittedRows+50)
	var dead []string
	for i := fittedRows + 50; i < fittedRows+90; i++ {
		dead = append(dead, fmt.Sprintf(`{"time":%q,"flow":null,"heat":%v}`, stampOf(i), plant()[i].heat))
	}
	s.must("POST", "m/rows", strings.Join(dead, "\n"))
	do := func(steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(browser, steps...); err != nil {
			t.Fatal(err)
		}
	}
	// await evaluates an expression until it is true.
	await := func(expression string) {
		t.Helper()
		const helpers = `var one = (selector) => document.querySelector(selector), says = (text) => document.body.innerText.includes(text),
			dots = () => one(".trend svg path.dots").getAttribute("d").split("M").length - 1;`
		var holds bool
		var err error
		for deadline := time.Now().Add(30 * time.Second); !holds && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
			holds, err = chromedp.Run(browser, chromedp.Evaluate[bool](helpers+"Boolean("+expression+")"))
		}
		if !holds {
			t.Fatalf("not true (%v): %s", err, expression)
		}
	}
	do(chromedp.EmulateViewport(375, 740), chromedp.Navigate(s.listen()))
	await(`says("needs its token") && one("main").hidden`)
	await(`one("#login input").value = "` + token + `"`)
	do(chromedp.Click("#login button"))
	await(`dots() == 10 && says("stale") && says("The input flow is blank") && says("Recent error")`)
	await(`document.documentElement.scrollWidth <= innerWidth && !/NaN|undefined/.test(one("main").innerHTML)`)

	enter := func(row int, value, button string) {
		await(fmt.Sprintf(`(one("#lab .key").value = %q, one("#lab .value").value = %q, true)`, timeOf(row).Format("2006-01-02T15:04"), value))
		do(chromedp.Click(`#lab [value="` + button + `"]`))
	}
	enter(fittedRows+48, "50,25", "send")
	await(`says("Taken.") && dots() == 11 && shown.targets[0].chart.layers[1].y.includes(50.25)`)
	enter(fittedRows+48, "", "withdraw")
	await(`says("Withdrawn.") && dots() == 10`)
	enter(fittedRows+48, markup, "send")
	await(`says("Not taken: column") && !one("#made")`)

	await(`(one("#model").selectedIndex = 1, one("#model").onchange(), true)`)
	await(`says("No row has come yet") && !one("#made") && document.title.startsWith('z` + markup + `')`)
}
