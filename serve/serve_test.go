package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

const lastRow = 300

// tracked returns the backtest's numbers for the rows that run sends.
var tracked = sync.OnceValue(func() (values []float64) {
	options := mercer.TrackOptions{Turnaround: &mercer.Turnaround{Rows: 3}}
	result, _, err := plantModel().Track(context.Background(), plantTable(fittedRows, lastRow, true), table.Destination{Writer: new(strings.Builder)}, options)
	for _, p := range oracle.Must(result, err).Targets[0].Rows {
		values = append(values, p.Value)
	}
	return values
})

func TestServedAsTrackedAcrossKillsAndStops(t *testing.T) {
	var values []float64
	store := t.TempDir()
	for from := fittedRows; from < lastRow; from += 5 * labelEvery {
		s := startPlant(t, Options{Store: store})
		values = append(values, s.run("m", from, from+5*labelEvery)...)
		if from%2 == 0 {
			s.kill()
		} else if err := s.Close(); err != nil {
			t.Fatal(err)
		}
		s.Server = nil
	}
	if !slices.Equal(values, tracked()) {
		t.Errorf("the service gave %v, and the backtest %v", values, tracked())
	}
	s := startPlant(t, Options{Store: store})
	if got := s.summary(); got.Rows != lastRow || got.Targets[0].Labelled != lastRow/labelEvery {
		t.Errorf("the model has %d rows and %d labels", got.Rows, got.Targets[0].Labelled)
	}
	if saved := oracle.Must(mercer.Unmarshal([]byte(s.must("GET", "m/file", "")))); saved.Summary().Rows != lastRow {
		t.Errorf("its file has %d rows", saved.Summary().Rows)
	}
	if files := oracle.Must(os.ReadDir(store)); len(files) != 2 {
		t.Errorf("the store holds %v", files)
	}
}

func TestModelsRunSideBySide(t *testing.T) {
	models := map[string]*mercer.Model{"a": plantModel(), "b ü": plantModel(), "c": plantModel()}
	s := start(t, models, Options{})
	s.sensors["c"].turn <- struct{}{} // as in a refit that never ends
	var all sync.WaitGroup
	for _, name := range []string{"a", url.PathEscape("b ü")} {
		all.Go(func() {
			if got := s.run(name, fittedRows, fittedRows+40); !slices.Equal(got, tracked()[:40]) {
				t.Errorf("%s gave %v", name, got)
			}
		})
		all.Go(func() {
			for _, path := range []string{name, name + "/recent", name + "/events", name + "/file", "/metrics", "/v1/models"} {
				s.must("GET", path, "")
			}
		})
	}
	all.Wait()
	if metrics := s.must("GET", "/metrics", ""); !strings.Contains(metrics, `mercer_labels{model="a",target="y"} 48`) {
		t.Errorf("the metrics are %s", metrics)
	}
}

