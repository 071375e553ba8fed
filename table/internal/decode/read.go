package decode

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/timeline"
)

// Read yields every row in the order of the files, after times has followed it. It also keeps as
// written the columns that keep marks, which may be nil.
func (p *Plan) Read(ctx context.Context, keep []bool, times *timeline.Timeline, yield func(Piece) error) error {
	var rows int64
	for _, part := range p.Parts {
		read := p.readText
		if part.Columnar != nil {
			read = p.readVectors
		}
		err := read(ctx, part, keep, func(piece Piece) error {
			rows = p.Number(piece, rows)
			times.Follow(piece.Batch)
			return yield(piece)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readVectors decodes the columns of each block in parallel.
func (p *Plan) readVectors(ctx context.Context, from *Part, keep []bool, yield func(Piece) error) error {
	team := parallel.NewTeam(ctx, p.Settings.Threads)
	line := int64(1)
	for block, err := range from.Columnar.Blocks(team, &p.Memory, p.Settings.BlockRows(len(p.Schema.Columns))) {
		if err != nil {
			return cmp.Or(ctx.Err(), frame.InFile(from.Name, err))
		}
		rows := int64(block[0].Len())
		piece, err := p.decodeVectors(team, from, block, line, keep)
		if err != nil {
			return err
		}
		piece.Length = int64(float64(from.Size()) * float64(rows) / float64(from.Columnar.Rows))
		line += rows
		if err := yield(piece); err != nil {
			return err
		}
	}
	return nil
}

// chunkSize gives a wide file enough rows to outweigh the work for each column, and a long file
// fewer chunks, though still enough to share out.
func chunkSize(from *Part) int {
	const (
		least       = 128 << 10
		perColumn   = 2 << 10
		mostIfWide  = 2 << 20
		leastChunks = 32
		mostIfLong  = 512 << 10
	)
	return max(least, min(mostIfWide, perColumn*len(from.ColumnOf)), int(min(mostIfLong, from.Size()/leastChunks)))
}

const (
	// mostWorkers bounds the chunks in memory. They are cut one at a time, so more would wait.
	mostWorkers = 16
	// chunksAhead is how far each worker may get ahead of the rows' consumer.
	chunksAhead = 4
)

// readText decodes the chunks of a file in parallel and yields them in order.
func (p *Plan) readText(ctx context.Context, from *Part, keep []bool, yield func(Piece) error) error {
	chunks, text, err := from.Rows()
	if err != nil {
		return frame.InFile(from.Name, err)
	}
	defer text.Close()

	working, stop := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	team := parallel.NewTeam(ctx, p.Settings.Threads)
	threads := min(team.Size(), mostWorkers)
	q := &chunkQueue{plan: p, from: from, keep: keep, chunks: chunks, results: make(chan chan outcome, chunksAhead*threads)}
	for range threads {
		workers.Go(func() { q.work(working, team) })
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case result := <-q.results:
			next := <-result
			if errors.Is(next.err, io.EOF) {
				return ctx.Err()
			}
			if next.err != nil {
				return next.err
			}
			if err := yield(next.piece); err != nil {
				return err
			}
		}
	}
}

// A chunkQueue deals the chunks of a file out to workers, and lines up their results.
type chunkQueue struct {
	plan    *Plan
	from    *Part
	keep    []bool
	results chan chan outcome

	turn     sync.Mutex // guards what follows
	chunks   *delimited.Chunker
	finished bool
}

type outcome struct {
	piece Piece
	err   error
}

func (q *chunkQueue) work(ctx context.Context, team parallel.Team) {
	var buffer []byte
	for {
		chunk, result := q.claim(ctx, buffer)
		if result == nil {
			return
		}
		var o outcome
		o.err = team.Guard(func() (err error) {
			o.piece, err = q.plan.Decode(q.from, chunk, q.keep)
			return err
		})
		o.piece.Length = int64(len(chunk.Text))
		result <- o
		buffer = chunk.Text
	}
}

// claim reads the next chunk and reserves its place in the queue. Without one, the result is nil.
func (q *chunkQueue) claim(ctx context.Context, buffer []byte) (delimited.Chunk, chan<- outcome) {
	q.turn.Lock()
	defer q.turn.Unlock()
	if q.finished {
		return delimited.Chunk{}, nil
	}
	chunk, err := q.chunks.Next(buffer, chunkSize(q.from))
	result := make(chan outcome, 1)
	select {
	case q.results <- result:
		if err == nil {
			return chunk, result
		}
		result <- outcome{err: frame.InFile(q.from.Name, err)}
	case <-ctx.Done():
	}
	q.finished = true
	return delimited.Chunk{}, nil
}
