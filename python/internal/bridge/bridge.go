// Package bridge answers the Python package's requests. A request is a list of buffers in Python's
// memory: JSON, then the arrays of its frames' columns, then files. A reply has the same three parts.
// No buffer is kept after the answer.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"syscall"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

type request struct {
	Op      string
	Options json.RawMessage // those of the operation, with Go's names
	input

	ctx   context.Context
	model *Model
	files [][]byte
}

// A Reply is JSON followed by arrays or files, and the model if the request made one.
type Reply struct {
	Buffers [][]byte
	Model   *Model

	header header
	input  *input // of the request
	result *table.Result
	known  note.List // that an earlier reply has told
}

type header struct {
	Value any          `json:"value"`
	Notes []spelled    `json:"notes,omitempty"`
	Table *tableHeader `json:"table,omitempty"`
	Roles *roles       `json:"roles,omitempty"` // of the reply's model

	Error string `json:"error,omitempty"`
	Kind  string `json:"kind,omitempty"` // of the error
	Errno int    `json:"errno,omitempty"`
}

// A spelled note names options as Python's keywords.
type spelled struct {
	Kind note.Kind `json:"kind"`
	Text string    `json:"text"`
	Rows any       `json:"rows,omitempty"` // how many it is about, if it says
}

// tell adds notes, of which Python raises those that matter as warnings.
func (reply *Reply) tell(notes note.List) {
	for _, n := range notes {
		reply.header.Notes = append(reply.header.Notes, spelled{n.Kind, n.Spell(asKeyword), n.Fields["rows"]})
	}
}

// Answer carries out a request, on a model if it needs one. Failures, panics too, are in the reply's JSON.
func Answer(ctx context.Context, model *Model, buffers [][]byte) (reply Reply) {
	defer func() {
		if cause := recover(); cause != nil {
			reply = Reply{header: failure(note.Fail(note.Bug, "a bug in mercer: {cause}", cause))}
		}
		text, err := json.Marshal(reply.header)
		if err != nil {
			text, _ = json.Marshal(failure(err)) // it has only strings
		}
		reply = Reply{Buffers: append([][]byte{text}, reply.Buffers...), Model: reply.Model}
	}()
	r := &request{ctx: ctx, model: model}
	defer r.close()
	if err := r.answer(buffers, &reply); err != nil {
		return Reply{header: failure(err)}
	}
	return reply
}

func (r *request) answer(buffers [][]byte, reply *Reply) (err error) {
	if err := json.Unmarshal(buffers[0], r); err != nil {
		return err
	}
	reply.input = &r.input
	r.files = r.takeFrames(buffers[1:])
	reply.header.Value, err = operations[r.Op](r, reply)
	if err == nil && reply.result != nil {
		reply.attachResult()
	}
	return err
}

// failure words an error for Python, and chooses its exception.
func failure(err error) header {
	h := header{Error: note.Spell(err, asKeyword), Kind: "value"}
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	switch kind := note.KindOf(err); {
	case kind == note.Bug:
		h.Kind = "bug"
	case fromSystem:
		h.Kind = "os"
		h.Errno = int(errno)
	case kind == note.TooLarge:
		h.Kind = "memory"
	}
	return h
}