func TestABadRequestChangesNothing(t *testing.T) {
	s := startPlant(t, Options{})
	s.run("m", fittedRows, fittedRows+10)
	next := fittedRows + 10
	good := strings.Trim(rowsJSON(next, next+1), "[]")
	row := func(stamp, rest string) string { return fmt.Sprintf(`[%s,{"time":%q,%s}]`, good, stamp, rest) }
	for _, c := range []struct {
		path, body string
		status     int
		says       string
	}{
		{"m/rows", row("soon", `"flow":1,"heat":1`), 422, `row 2: column "time": "soon" is no time`},
		{"m/rows", row("03/04/2024 10:00", `"flow":1,"heat":1`), 422, `which the month`},
		{"m/rows", row("2124-03-02 12:00", `"flow":1,"heat":1`), 422, `row 2: column "time": the time, 2124`},
		{"m/rows", row(stampOf(next-2), `"flow":1,"heat":1`), 409, `row 2: column "time": the time runs backwards`},
		{"m/rows", row(stampOf(next), `"flow":1,"heat":1`), 409, `row 1 has the same time`},
		{"m/rows", row(stampOf(next+1), `"flow":"fast","heat":1`), 422, `row 2: column "flow": "fast" is not a number`},
		{"m/rows", row(stampOf(next+1), `"flow":[1],"heat":1`), 422, `row 2: column "flow"`},
		{"m/rows", row(stampOf(next+1), `"flow":1e999,"heat":1`), 422, `row 2: column "flow"`},
		{"m/rows", row(stampOf(next+1), `"flow":1,"heat":1,"y":1e9`), 422, `row 2: column "y"`},
		{"m/rows", fmt.Sprintf(`{"time":%q,"flow":1,"haet":1}`, stampOf(next)), 422, `column "heat" is needed`},
		{"m/rows", "[" + good + ",", 400, "row 2"},
		{"m/rows", "[" + good + "]]", 400, "does not end well"},
		{"m/rows", "time,flow,heat\n" + stampOf(next) + ",1\n", 400, "row 1 has 2 cells"},
		{"m/rows", "", 400, "empty"},
		{"m/rows", "[" + strings.Repeat("{},", mostRows) + "{}]", 413, "10,000 rows"},
		{"m/rows", strings.Repeat(" ", mostBody+1), 413, "4 MiB"},
		{"m/labels", fmt.Sprintf(`[{"time":%q,"y":50},{"time":%q,"y":50}]`, stampOf(next-1), stampOf(next+9)), 422, `row 2: column "time": the label finds no row`},
		{"m/labels", labelJSON(next-1, 5e9), 422, `row 1: column "y"`},
		{"m/labels", fmt.Sprintf(`[{"time":%q,"y":null}]`, stampOf(next-1)), 422, "no row has a value"},
		{"n/rows", good, 404, `no model "n"`},
	} {
		status, answer := s.ask("POST", c.path, c.body)
		var refusal struct{ Error string }
		if err := json.Unmarshal([]byte(answer), &refusal); err != nil || status != c.status || !strings.Contains(refusal.Error, c.says) {
			t.Errorf("%.200s gave %d: %s", c.body, status, answer)
		}
	}
	if got := s.run("m", next, next+20); !slices.Equal(got, tracked()[10:30]) {
		t.Errorf("the next rows gave %v", got)
	}
}

func TestRepeatsCountOnceAndLabelsCanBeTakenBack(t *testing.T) {
	s := startPlant(t, Options{})
	next := fittedRows + 20
	first := s.run("m", fittedRows, next)
	if again := s.run("m", fittedRows, next); !slices.Equal(again, first) {
		t.Errorf("the same requests gave %v, and at first %v", again, first)
	}
	withdraw := "m/labels?time=" + url.QueryEscape(stampOf(next-1))
	for k, c := range [][4]string{
		{"POST", "m/labels", labelJSON(next-1, 52), "1"}, {"POST", "m/labels", labelJSON(next-1, 53), "1"},
		{"DELETE", withdraw, "", "1"}, {"DELETE", withdraw, "", "0"},
		{"POST", "m/labels", labelJSON(fittedRows, 52), "1"}, {"POST", "m/labels", labelJSON(fittedRows, plant()[fittedRows].y), "1"},
	} {
		if got := s.must(c[0], c[1], c[2]); got != `{"changed":`+c[3]+"}\n" {
			t.Errorf("request %d gave %s", k, got)
		}
	}
	if got := s.run("m", next, next+20); !slices.Equal(got, tracked()[20:40]) {
		t.Errorf("the next rows gave %v", got)
	}
}

func TestRowsComeAsCSVAndInAnyOrder(t *testing.T) {
	low := 50.0
	s, rows := startPlant(t, Options{Spec: []mercer.Limits{{Low: &low}}}), plant()
	line := func(i int) string {
		return strings.ReplaceAll(fmt.Sprintf("%s;%v;%v;\xb0\r\n", stampOf(i), rows[i].heat, rows[i].flow), ".", ",")
	}
	answer := s.must("POST", "m/rows", "Time;heat;flow;unit\r\n"+line(fittedRows+1)+line(fittedRows))
	if got := valuesIn(answer); !slices.Equal(got, []float64{tracked()[1], tracked()[0]}) || !strings.HasPrefix(answer, `[{"time":"`+stampOf(fittedRows+1)) {
		t.Errorf("the answer is %s", answer)
	}
	var objects []map[string]any
	want := []string{"time", "y_high", "y_low", "y_p_outside", "y_pred", "y_status"}
	if err := json.Unmarshal([]byte(answer), &objects); err != nil || !slices.Equal(slices.Sorted(maps.Keys(objects[0])), want) {
		t.Errorf("the answer is %s", answer)
	}
}

