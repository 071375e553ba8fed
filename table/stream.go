package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/tableformat"
)

// A Stream is a [Source] that yields the rows of the standard input as they arrive, in memory that
// does not grow. It can be scanned only once.
type Stream struct {
	plan    *plan
	text    *textReader
	chunks  *delimited.Chunker
	json    *tableformat.Converter
	times   *timeline
	ended   func() error // of the context that stops the reading
	scanned bool
	whole   *File // if the format cannot be read until it has ended
}

// NewStream waits for the header and the first row of [Options.Stdin]. Later rows cannot change how
// it is read, so [Options.Like] should be set; then the header may also be missing, as it is from
// tail -f. When ctx ends, so does the input, after its last whole row; a scan whose own context
// goes on then succeeds. The caller must call Close.
func NewStream(ctx context.Context, options Options) (*Stream, error) {
	settings, err := options.parse()
	if err != nil {
		return nil, err
	}
	s := &Stream{ended: ctx.Err}
	p := &part{input: input{name: stdinName, info: identity(settings.stdin())}}
	if s.text, err = newTextReader(&interruptible{ctx: ctx, reader: settings.stdin()}, settings); err != nil {
		return nil, inFile(p.name, err)
	}
	if err := s.open(ctx, p, settings); err != nil {
		p.close()
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// identity returns the file behind a reader, if it is an ordinary one.
func identity(reader io.Reader) fs.FileInfo {
	if file, ok := reader.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info
		}
	}
	return nil
}

func (s *Stream) open(ctx context.Context, p *part, settings *settings) (err error) {
	if p.format, err = tableformat.Detect(s.text.start()); err != nil {
		return inFile(p.name, err)
	}
	if p.format.Binary() {
		p.format = tableformat.Text // until load has looked
		if err := p.load(ctx, s.text, settings); err != nil {
			return inFile(p.name, err)
		}
		s.whole, err = openParts(ctx, []*part{p}, settings)
		return err
	}
	if err := s.readHead(p, settings); err != nil {
		return inFile(p.name, err)
	}
	if s.plan, err = newPlan([]*part{p}, settings); err != nil {
		return err
	}
	s.plan.seen, s.times = newTally(len(s.plan.schema.Columns)), s.plan.newTimeline()
	_, first, err := s.plan.decode(p, p.head, nil)
	if err != nil {
		return err
	}
	return s.plan.check(first)
}

func (s *Stream) readHead(p *part, settings *settings) error {
	p.input.bom, s.chunks = s.text.bom, delimited.NewChunker(s.text)
	if p.format == tableformat.JSONLines {
		s.json = tableformat.ReadJSON(s.text, true)
		s.chunks = delimited.NewChunker(s.json)
	}
	s.chunks.Live = true
	head, err := readHead(s.chunks, func(head delimited.Chunk) bool {
		return s.json != nil || p.examine(head, settings) == nil && p.hasFirstRow(settings.Like)
	})
	if err != nil {
		return err
	}
	if s.json != nil {
		p.stated.Names = s.json.Names
	}
	if err := p.examine(head, settings); err != nil {
		return err
	}
	s.chunks.Unread(p.head)
	s.chunks.Delimiter = p.delimiter
	return nil
}

// hasFirstRow reports whether the lines so far show a table, and not just titles or units.
func (p *part) hasFirstRow(like *Schema) bool {
	records := recordsOf(p.head, p.delimiter, p.aligned)
	if len(records) == 0 || len(records) >= 5 {
		return len(records) > 0
	}
	last := records[len(records)-1]
	named := p.written != nil
	if like != nil {
		named = slices.ContainsFunc(p.names, func(name string) bool { return like.index(name) >= 0 })
	}
	return named && last.hasValue() && !last.comment
}

// Schema describes the columns.
func (s *Stream) Schema() *Schema {
	if s.whole != nil {
		return s.whole.Schema()
	}
	return &s.plan.schema
}

// Profile describes the rows that have been scanned. It must not be called during the scan.
func (s *Stream) Profile() *Profile {
	if s.whole != nil {
		return s.whole.Profile()
	}
	if s.json != nil {
		s.plan.parts[0].stated.Notes = s.json.Notes
	}
	return s.plan.describe(s.plan.seen, s.times, s.times)
}

// Scan yields whatever rows have arrived, so batches have any size. It fails at a row that is
// earlier than the one before, having yielded those above it.
func (s *Stream) Scan(ctx context.Context, yield func(*Batch) error) error {
	return s.transcribe(request{}).scan(ctx, yield)
}

func (s *Stream) transcribe(asked request) *transcript {
	if s.whole != nil {
		return s.whole.transcribe(asked)
	}
	t := s.plan.transcript()
	t.isLive = true
	t.scan = func(ctx context.Context, yield func(*Batch) error) error {
		if s.scanned {
			return errors.New("live input can be read only once; save it to a file")
		}
		s.scanned = true
		var chunk delimited.Chunk
		for ctx.Err() == nil {
			var err error
			if chunk, err = s.chunks.Next(chunk.Text, 1<<20); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil && errors.Is(err, s.ended()) {
				return ctx.Err()
			} else if err != nil {
				return inFile(stdinName, err)
			}
			var d decoded
			if d.batch, d.seen, err = s.plan.decode(s.plan.parts[0], chunk, asked.columns); err != nil {
				return err
			}
			d.number(s.plan.seen.rows, &s.plan.memory)
			s.plan.seen.add(d.seen)
			t.asides = append(t.asides, d.seen.asides...)
			if err := s.yieldInOrder(d.batch, yield); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	return t
}

func (s *Stream) yieldInOrder(b *Batch, yield func(*Batch) error) error {
	var refusal error
	if s.times.follow(b); s.times.backward.count > 0 {
		i := slices.Index(b.places, s.times.backward.place)
		refusal = fmt.Errorf("%s: the time runs backwards, to %s; live input must be in time order, so sort it or name it as a file",
			b.Where(i), b.moment(i).Format(time.DateTime))
		b = b.Slice(0, i)
	}
	if b.Len > 0 {
		if err := yield(b); err != nil {
			return err
		}
	}
	return refusal
}

// Close frees what the stream holds. It leaves the input open.
func (s *Stream) Close() error {
	if s.whole != nil {
		return errors.Join(s.whole.Close(), s.text.Close())
	}
	return s.text.Close()
}
