// Package bridge answers the Python package's requests. A request is a list of buffers in Python's
// memory: JSON, then the arrays of its columns, then files. No buffer is kept after the answer.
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
	Columns []column
	Options json.RawMessage // those of the operation, with Go's names

	ctx   context.Context
	model *Model
	data  *table.Table
	files [][]byte
}

// A Reply is JSON followed by arrays or files, and the model if the request made one.
type Reply struct {
	Buffers [][]byte
	Model   *Model
}

type header struct {
	Value any    `json:"value"`
	Error string `json:"error,omitempty"`
	Kind  string `json:"kind,omitempty"` // of the error
	Errno int    `json:"errno,omitempty"`
}

// Answer carries out a request, on a model if it needs one. Failures, panics too, are in the reply's JSON.
func Answer(ctx context.Context, model *Model, buffers [][]byte) (reply Reply) {
	var h header
	defer func() {
		if cause := recover(); cause != nil {
			h = failure(note.Fail(note.Bug, "a bug in mercer: {cause}", cause))
		}
		text, err := json.Marshal(h)
		if err != nil {
			text, _ = json.Marshal(failure(err)) // it has only strings
		}
		reply.Buffers = append([][]byte{text}, reply.Buffers...)
	}()
	r := &request{ctx: ctx, model: model}
	err := json.Unmarshal(buffers[0], r)
	if err == nil {
		r.data, r.files, err = readTable(r.Columns, buffers[1:])
	}
	if err == nil {
		h.Value, err = operations[r.Op](r, &reply)
	}
	if err != nil {
		h = failure(err)
	}
	return reply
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
