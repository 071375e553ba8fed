package serve

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A sensor is one model at work. One request at a time has its turn.
type sensor struct {
	server *Server
	name   string
	origin string        // see [snapshot]
	like   *table.Schema // how the model's log was read
	group  string
	log    *slog.Logger

	turn    chan struct{}
	waiting atomic.Int32
	counts  atomic.Pointer[counts] // which are read without a turn

	// These are for whoever has the turn.
	stream       *live.Stream
	rows, labels *table.RecordReader
	replies      []reply
	isLive       bool // the stored requests have been applied
	isClosed     bool
	isTorn       bool // a request was cut short, so only the store knows the state

	stored       []uint64 // the numbers of the requests since the last snapshot
	storedBytes  int
	savedRefits  int64
	snapshotting sync.Mutex // is held while a snapshot is written
	unsaved      []uint64   // under that lock: the requests of snapshots that failed
}

// A reply is what a request with an idempotency key was told.
type reply struct {
	Key    string `json:"key"`
	Digest string `json:"digest"` // of the request
	Body   []byte `json:"body"`
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func (s *Server) newSensor(refits context.Context, name string, given *mercer.Model) (*sensor, error) {
	origin := modelfile.Identity((*model.Model)(given).Content())
	m := &sensor{server: s, name: name, origin: origin, like: given.Like(true), group: given.Summary().Group, turn: make(chan struct{}, 1)}
	m.log = s.options.Log.With("model", name)
	current, err := m.restore(given)
	if err != nil {
		return nil, err
	}
	spec := slices.DeleteFunc(slices.Clone(s.options.Spec), func(l mercer.Limits) bool { return l.Target != "" && !slices.Contains(given.Targets(), l.Target) })
	m.stream, err = live.NewStream(refits, (*model.Model)(current), live.StreamOptions{
		Options:   estimate.Options{Level: s.options.Level, Spec: spec, Continues: !m.like.HasTime()},
		Resources: job.Resources{Threads: 1, Device: "cpu"}, // so that a refit leaves the other processors to the other models
		Follows:   m.like.HasCalendar(), OnEvent: m.tell,
	})
	m.newReaders(given.Summary().Features)
	return m, err
}

// restore returns the model as the store has it, which at first is the one that is given.
func (m *sensor) restore(given *mercer.Model) (*mercer.Model, error) {
	stored := m.server.store
	latest, err := stored.latest(m.name)
	switch {
	case err != nil:
		return nil, err
	case latest.Origin == m.origin:
		m.replies = latest.Replies
		return stored.load(latest)
	case latest.Origin != "" && !m.server.options.Replace:
		return nil, note.Fail(note.Mismatch, "the store has learned on from another model of this name; rename the file, or pass {@Replace} to start afresh from it")
	}
	var earlier []uint64
	if latest.Origin != "" {
		if earlier, err = stored.numbersOf(m.name); err != nil {
			return nil, err
		}
	}
	return given, stored.save(m.name, given, snapshot{Origin: m.origin}, earlier)
}

func (m *sensor) newReaders(inputs []string) {
	var group []string
	if m.group != "" {
		group = []string{m.group}
	}
	m.rows = table.NewRecordReader(m.like, slices.Concat(group, inputs))
	sheet := *m.like
	sheet.Columns = slices.DeleteFunc(slices.Clone(sheet.Columns), func(c table.Column) bool {
		return c.Type != table.Time && c.Name != m.group && !slices.Contains(sheet.Targets, c.Name)
	})
	if !sheet.HasTime() {
		sheet.Columns = append(sheet.Columns, table.Column{Name: live.AgoColumn, Type: table.Number})
		group = append(group, live.AgoColumn)
	}
	m.labels = table.NewRecordReader(&sheet, group)
}

func (m *sensor) tell(event model.Event) {
	if m.isLive {
		m.log.Warn("event", "kind", event.Kind, "when", event.When, "group", event.Group, "text", event.Text)
		m.server.metrics.events.WithLabelValues(m.name, string(event.Kind)).Inc()
	}
}

// use does some work in the sensor's turn.
func (m *sensor) use(ctx context.Context, work func() error) error {
	defer m.waiting.Add(-1)
	if m.waiting.Add(1) > mostWaiting {
		return failure{http.StatusTooManyRequests, note.Fail(note.TooLarge, "{most} requests are waiting for this model already; try again", mostWaiting)}
	}
	select {
	case m.turn <- struct{}{}:
	case <-ctx.Done():
		return failure{http.StatusServiceUnavailable, ctx.Err()}
	}
	defer func() { <-m.turn }()
	if m.isClosed || m.isTorn {
		return errStopping
	}
	return work()
}

var errStopping = failure{http.StatusServiceUnavailable, errors.New("the service is stopping; send the request again when it is back")}

// change checks, stores and applies a request, and returns the answer.
func (m *sensor) change(ctx context.Context, r request) (answer []byte, err error) {
	given, err := parseRecords(r.body) // which needs no turn
	if err != nil {
		return nil, err
	}
	err = m.use(ctx, func() error {
		if answer, err = m.repeated(r); answer != nil || err != nil {
			return err
		}
		take, err := m.check(r.action, given)
		if err != nil {
			return err
		}
		number, err := m.server.store.append(r)
		if err != nil {
			return failure{http.StatusInsufficientStorage, fmt.Errorf("the request could not be stored, so it has not been taken: %w", err)}
		}
		answer, err = m.apply(number, r, take)
		m.publish()
		m.snapshotIfDue()
		return err
	})
	return answer, err
}

// repeated returns the earlier answer to a request's idempotency key, or nil.
func (m *sensor) repeated(r request) ([]byte, error) {
	k := slices.IndexFunc(m.replies, func(earlier reply) bool { return earlier.Key == r.key })
	if k < 0 {
		return nil, nil
	}
	if m.replies[k].Digest != digest(r.encode()) {
		return nil, note.Fail(note.BadData, "another request has had this Idempotency-Key; give each its own")
	}
	return m.replies[k].Body, nil
}

// check returns the function that takes a request, and returns its answer.
func (m *sensor) check(what action, given records) (take func() ([]byte, error), _ error) {
	if what == takeRows && len(given.rows) == 0 {
		return func() ([]byte, error) { return []byte("[]\n"), nil }, nil
	}
	if what == takeRows {
		source, b, err := m.rows.Read(given.names, given.rows, given.comma)
		if err != nil {
			return nil, err
		}
		takeRows, err := m.stream.CheckRows(source.Schema(), b)
		return func() ([]byte, error) {
			cells, err := takeRows()
			if err != nil {
				return nil, err
			}
			return given.answer(m.keptColumns(), b, m.stream.OutputColumns(), cells), nil
		}, err
	}
	sheet, _, err := m.labels.Read(given.names, given.rows, given.comma)
	if err != nil {
		return nil, err
	}
	takeLabels, err := m.stream.CheckLabels(sheet, what == withdrawLabels)
	return func() ([]byte, error) {
		changed, err := takeLabels()
		return fmt.Appendf(nil, "{\"changed\":%d}\n", changed), err
	}, err
}

// keptColumns names the columns of a row that its answer repeats.
func (m *sensor) keptColumns() (names []string) {
	for _, part := range m.like.Time {
		names = append(names, part.Column)
	}
	if m.group != "" {
		names = append(names, m.group)
	}
	return names
}

// A sensor keeps the replies to its last mostReplies keys, unless they are over mostReplyBytes together.
const mostReplies, mostReplyBytes = 256, 1 << 20

func (m *sensor) apply(number uint64, r request, take func() ([]byte, error)) ([]byte, error) {
	m.stored = append(m.stored, number)
	m.storedBytes += len(r.body)
	answer, err := take()
	if errors.Is(err, context.Canceled) {
		m.isTorn = true
		return nil, errStopping
	}
	if err != nil {
		return nil, failure{http.StatusInternalServerError, err}
	}
	if r.key != "" {
		m.replies = append(m.replies, reply{r.key, digest(r.encode()), answer})
		kept, size := len(m.replies)-1, len(answer)
		for ; kept > 0 && len(m.replies)-kept < mostReplies && size < mostReplyBytes; kept-- {
			size += len(m.replies[kept-1].Body)
		}
		m.replies = m.replies[kept:]
	}
	return answer, nil
}

// replay applies a stored request again. One that failed then fails alike now, and must not keep the service from starting.
func (m *sensor) replay(number uint64, r request) {
	take := func() ([]byte, error) {
		given, err := parseRecords(r.body)
		if err != nil {
			return nil, err
		}
		take, err := m.check(r.action, given)
		if err != nil {
			return nil, err
		}
		return take()
	}
	if _, err := m.apply(number, r, take); err != nil {
		m.log.Error("a stored request could not be applied", "number", number, "error", err)
	}
}

// A snapshot is due after so many requests or bytes, or after a refit. That bounds the store, and the time that a start takes.
const snapshotRequests, snapshotBytes = 4096, 8 << 20

func (m *sensor) snapshotIfDue() {
	due := len(m.stored) >= snapshotRequests || m.storedBytes >= snapshotBytes || m.stream.Refits() > m.savedRefits
	if due && !m.isTorn && m.snapshotting.TryLock() {
		m.snapshot()
	}
}

// snapshot copies the model, and writes it while other requests have their turns. The caller has taken the lock, which this releases.
func (m *sensor) snapshot() {
	current, next := m.current(), snapshot{Origin: m.origin, Replies: slices.Clone(m.replies)}
	m.unsaved = append(m.unsaved, m.stored...)
	m.stored, m.storedBytes, m.savedRefits = nil, 0, m.stream.Refits()
	m.server.saving.Go(func() {
		defer m.snapshotting.Unlock()
		if err := m.server.store.save(m.name, current, next, m.unsaved); err != nil {
			m.log.Error("no snapshot could be written; the requests stay in the store", "error", err)
			return
		}
		m.unsaved = nil
	})
}

func (m *sensor) current() *mercer.Model { return (*mercer.Model)(model.New(m.stream.Content())) }

func (m *sensor) close() {
	m.turn <- struct{}{}
	defer func() { <-m.turn }()
	m.isClosed = true
	m.snapshotting.Lock()
	if m.isTorn || len(m.stored)+len(m.unsaved) == 0 {
		m.snapshotting.Unlock()
		return
	}
	m.snapshot()
}
