package table

import (
	"context"

	"github.com/mercer/mercer/table/internal/inmemory"
	"github.com/mercer/mercer/table/internal/read"
	"github.com/mercer/mercer/table/internal/settings"
)

// A Stream is a [Source] that yields the rows of the standard input as they arrive, in memory that
// does not grow. It can be scanned only once.
type Stream struct{ stream read.Stream }

// NewStream waits for the header and the first row of the options' Stdin. Later rows cannot change how
// it is read, so their Like should be set; then the header may also be missing, as it is from
// tail -f. A long table gives a row once no reading can still belong to it. When ctx ends, so does the input, after its last whole row; a scan whose own context
// goes on then succeeds. The caller must call Close.
func NewStream(ctx context.Context, options Options) (*Stream, error) {
	s, err := settings.Parse(options)
	if err != nil {
		return nil, err
	}
	stream, err := read.OpenStream(ctx, s)
	if err != nil {
		return nil, err
	}
	return &Stream{stream}, nil
}

// Schema describes the columns.
func (s *Stream) Schema() *Schema { return s.stream.Schema() }

// Profile describes the rows that have been scanned, as [NotesOf] does. Neither may be called during the scan.
func (s *Stream) Profile() *Profile { return s.stream.Profile() }

// Scan yields whatever rows have arrived, so batches have any size. It fails at a row that is
// earlier than the one before, having yielded those above it.
func (s *Stream) Scan(ctx context.Context, yield func(*Batch) error) error {
	return s.stream.Scan(ctx, yield)
}

// Late returns the labels of a long table that have come after their own rows since it was last called,
// with their times and groups, or nil if none has. It may be called during the scan.
func (s *Stream) Late(ctx context.Context) (*Table, error) {
	long, isLong := s.stream.(interface {
		Late(context.Context) (*inmemory.Table, error)
	})
	if !isLong {
		return nil, nil
	}
	late, err := long.Late(ctx)
	if late == nil {
		return nil, err
	}
	return &Table{late}, nil
}

// Close frees what the stream holds. It leaves the input open.
func (s *Stream) Close() error { return s.stream.Close() }
