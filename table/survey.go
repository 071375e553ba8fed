package table

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/parallel"
)

// A survey is the outcome of reading every row by a plan.
type survey struct {
	seen    *tally
	parts   []*tally
	times   *timeline
	batches []*Batch // if all fit in memory
	fits    bool
}

// settle surveys the files until the plan agrees with what is in them. The first survey does
// unless the first rows misled.
func (p *plan) settle(ctx context.Context) (*survey, error) {
	for round := 0; ; round++ {
		found, err := p.survey(ctx)
		if err != nil {
			return nil, err
		}
		changed := false
		if round < 4 {
			for i, part := range p.parts {
				changed = p.reviseMarks(part, found.parts[i]) || changed
			}
			changed = p.reviseTypes(found.seen) || changed
			changed = p.reviseOrder(found.seen) || p.reviseMending(found.times) || changed
		}
		if changed {
			continue
		}
		for i, part := range p.parts {
			if err := p.checkMarks(part, found.parts[i]); err != nil {
				return nil, err
			}
		}
		p.seen = found.seen
		p.findCodes(found.seen)
		p.markEmpty(found.seen)
		return found, p.check(found.seen)
	}
}

// markEmpty finds the columns that hold nothing but codes.
func (p *plan) markEmpty(seen *tally) {
	for j := range p.schema.Columns {
		column := &p.schema.Columns[j]
		if _, n := seen.columns[j].values(column); n == 0 && column.Type == Number && !p.fixedType[j] {
			column.Type = Empty
		}
	}
}

func (p *plan) survey(ctx context.Context) (*survey, error) {
	columns := len(p.schema.Columns)
	found := &survey{seen: newTally(columns), times: p.newTimeline(), fits: true}
	for range p.parts {
		found.parts = append(found.parts, newTally(columns))
	}
	room, unread := share(p.MaxMemory), int64(0)
	for _, part := range p.parts {
		unread += part.content.Size()
	}
	err := p.read(ctx, nil, found.times, func(d decoded) error {
		found.parts[d.part].add(d.seen)
		room, unread = room-d.bytes, max(0, unread-d.length)
		// Giving up as soon as it is clearly hopeless spares the memory.
		if !found.fits || float64(room) < 0.5*float64(unread)*float64(d.bytes)/float64(max(d.length, 64<<10)) {
			found.batches, found.fits = nil, false
		} else {
			found.batches = append(found.batches, d.batch)
		}
		return nil
	})
	for _, seen := range found.parts {
		found.seen.add(seen)
	}
	return found, err
}

// decoded is what became of one chunk.
type decoded struct {
	part   int
	batch  *Batch
	seen   *tally
	bytes  int64 // in memory
	length int64 // as text
	err    error
}

// number counts the rows from first on, and returns the number for the next.
func (d decoded) number(first int64) int64 {
	d.batch.rows = countFrom(first, d.batch.Len)
	for i := range d.seen.asides {
		d.seen.asides[i].before += first
	}
	return first + int64(d.batch.Len)
}

func (p *plan) read(ctx context.Context, keep []bool, times *timeline, yield func(decoded) error) error {
	var rows int64
	for _, part := range p.parts {
		err := p.readPart(ctx, part, keep, func(d decoded) error {
			rows = d.number(rows)
			times.follow(d.batch)
			return yield(d)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readPart decodes the chunks of a file in parallel and yields them in order.
func (p *plan) readPart(ctx context.Context, from *part, keep []bool, yield func(decoded) error) error {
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
	size := max(128<<10, min(2<<20, len(from.columnOf)<<11))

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
