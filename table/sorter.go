package table

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/mercer/mercer/internal/spool"
)

// A sorter puts any number of rows in order. Those that fill its memory go to disk as a sorted
// run, and a scan merges the runs.
type sorter struct {
	by      order
	memory  int64
	pending []*Batch
	bytes   int64
	disk    *spool.Spool
	runs    []*io.SectionReader
	files   []string
}

func newSorter(by order, memory int64) *sorter {
	// Sorting holds the rows twice more: joined, and in order.
	return &sorter{by: by, memory: memory / 2, disk: spool.New(0)}
}

// reordered yields the rows of scan in another order.
func reordered(ctx context.Context, by order, memory int64, scan func(func(*Batch) error) error, yield func(*Batch) error) error {
	s := newSorter(by, memory)
	defer s.close()
	if err := scan(s.add); err != nil {
		return err
	}
	return s.scan(ctx, yield)
}

func (s *sorter) add(b *Batch) error {
	if b.Len == 0 {
		return nil
	}
	if s.bytes > s.memory {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.pending, s.files = append(s.pending, b), b.files
	s.bytes += b.bytes()
	return nil
}

func (s *sorter) close() {
	if s != nil {
		_ = s.disk.Close()
	}
}

// A storedBatch is a Batch with the exported fields that gob needs.
type storedBatch struct {
	Len                      int
	Time, Wall, Rows, Places []int64
	Numbers                  [][]float64
	Strings, Written         [][]string
}

func (s *sorter) spill() (err error) {
	run := sorted(concatenated(s.pending), s.by)
	// A merge holds one block of each run.
	block := max(16, run.Len/512)
	s.pending, s.bytes = nil, 0
	start := s.disk.Size()
	buffered := bufio.NewWriterSize(s.disk, 1<<18)
	encoder := gob.NewEncoder(buffered)
	for lo := 0; lo < run.Len && err == nil; lo += block {
		b := run.Slice(lo, min(run.Len, lo+block))
		stored := storedBatch{Len: b.Len, Time: b.Time, Wall: b.wall, Rows: b.rows, Places: b.places}
		for _, c := range b.Columns {
			stored.Numbers, stored.Strings, stored.Written = append(stored.Numbers, c.Numbers), append(stored.Strings, c.Strings), append(stored.Written, c.written)
		}
		err = encoder.Encode(stored)
	}
	if err = cmp.Or(err, buffered.Flush()); err != nil {
		return fmt.Errorf("sorting the rows on disk: %w", err)
	}
	s.runs = append(s.runs, s.disk.Since(start))
	return nil
}

// A cursor is the unmerged rows of a run's current block.
type cursor struct {
	decoder *gob.Decoder
	block   *Batch
}

// refill reads the next block if this one is used up, and leaves it empty at the end of the run.
func (c *cursor) refill(files []string) error {
	if c.block.Len > 0 {
		return nil
	}
	var stored storedBatch
	if err := c.decoder.Decode(&stored); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	c.block = &Batch{Len: stored.Len, Time: stored.Time, wall: stored.Wall, rows: stored.Rows, places: stored.Places, files: files}
	for j := range stored.Numbers {
		c.block.Columns = append(c.block.Columns, Values{stored.Numbers[j], stored.Strings[j], stored.Written[j]})
	}
	return nil
}

// scan yields all rows in order. It can be called again.
func (s *sorter) scan(ctx context.Context, yield func(*Batch) error) error {
	if len(s.runs) == 0 {
		if len(s.pending) == 0 {
			return nil
		}
		return yield(sorted(concatenated(s.pending), s.by))
	}
	if len(s.pending) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	var cursors []*cursor
	for _, run := range s.runs {
		cursors = append(cursors, &cursor{gob.NewDecoder(io.NewSectionReader(run, 0, run.Size())), &Batch{}})
	}
	for ctx.Err() == nil {
		for _, c := range cursors {
			if err := c.refill(s.files); err != nil {
				return err
			}
		}
		if cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.block.Len == 0 }); len(cursors) == 0 {
			break
		}
		if err := yield(s.merge(cursors)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// merge takes the rows up to the earliest end of a block, which no unread row can precede.
func (s *sorter) merge(cursors []*cursor) *Batch {
	end := func(c *cursor) rank { return s.by(c.block, c.block.Len-1) }
	bound := end(slices.MinFunc(cursors, func(a, b *cursor) int { return end(a).compare(end(b)) }))
	var parts []*Batch
	for _, c := range cursors {
		if n := sort.Search(c.block.Len, func(i int) bool { return s.by(c.block, i).compare(bound) > 0 }); n > 0 {
			parts, c.block = append(parts, c.block.Slice(0, n)), c.block.Slice(n, c.block.Len)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return sorted(concatenated(parts), s.by)
}
