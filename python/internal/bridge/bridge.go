// Package bridge answers the Python package's requests. A request is a list of buffers in Python's
// memory: JSON, then the arrays of its columns, then files. No buffer is kept after the answer.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"syscall"

	"github.com/mercer/mercer/internal/solve"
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
			h = header{Error: fmt.Sprint("a bug in mercer: ", cause), Kind: "bug"}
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

func failure(err error) header {
	h := header{Error: err.Error(), Kind: "value"}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		h.Kind, h.Errno = "os", int(errno)
	} else if _, ok := errors.AsType[*solve.MemoryError](err); ok {
		h.Kind = "memory"
	}
	return h
}