func TestWithoutTimesAKeyMakesARequestCountOnce(t *testing.T) {
	models, options := map[string]*mercer.Model{"m": fitted(false, mercer.Options{Method: mercer.Ridge})}, Options{Store: t.TempDir()}
	s := start(t, models, options)
	s.header.Set("Idempotency-Key", "one")
	first := s.must("POST", "m/rows", rowsJSON(fittedRows, fittedRows+3))
	s.kill()
	s = start(t, models, options)
	s.must("POST", "m/labels", `{"ago":2,"y":50.5}`)
	s.header.Set("Idempotency-Key", "one")
	if again := s.must("POST", "m/rows", rowsJSON(fittedRows, fittedRows+3)); again != first || s.summary().Rows != fittedRows+3 {
		t.Errorf("the request gave %s, and at first %s", again, first)
	}
	if status, _ := s.ask("POST", "m/rows", rowsJSON(fittedRows, fittedRows+2)); status != http.StatusUnprocessableEntity {
		t.Errorf("another request with its key gave %d", status)
	}
}

func TestAFullStoreLosesNothingThatWasAcknowledged(t *testing.T) {
	const step = 100
	options := Options{Store: t.TempDir(), mostStored: 1 << 17}
	s, next := startPlant(t, options), fittedRows
	status, answer := http.StatusOK, ""
	for ; status == http.StatusOK; next += step {
		status, answer = s.ask("POST", "m/rows", rowsJSON(next, next+step))
	}
	next -= step
	if rows := s.summary().Rows; status != http.StatusInsufficientStorage || rows != int64(next) || next == fittedRows {
		t.Fatalf("after %d rows the model has %d, and the answer is %d: %s", next, rows, status, answer)
	}
	s.kill()
	options.mostStored = 0
	got := valuesIn(startPlant(t, options).must("POST", "m/rows", rowsJSON(next, next+1)))
	want := oracle.Must(plantModel().Predict(t.Context(), plantTable(fittedRows, next+1, true), mercer.RunOptions{})).Targets[0].Value
	oracle.Close(t, "the next row", got, want[len(want)-1:], 0)
}

func TestAnotherModelOfTheSameNameNeedsReplace(t *testing.T) {
	options := Options{Store: t.TempDir(), Log: quiet}
	s := startPlant(t, options)
	s.must("POST", "m/rows", rowsJSON(fittedRows, fittedRows+3))
	other := map[string]*mercer.Model{"m": fitted(true, mercer.Options{Method: mercer.Ridge})}
	if _, err := Open(other, options); !strings.Contains(fmt.Sprint(err), "another service") {
		t.Errorf("a second service gave %v", err)
	}
	s.kill()
	if _, err := Open(other, options); note.KindOf(err) != note.Mismatch {
		t.Errorf("another model gave %v", err)
	}
	options.Replace = true
	if got := start(t, other, options).summary(); got.Rows != fittedRows || got.Targets[0].Method != mercer.Ridge {
		t.Errorf("the model is %+v", got)
	}
}

// A later release saves the same model with other bytes, as it does here for the sentence of a note.
func TestAStoreKnowsItsModelByWhatThatHasLearned(t *testing.T) {
	options := Options{Store: t.TempDir(), Log: quiet}
	s := startPlant(t, options)
	s.must("POST", "m/rows", rowsJSON(fittedRows, fittedRows+3))
	s.kill()
	changed := func(change func(*model.Content)) map[string]*mercer.Model {
		c := (*model.Model)(plantModel()).Content()
		change(&c)
		return map[string]*mercer.Model{"m": (*mercer.Model)(model.New(c))}
	}
	if _, err := Open(changed(func(c *model.Content) { c.Level = 0.5 }), options); note.KindOf(err) != note.Mismatch {
		t.Errorf("another level gave %v", err)
	}
	reworded := changed(func(c *model.Content) { c.Summary.Notes = note.Remarks([]string{"In other words."}) })
	if rows := start(t, reworded, options).summary().Rows; rows != fittedRows+3 {
		t.Errorf("the model has %d rows", rows)
	}
}

func TestAStoreThatIsCutShortIsRefused(t *testing.T) {
	options := Options{Store: t.TempDir(), Log: quiet}
	s := startPlant(t, options)
	s.must("POST", "m/rows", rowsJSON(fittedRows, lastRow))
	s.kill()
	for _, pages := range []int{3, 2, 1} {
		if err := os.Truncate(filepath.Join(options.Store, databaseName), int64(pages*os.Getpagesize())); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(map[string]*mercer.Model{"m": plantModel()}, options); !strings.Contains(fmt.Sprint(err), "store in") {
			t.Errorf("%d pages gave %v", pages, err)
		}
	}
}

