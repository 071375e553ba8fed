package read

import (
	"context"
	"errors"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/profile"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/transcript"
)

// A Stream is the standard input as a source.
type Stream interface {
	frame.Source
	transcript.Transcriber
	Profile() *profile.Profile
	Notes() note.List
	Close() error
}

// OpenStream waits for the header and the first row, or for the end of a format that cannot be read
// before. The input ends when ctx does. The caller must call Close.
func OpenStream(ctx context.Context, s *settings.Parsed) (Stream, error) {
	input, err := recognise.OpenLive(ctx, s)
	if err != nil {
		return nil, err
	}
	var stream Stream
	if input.Chunks == nil {
		stream, err = openWhole(ctx, input, s)
	} else {
		stream, err = openLive(ctx, input, s)
	}
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	return stream, nil
}

// A whole stream is one that has ended, and is read as a file. It offers no more than a live one does.
type whole struct {
	file  *File
	input *recognise.Live
}

func openWhole(ctx context.Context, input *recognise.Live, s *settings.Parsed) (Stream, error) {
	file, err := openRecognised(ctx, recognise.Files{input.File}, s)
	return whole{file, input}, err
}

func (w whole) Schema() *frame.Schema     { return w.file.Schema() }
func (w whole) Profile() *profile.Profile { return w.file.Profile() }
func (w whole) Notes() note.List          { return w.file.Notes() }

func (w whole) Scan(ctx context.Context, yield func(*frame.Batch) error) error {
	return w.file.Scan(ctx, yield)
}

func (w whole) Transcribe(asked transcript.Request) *transcript.Transcript {
	return w.file.Transcribe(asked)
}

func (w whole) Close() error {
	w.file.Close()
	return w.input.Close()
}
