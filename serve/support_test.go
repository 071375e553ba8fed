package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

// The simulated plant has a row every ten minutes. A model is fitted on the first fittedRows, with every fifth row's label.
const plantRows, fittedRows, labelEvery = 6000, 200, 5

var plant = sync.OnceValue(func() []struct{ flow, heat, y float64 } {
	rows := make([]struct{ flow, heat, y float64 }, plantRows)
	random := rand.New(rand.NewPCG(3, 3))
	for i := range rows {
		row := &rows[i]
		row.flow = 0.9*rows[max(0, i-1)].flow + 0.44*random.NormFloat64()
		row.heat = 0.9*rows[max(0, i-1)].heat + 0.44*random.NormFloat64()
		row.y = 50 + math.Sin(row.flow) + 0.5*row.heat + 0.05*random.NormFloat64()
	}
	return rows
})

func timeOf(i int) time.Time { return time.Date(2024, 3, 1, 0, 10*i, 0, 0, time.UTC) }
func stampOf(i int) string   { return timeOf(i).Format(time.DateTime) }

func plantTable(from, to int, timed bool) *table.Table {
	fields, rows := []table.Field{{Name: "flow"}, {Name: "heat"}, {Name: "y"}, {Name: "time"}}, plant()
	for i := from; i < to; i++ {
		y := math.NaN()
		if i%labelEvery == 0 {
			y = rows[i].y
		}
		for j, x := range []float64{rows[i].flow, rows[i].heat, y} {
			fields[j].Numbers = append(fields[j].Numbers, x)
		}
		fields[3].Times = append(fields[3].Times, timeOf(i).UnixNano())
	}
	if !timed {
		fields = fields[:3]
	}
	return oracle.Must(table.New(fields...))
}

func fitted(timed bool, options mercer.Options) *mercer.Model {
	return oracle.Must(mercer.Fit(context.Background(), plantTable(0, fittedRows, timed), options))
}

var plantModel = sync.OnceValue(func() *mercer.Model { return fitted(true, mercer.Options{}) })

func rowsJSON(from, to int) string {
	var rows []string
	all := plant()
	for i := from; i < to; i++ {
		rows = append(rows, fmt.Sprintf(`{"time":%q,"flow":%v,"heat":%v}`, stampOf(i), all[i].flow, all[i].heat))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

func labelJSON(i int, value float64) string {
	return fmt.Sprintf(`[{"time":%q,"y":%v}]`, stampOf(i), value)
}

// A service is a server under test, which answers without a network.
type service struct {
	*Server
	t      *testing.T
	header http.Header
}

var quiet = slog.New(slog.DiscardHandler)

func start(t *testing.T, models map[string]*mercer.Model, options Options) *service {
	t.Helper()
	options.Log = quiet
	if options.Store == "" {
		options.Store = t.TempDir()
	}
	s := &service{oracle.Must(Open(models, options)), t, http.Header{}}
	t.Cleanup(s.kill)
	return s
}

func startPlant(t *testing.T, options Options) *service {
	return start(t, map[string]*mercer.Model{"m": plantModel()}, options)
}

// kill stops the server without a last snapshot.
func (s *service) kill() {
	if s.Server != nil {
		s.saving.Wait()
		_ = s.store.close()
		s.Server = nil
	}
}

func (s *service) ask(method, path, body string) (int, string) {
	if !strings.HasPrefix(path, "/") {
		path = "/v1/models/" + path
	}
	request, answer := httptest.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader(body)), httptest.NewRecorder()
	for name, values := range s.header {
		request.Header[name] = values
	}
	request.Host = cmp.Or(s.header.Get("Host"), request.Host)
	s.ServeHTTP(answer, request)
	return answer.Code, string(oracle.Must(io.ReadAll(answer.Body)))
}

// must returns the body of an answer that has to succeed.
func (s *service) must(method, path, body string) string {
	s.t.Helper()
	status, answer := s.ask(method, path, body)
	if status != http.StatusOK {
		s.t.Fatalf("%s %s gave %d: %s", method, path, status, answer)
	}
	return answer
}

func valuesIn(answer string) (values []float64) {
	var rows []struct {
		Value float64 `json:"y_pred"`
	}
	if err := json.Unmarshal([]byte(answer), &rows); err != nil {
		panic(err)
	}
	for _, row := range rows {
		values = append(values, row.Value)
	}
	return values
}

// run sends a model some rows, each label after the two rows that follow its own. From must be a labelled row.
func (s *service) run(name string, from, to int) (values []float64) {
	for i := from; i < to; i += labelEvery {
		values = append(values, valuesIn(s.must("POST", name+"/rows", rowsJSON(i, i+3)))...)
		s.must("POST", name+"/labels", labelJSON(i, plant()[i].y))
		values = append(values, valuesIn(s.must("POST", name+"/rows", rowsJSON(i+3, i+labelEvery)))...)
	}
	return values
}

func (s *service) summary() (summary mercer.Summary) {
	if err := json.Unmarshal([]byte(s.must("GET", "m", "")), &summary); err != nil {
		s.t.Fatal(err)
	}
	return summary
}