func TestOnlyThisMachineOrATokenIsAdmitted(t *testing.T) {
	const token = "sixteen-letters-or-more"
	open, guarded := startPlant(t, Options{}), startPlant(t, Options{Token: token})
	for k, c := range []struct {
		s            *service
		method, path string
		header       http.Header
		status       int
	}{
		{open, "GET", "m", http.Header{"Host": {"localhost:8080"}}, 200},
		{open, "GET", "m", http.Header{"Host": {"[::1]:8080"}}, 200},
		{open, "GET", "m", http.Header{"Host": {"rebound.example:8080"}}, 403},
		{open, "POST", "m/rows", http.Header{"Sec-Fetch-Site": {"cross-site"}}, 403},
		{open, "POST", "m/rows", http.Header{"Sec-Fetch-Site": {"same-site"}}, 403},
		{open, "POST", "m/rows", http.Header{"Origin": {"http://other.example"}}, 403},
		{open, "POST", "m/rows", http.Header{"Sec-Fetch-Site": {"same-origin"}}, 200},
		{guarded, "GET", "m", nil, 401},
		{guarded, "GET", "/metrics", http.Header{"Authorization": {"Bearer " + token[1:]}}, 401},
		{guarded, "POST", "m/rows", http.Header{"Authorization": {"Bearer " + token}, "Host": {"plant.example"}}, 200},
		{guarded, "GET", "/healthz", nil, 200},
	} {
		c.s.header = c.header
		if status, answer := c.s.ask(c.method, c.path, "[]"); status != c.status {
			t.Errorf("case %d gave %d: %s", k, status, answer)
		}
	}
	for address, isAllowed := range map[string]bool{"127.0.0.1:80": true, "localhost:80": true, ":80": false, "0.0.0.0:80": false, "plant.example:80": false} {
		if err := (Options{}).CheckAddress(address); (err == nil) != isAllowed || (Options{Token: token}).CheckAddress(address) != nil {
			t.Errorf("%s gave %v", address, err)
		}
	}
	if _, err := Open(nil, Options{Store: t.TempDir(), Token: "short"}); note.KindOf(err) != note.BadOption {
		t.Errorf("a short token gave %v", err)
	}
}

// listen serves on the loopback address until the test ends, and returns the URL.
func (s *service) listen() string {
	listener := oracle.Must(new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0"))
	ended := make(chan error)
	go func() { ended <- s.Serve(s.t.Context(), listener) }()
	s.t.Cleanup(func() {
		if err := <-ended; err != nil {
			s.t.Error(err)
		}
	})
	return "http://" + listener.Addr().String()
}

func TestOpenAPIHasEveryRoute(t *testing.T) {
	s := startPlant(t, Options{})
	answer := oracle.Must(http.Get(s.listen() + "/openapi.json"))
	defer answer.Body.Close()
	var described struct {
		Paths map[string]map[string]any
	}
	if err := json.NewDecoder(answer.Body).Decode(&described); err != nil {
		t.Fatal(err)
	}
	for _, one := range s.table() {
		method, path, _ := strings.Cut(strings.TrimSuffix(one.pattern, "{$}"), " ")
		if described.Paths[path][strings.ToLower(method)] == nil {
			t.Errorf("%s is not described", one.pattern)
		}
	}
}

func FuzzBody(f *testing.F) {
	for _, seed := range []string{rowsJSON(1, 3), "time;flow;heat\n2024-03-01;1,5;<2\n", `{"time":1709251200,"flow":null,"heat":"ND"} {}`, "[[", "\"a\n"} {
		f.Add([]byte(seed))
	}
	reader := table.NewRecordReader(plantModel().Like(true), nil)
	f.Fuzz(func(t *testing.T, body []byte) {
		given, err := parseRecords(body)
		if err != nil || len(given.rows) == 0 {
			return
		}
		if _, b, err := reader.Read(given.names, given.rows, given.comma); err == nil {
			if answer := given.answer([]string{"time"}, b, nil, nil); !json.Valid(answer) || !slices.IsSorted(b.Time) {
				t.Errorf("the answer is %s", answer)
			}
		}
	})
}
