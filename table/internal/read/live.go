package read

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/decode"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/infer"
	"github.com/mercer/mercer/table/internal/profile"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/timeline"
	"github.com/mercer/mercer/table/internal/transcript"
)

// A live stream yields rows as they arrive, in memory that does not grow.
type live struct {
	input   *recognise.Live
	plan    *infer.Plan
	seen    *tally.Tally
	times   *timeline.Timeline
	ended   func() error // of the context that stops the reading
	scanned bool
	buffer  []byte
	halves  []delimited.Chunk // of a chunk that could not be read; the last comes next
}

// liveChunk is the most bytes that a batch is made of, where many rows have arrived at once.
const liveChunk = 1 << 20

// lenientChunk is the same for a run that sets rows aside. That one learns from its rows, which is slow,
// and it can only save or stop between batches.
const lenientChunk = 4 << 10

func openLive(ctx context.Context, input *recognise.Live, s *settings.Parsed) (Stream, error) {
	l, err := newLive(ctx.Err, input, s)
	if err != nil {
		return nil, err
	}
	return l.pivoted(s)
}

func newLive(ended func() error, input *recognise.Live, s *settings.Parsed) (*live, error) {
	plan, err := guess(recognise.Files{input.File}, s)
	if err != nil {
		return nil, err
	}
	l := &live{input: input, plan: plan, seen: tally.New(len(plan.Schema.Columns)), times: plan.NewTimeline(), ended: ended}
	if input.IsLenient() {
		return l, nil
	}
	return l, plan.CheckHead()
}

func (l *live) Schema() *frame.Schema { return &l.plan.Schema }
func (l *live) Close() error          { return l.input.Close() }

func (l *live) describe() (*profile.Profile, note.List) {
	l.input.Refresh()
	return profile.Describe(l.plan, l.seen, l.times, l.times)
}

func (l *live) Profile() *profile.Profile {
	described, _ := l.describe()
	return described
}

func (l *live) Notes() note.List {
	_, notes := l.describe()
	return notes.With(l.input.AsideNotes()...)
}

func (l *live) Scan(ctx context.Context, yield func(*frame.Batch) error) error {
	return l.Transcribe(transcript.Request{}).Scan(ctx, yield)
}

func (l *live) Transcribe(asked transcript.Request) *transcript.Transcript {
	t := newTranscript(l.plan, l.seen)
	t.IsLive = true
	t.Scan = func(ctx context.Context, yield func(*frame.Batch) error) error {
		return l.read(ctx, asked.Columns, func(piece decode.Piece) error {
			t.Asides = append(t.Asides, piece.Asides...)
			return l.yieldInOrder(piece.Batch, yield)
		})
	}
	return t
}

func (l *live) read(ctx context.Context, keep []bool, yield func(decode.Piece) error) error {
	if l.scanned {
		return note.Fail(note.BadData, "live input can be read only once; save it to a file")
	}
	l.scanned = true
	for ctx.Err() == nil {
		piece, err := l.next(&l.plan.Plan, keep)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && errors.Is(err, l.ended()):
			return ctx.Err()
		case err != nil:
			return err
		}
		if err := yield(piece); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// next waits for more rows, and decodes them by a plan.
func (l *live) next(plan *decode.Plan, keep []bool) (decode.Piece, error) {
	next := l.nextStrict
	if l.input.IsLenient() {
		next = l.nextSound
	}
	piece, err := next(plan, keep)
	if err != nil {
		return piece, err
	}
	plan.Number(piece, l.seen.Rows)
	l.seen.Add(piece.Seen)
	return piece, nil
}

func (l *live) nextStrict(plan *decode.Plan, keep []bool) (decode.Piece, error) {
	chunk, err := l.nextChunk()
	if err != nil {
		return decode.Piece{}, err
	}
	return plan.Decode(plan.Parts[0], chunk, keep)
}

func (l *live) nextChunk() (delimited.Chunk, error) {
	size := liveChunk
	if l.input.IsLenient() {
		size = lenientChunk
	}
	chunk, err := l.input.Chunks.Next(l.buffer, size)
	l.buffer = chunk.Text
	return chunk, frame.InFile(l.input.Name, err)
}

// yieldInOrder fails at a row that is earlier than the one before, having yielded those above it.
func (l *live) yieldInOrder(b *frame.Batch, yield func(*frame.Batch) error) error {
	l.times.Follow(b)
	var refusal error
	if back := l.times.Backward; back.Count > 0 && !l.input.IsLenient() {
		i := slices.Index(frame.OriginOf(b).Places, back.Place)
		refusal = note.Fail(note.BadData, "{place}: the time runs backwards, to {time}; live input must be in time order, so sort it or name it as a file",
			b.Where(i), frame.MomentOf(b, i))
		b = b.Slice(0, i)
	}
	if b.Len > 0 {
		if err := yield(b); err != nil {
			return err
		}
	}
	return refusal
}
