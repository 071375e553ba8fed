package recognise

import (
	"context"
	"io"
)

// An interruptible reader gives up on a blocked read when its context ends.
type interruptible struct {
	ctx    context.Context
	reader io.Reader
	buffer []byte // an abandoned read must not write into the caller's
}

func (r *interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if len(r.buffer) < len(p) {
		r.buffer = make([]byte, len(p))
	}
	var n int
	buffer := r.buffer[:len(p)]
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.reader.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buffer[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
