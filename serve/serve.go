// Package serve runs many models' streams behind HTTP.
//
// A request is checked, then stored, then applied, and only then acknowledged. So a bad one changes nothing,
// and after a kill the stored ones give the very state that there was. docs/serve.md describes the routes.
package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/note"
)

// Options say how a [Server] runs.
type Options struct {
	// Store is the folder that keeps all that the server has acknowledged. It is made if it is missing.
	Store string
	// Token, if it is set, must come with each request for data. Without one the server takes only those of this machine.
	Token string
	// Replace starts a model afresh if the store has another of its name. By default that is an error.
	Replace bool
	// Level and Spec mean what they do in [mercer.RunOptions]. Limits that name a target apply to the models that have it.
	Level float64
	Spec  []mercer.Limits
	// Log is by default [slog.Default].
	Log *slog.Logger

	mostStored int // bytes, for a test of a full disk
}

// The limits, which the manual states.
const (
	mostBody, mostRows, mostCells = 4 << 20, 10_000, 1 << 20
	mostHeader                    = 16 << 10
	mostConnections               = 512
	// mostWaiting keeps one busy model from taking all the connections.
	mostWaiting = 128
	// The times to send the header, to send all, and to take the answer once it is ready; and that a connection may idle.
	headerTime, readTime, writeTime, idleTime = 5 * time.Second, 30 * time.Second, 30 * time.Second, time.Minute
	// drainTime is how long open requests may take once the server is asked to stop.
	drainTime = 1500 * time.Millisecond
	// leastToken is the length from which a token cannot be guessed.
	leastToken = 16
)

// A Server is an [http.Handler].
type Server struct {
	options Options
	store   *store
	sensors map[string]*sensor
	names   []string
	metrics *metrics
	handler http.Handler

	stopRefits context.CancelFunc
	saving     sync.WaitGroup
}

// Open returns a server of the models, by their names. One that the store knows goes on from there.
// The caller must call Close.
func Open(models map[string]*mercer.Model, options Options) (*Server, error) {
	if options.Store == "" {
		return nil, note.Fail(note.BadOption, "name a folder for the service's data with {@Store}")
	}
	if options.Token != "" && len(options.Token) < leastToken {
		return nil, note.Fail(note.BadOption, "the token needs at least {least} characters", leastToken)
	}
	if err := checkSpec(models, options.Spec); err != nil {
		return nil, err
	}
	options.Log = cmp.Or(options.Log, slog.Default())
	stored, err := openStore(options.Store, options.mostStored)
	if err != nil {
		return nil, err
	}
	refits, stop := context.WithCancel(context.Background())
	s := &Server{options: options, store: stored, sensors: map[string]*sensor{}, names: slices.Sorted(maps.Keys(models)), stopRefits: stop}
	s.metrics = newMetrics(s)
	if err := s.restore(refits, models); err != nil {
		stop()
		return nil, errors.Join(err, stored.close())
	}
	s.handler = s.routes()
	return s, nil
}

func checkSpec(models map[string]*mercer.Model, spec []mercer.Limits) error {
	known := map[string]bool{"": true}
	for _, m := range models {
		for _, target := range m.Targets() {
			known[target] = true
		}
	}
	for _, limits := range spec {
		if !known[limits.Target] {
			return note.Fail(note.BadOption, "{@Spec} names {name:quoted}, which is no model's target", limits.Target)
		}
	}
	return nil
}

// restore starts each model's sensor from its last snapshot, and applies the requests that were stored since.
func (s *Server) restore(refits context.Context, models map[string]*mercer.Model) (err error) {
	for _, name := range s.names {
		if s.sensors[name], err = s.newSensor(refits, name, models[name]); err != nil {
			return note.Fail(cmp.Or(note.KindOf(err), note.BadFile), "model {name:quoted}: {cause}", name, err)
		}
	}
	err = s.store.replay(func(number uint64, r request) {
		if sensor := s.sensors[r.model]; sensor != nil {
			sensor.replay(number, r)
		}
	})
	for _, sensor := range s.sensors {
		sensor.isLive = true
		sensor.publish()
	}
	return err
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

// CheckAddress reports whether the server may listen on an address: any but the loopback address needs a token.
func (o Options) CheckAddress(address string) error {
	if o.Token == "" && !isLoopback(address) {
		return note.Fail(note.BadOption, "other machines can reach {address}, so it needs a token: set MERCER_TOKEN, or pass {@TokenFile}", address)
	}
	return nil
}

// Serve answers on the listener until the context ends, and then lets open requests finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	if err := s.options.CheckAddress(listener.Addr().String()); err != nil {
		return errors.Join(err, listener.Close())
	}
	server := &http.Server{
		Handler: s, MaxHeaderBytes: mostHeader, ReadHeaderTimeout: headerTime, ReadTimeout: readTime, IdleTimeout: idleTime,
		ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, mostConnections)) }()
	s.options.Log.Info("listening", "url", "http://"+listener.Addr().String(), "models", len(s.names), "store", s.options.Store)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.options.Log.Info("stopping")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if server.Shutdown(draining) != nil {
		return server.Close()
	}
	return nil
}

// Close takes a snapshot of each model, so that the next start is quick, and closes the store.
func (s *Server) Close() error {
	s.stopRefits()
	for _, name := range s.names {
		s.sensors[name].close()
	}
	s.saving.Wait()
	return s.store.close()
}
