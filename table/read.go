package table

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
)

// decoded is what became of one chunk.
type decoded struct {
	part   int
	batch  *Batch
	seen   *tally
	bytes  int64 // in memory
	length int64 // in the file
	err    error
}

// number counts the rows from first on, and returns the number for the next.
func (d decoded) number(first int64, memory *slab.Slab) int64 {
	d.batch.rows = counting(slab.Make[int64](memory, d.batch.Len), first)
	for i := range d.seen.asides {
		d.seen.asides[i].before += first
	}
	return first + int64(d.batch.Len)
}

func (p *plan) read(ctx context.Context, keep []bool, times *timeline, yield func(decoded) error) error {
	var rows int64
	for _, part := range p.parts {
		read := p.readText
		if part.columnar != nil {
			read = p.readVectors
		}
		err := read(ctx, part, keep, func(d decoded) error {
			rows = d.number(rows, &p.memory)
			times.follow(d.batch)
			return yield(d)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// blockRows is a whole number of batches. If memory allows it spans a usual page of Parquet, so
// that a wide file need not hold one for every column.
func (s *settings) blockRows(columns int) int {
	batch := batchRows(columns)
	return batch * max(1, min(20_000/batch+1, int(share(s.MaxMemory)>>25)))
}

// readVectors decodes the columns of each block in parallel.
func (p *plan) readVectors(ctx context.Context, from *part, keep []bool, yield func(decoded) error) error {
	team, line := parallel.NewTeam(ctx, p.Threads), int64(1)
	for block, err := range from.columnar.Blocks(team, &p.memory, p.blockRows(len(p.schema.Columns))) {
		if err != nil {
			return cmp.Or(ctx.Err(), inFile(from.name, err))
		}
		rows := int64(block[0].Len())
		d := decoded{part: from.number, length: int64(float64(from.content.Size()) * float64(rows) / float64(from.columnar.Rows))}
		if d.batch, d.seen, err = p.decodeVectors(team, from, block, line, keep); err != nil {
			return err
		}
		d.bytes, line = d.batch.bytes(), line+rows
		if err := yield(d); err != nil {
			return err
		}
	}
	return nil
}

// readText decodes the chunks of a file in parallel and yields them in order.
func (p *plan) readText(ctx context.Context, from *part, keep []bool, yield func(decoded) error) error {
	text, err := from.text(p.settings)
	if err != nil {
		return inFile(from.name, err)
	}
	defer text.Close()
	chunks := delimited.NewChunker(text)
	if err := chunks.SkipTo(from.dataLine); err != nil {
		return inFile(from.name, err)
	}
	chunks.Delimiter = from.delimiter
	size := max(128<<10, min(2<<20, len(from.columnOf)<<11), int(min(512<<10, from.content.Size()/32)))

	working, stop := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	threads := min(parallel.NewTeam(ctx, p.Threads).Size(), 16)
	queue := make(chan chan decoded, 4*threads)
	var turn sync.Mutex
	finished := false
	// claim reads the next chunk and reserves its place in the queue.
	claim := func(buffer []byte) (chunk delimited.Chunk, result chan decoded, err error) {
		turn.Lock()
		defer turn.Unlock()
		if finished {
			return chunk, nil, nil
		}
		chunk, err = chunks.Next(buffer, size)
		result, finished = make(chan decoded, 1), err != nil
		select {
		case queue <- result:
			return chunk, result, err
		case <-working.Done():
			finished = true
			return chunk, nil, nil
		}
	}
	for range threads {
		workers.Go(func() {
			for chunk, result, err := claim(nil); result != nil; chunk, result, err = claim(chunk.Text) {
				d := decoded{part: from.number, err: inFile(from.name, err)}
				if err == nil {
					if d.batch, d.seen, d.err = p.decode(from, chunk, keep); d.err == nil {
						d.bytes, d.length = d.batch.bytes(), int64(len(chunk.Text))
					}
				}
				result <- d
			}
		})
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case result := <-queue:
			d := <-result
			if errors.Is(d.err, io.EOF) {
				return ctx.Err()
			} else if d.err != nil {
				return d.err
			}
			if err := yield(d); err != nil {
				return err
			}
		}
	}
}
