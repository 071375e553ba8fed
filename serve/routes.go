package serve

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/note"
)

//go:embed assets/openapi.json
var openAPI []byte

// A route is a pattern with the function that answers it. An open one holds no data, and needs no token.
type route struct {
	pattern     string
	isOpen      bool
	contentType string
	answer      func(*http.Request) ([]byte, error)
}

const jsonType = "application/json"

func fixed(body []byte) func(*http.Request) ([]byte, error) {
	return func(*http.Request) ([]byte, error) { return body, nil }
}

func (s *Server) table() []route {
	return []route{
		{"GET /{$}", true, "text/html; charset=utf-8", fixed(page())},
		{"GET /healthz", true, jsonType, fixed([]byte(`{"status":"ok"}` + "\n"))},
		{"GET /openapi.json", true, jsonType, fixed(openAPI)},
		{"GET /metrics", false, metricsType, s.metrics.text},
		{"GET /v1/models", false, jsonType, func(*http.Request) ([]byte, error) { return json.Marshal(s.names) }},
		{"GET /v1/models/{name}", false, jsonType, s.reading((*sensor).summary)},
		{"GET /v1/models/{name}/events", false, jsonType, s.reading((*sensor).events)},
		{"GET /v1/models/{name}/recent", false, jsonType, s.reading((*sensor).recent)},
		{"GET /v1/models/{name}/file", false, "application/octet-stream", s.file},
		{"POST /v1/models/{name}/rows", false, jsonType, s.changing(takeRows, readBody)},
		{"POST /v1/models/{name}/labels", false, jsonType, s.changing(takeLabels, readBody)},
		{"DELETE /v1/models/{name}/labels", false, jsonType, s.changing(withdrawLabels, withdrawal)},
	}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, one := range s.table() {
		mux.HandleFunc(one.pattern, func(w http.ResponseWriter, r *http.Request) { s.handle(one, w, r) })
	}
	return mux
}

func (s *Server) handle(one route, w http.ResponseWriter, r *http.Request) {
	began, status := time.Now(), http.StatusOK
	r.Body = http.MaxBytesReader(w, r.Body, mostBody)
	var body []byte
	err := s.admit(r, one.isOpen)
	if err == nil {
		body, err = one.answer(r)
	}
	header := w.Header()
	maps.Copy(header, guardHeaders)
	header.Set("Content-Type", one.contentType)
	if err != nil {
		status, body = s.refuse(header, r, err)
	}
	header.Set("Content-Length", strconv.Itoa(len(body)))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTime)) // a test's recorder has none
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone will ask again
	s.metrics.observe(one.pattern, status, time.Since(began))
}

// A failure is an error with its HTTP status.
type failure struct {
	status int
	error
}

func (f failure) Unwrap() error { return f.error }

func statusOf(err error) int {
	if known, ok := errors.AsType[failure](err); ok {
		return known.status
	}
	if refusal, ok := errors.AsType[live.Refusal](err); ok && (refusal.Reason == note.LateRows || refusal.Reason == note.RepeatedRows) {
		return http.StatusConflict
	}
	if kind := note.KindOf(err); kind == note.BadData || kind == note.Mismatch {
		return http.StatusUnprocessableEntity
	}
	return http.StatusInternalServerError
}

// refuse logs an error, and returns the status and the body that tell of it.
func (s *Server) refuse(header http.Header, r *http.Request, err error) (int, []byte) {
	status, log := statusOf(err), s.options.Log.Warn
	switch {
	case status == http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case status == http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	case status >= http.StatusInternalServerError:
		log = s.options.Log.Error
	}
	log("refused", "method", r.Method, "path", r.URL.Path, "status", status, "error", err.Error())
	header.Set("Content-Type", jsonType)
	body, _ := json.Marshal(map[string]string{"error": err.Error()}) // any strings can be
	return status, append(body, '\n')
}

func (s *Server) sensorOf(r *http.Request) (*sensor, error) {
	if m := s.sensors[r.PathValue("name")]; m != nil {
		return m, nil
	}
	return nil, failure{http.StatusNotFound, note.Fail(note.Mismatch, "there is no model {name:quoted}; /v1/models lists them", r.PathValue("name"))}
}

// reading answers with what a function makes of a sensor in its turn, as JSON.
func (s *Server) reading(read func(*sensor) any) func(*http.Request) ([]byte, error) {
	return func(r *http.Request) ([]byte, error) {
		value, err := s.read(r, read)
		if err != nil {
			return nil, err
		}
		return json.Marshal(value)
	}
}

func (s *Server) read(r *http.Request, read func(*sensor) any) (value any, err error) {
	m, err := s.sensorOf(r)
	if err != nil {
		return nil, err
	}
	err = m.use(r.Context(), func() error {
		value = read(m)
		return nil
	})
	return value, err
}

func (m *sensor) summary() any { return m.stream.Summary().Spelled(note.InGo) }

func (s *Server) file(r *http.Request) ([]byte, error) {
	current, err := s.read(r, func(m *sensor) any { return m.current() })
	if err != nil {
		return nil, err
	}
	return current.(*mercer.Model).MarshalBinary()
}

func (s *Server) changing(what action, bodyOf func(*sensor, *http.Request) ([]byte, error)) func(*http.Request) ([]byte, error) {
	return func(r *http.Request) ([]byte, error) {
		m, err := s.sensorOf(r)
		if err != nil {
			return nil, err
		}
		body, err := bodyOf(m, r)
		if err != nil {
			return nil, err
		}
		return m.change(r.Context(), request{m.name, what, r.Header.Get("Idempotency-Key"), body})
	}
}

var errTooLong = failure{http.StatusRequestEntityTooLarge, note.Fail(note.TooLarge, "a body may have {size} MiB; send more requests, each with fewer rows", mostBody>>20)}

func readBody(_ *sensor, r *http.Request) ([]byte, error) {
	if r.ContentLength > mostBody {
		return nil, errTooLong
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, failure{http.StatusUnsupportedMediaType, errors.New("send the body without compression")}
	}
	body, err := io.ReadAll(r.Body)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, errTooLong
	}
	if err != nil {
		return nil, malformed("the body did not arrive whole: {cause}", err)
	}
	return body, nil
}

// withdrawal returns the lab value that a query names, as a body. It has the parameter "target" only if the model has several.
func withdrawal(m *sensor, r *http.Request) ([]byte, error) {
	query, row := r.URL.Query(), map[string]any{}
	target := query.Get("target")
	if len(m.like.Targets) == 1 {
		target = cmp.Or(target, m.like.Targets[0])
	}
	if !slices.Contains(m.like.Targets, target) {
		return nil, note.Fail(note.BadData, "the parameter target must name one of the model's, such as {target:quoted}", m.like.Targets[0])
	}
	for name := range query {
		if !slices.Contains(m.like.Targets, name) {
			row[name] = query.Get(name)
		}
	}
	row[target] = "<0" // any value will do, and no code for a blank is a bound
	return json.Marshal(row)
}
