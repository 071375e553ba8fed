package bridge

import (
	"bytes"
	"context"
	"sync"

	"github.com/mercer/mercer"
	estimating "github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/table"
)

func init() {
	offer("track", track)
	offer("stream", startStream)
	offer("stream rows", inTurn(streamRows))
	offer("stream labels", inTurn(streamLabels))
	offer("stream model", inTurn(func(r *request, _ none, reply *Reply) (any, error) {
		return reply.hold((*mercer.Model)(model.New(r.model.stream.Content())), nil)
	}))
}

type trackOptions struct {
	mercer.RunOptions
	Turnaround *mercer.Turnaround
	Report     bool // the reply ends with the page
}

// track replies with the summary and its text, and holds the model that has learned.
func track(r *request, o trackOptions, reply *Reply) (any, error) {
	data, err := r.labelled(o.Resources, true)
	if err != nil {
		return nil, err
	}
	options := mercer.TrackOptions{StreamOptions: mercer.StreamOptions{RunOptions: o.RunOptions}, Turnaround: o.Turnaround, Late: r.unmatched()}
	result, learned, err := r.model.Track(r.ctx, data, reply.beside(), options)
	if err != nil {
		return nil, err
	}
	result.Warnings = result.Notes.Spell(asKeyword)
	reply.tell(result.Notes)
	if o.Report {
		var page bytes.Buffer
		err = report.Track(&page, r.model.Model, result, report.Options{Spelling: asKeyword})
		reply.Buffers = append(reply.Buffers, page.Bytes())
	}
	_, err = reply.hold(learned, err)
	return map[string]any{"summary": result, "text": result.String()}, err
}

// A stream is one that Python holds through a model of its own. Threads take turns with it.
type stream struct {
	*live.Stream
	turn   sync.Mutex
	events note.List // that Python has not been told of
}

func startStream(r *request, o mercer.RunOptions, reply *Reply) (_ any, err error) {
	s := new(stream)
	s.Stream, err = live.NewStream(context.Background(), (*model.Model)(r.model.Model), live.StreamOptions{
		Options:   estimating.Options{Continues: o.Continues, Level: o.Level, Spec: o.Spec},
		Resources: job.Resources(o.Resources), Follows: r.model.Like(false).HasCalendar(),
		OnEvent: func(e mercer.Event) { s.events = append(s.events, note.New(e.Kind, "{event}", e)) },
	})
	if _, err := reply.hold(r.model.Model, err); err != nil {
		return nil, err
	}
	reply.Model.stream = s
	return nil, nil
}

// inTurn makes an operation on a stream, whose events become the reply's notes.
func inTurn[Options any](do func(*request, Options, *Reply) (any, error)) func(*request, Options, *Reply) (any, error) {
	return func(r *request, o Options, reply *Reply) (any, error) {
		s := r.model.stream
		s.turn.Lock()
		defer s.turn.Unlock()
		value, err := do(r, o, reply)
		if err == nil {
			reply.tell(s.events)
			s.events = nil
		}
		return value, err
	}
}

// measured opens the request's frame, with its targets as the model takes them.
func (r *request) measured() (table.Source, error) {
	data, err := r.labelled(mercer.Resources{}, true)
	if err != nil {
		return nil, err
	}
	return r.model.Measured(r.ctx, data)
}

func streamRows(r *request, _ none, reply *Reply) (any, error) {
	data, err := r.measured()
	if err != nil {
		return nil, err
	}
	return nil, r.model.stream.Write(r.ctx, data, reply.beside())
}

func streamLabels(r *request, o struct{ Withdraws bool }, _ *Reply) (any, error) {
	sheet, err := r.measured()
	if err != nil {
		return nil, err
	}
	take, err := r.model.stream.CheckLabels(sheet, o.Withdraws)
	if err != nil {
		return nil, err
	}
	return take()
}
