package sorting

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/table/internal/frame"
)

// A Sorter puts any number of rows in order. Those that fill its memory go to disk as a sorted
// run, and a scan merges the runs.
type Sorter struct {
	by      Order
	memory  int64
	pending []*frame.Batch
	bytes   int64
	disk    *spool.Spool
	runs    []*io.SectionReader
	files   []string
}

// NewSorter returns a sorter that holds about so many bytes. The caller must call Close.
func NewSorter(by Order, memory int64) *Sorter {
	// Sorting holds the rows twice more: joined, and in order.
	return &Sorter{by: by, memory: memory / 2, disk: spool.New(0)}
}

// Reordered yields the rows of scan in another order.
func Reordered(ctx context.Context, by Order, memory int64, scan frame.Scan, yield func(*frame.Batch) error) error {
	s := NewSorter(by, memory)
	defer s.Close()
	if err := scan(s.Add); err != nil {
		return err
	}
	return s.Scan(ctx, yield)
}

// Add takes more rows.
func (s *Sorter) Add(b *frame.Batch) error {
	if b.Len == 0 {
		return nil
	}
	if s.bytes > s.memory {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.pending = append(s.pending, b)
	s.files = frame.OriginOf(b).Files
	s.bytes += frame.Bytes(b)
	return nil
}

// Close frees the disk. The sorter may be nil.
func (s *Sorter) Close() {
	if s != nil {
		_ = s.disk.Close()
	}
}

func (s *Sorter) spill() error {
	run := Sorted(s.by, s.pending...)
	s.pending, s.bytes = nil, 0
	start := s.disk.Size()
	if err := writeRun(s.disk, run); err != nil {
		return fmt.Errorf("sorting the rows on disk: %w", err)
	}
	s.runs = append(s.runs, s.disk.Since(start))
	return nil
}

// Scan yields all rows in order. It can be called again.
func (s *Sorter) Scan(ctx context.Context, yield func(*frame.Batch) error) error {
	if len(s.runs) == 0 {
		if len(s.pending) == 0 {
			return nil
		}
		return yield(Sorted(s.by, s.pending...))
	}
	if len(s.pending) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	var cursors []*cursor
	for _, run := range s.runs {
		cursors = append(cursors, newCursor(run))
	}
	for ctx.Err() == nil {
		for _, c := range cursors {
			if err := c.refill(s.files); err != nil {
				return err
			}
		}
		cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.block.Len == 0 })
		if len(cursors) == 0 {
			break
		}
		if err := yield(s.merge(cursors)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// merge takes the rows up to the earliest end of a block, which no unread row can precede.
func (s *Sorter) merge(cursors []*cursor) *frame.Batch {
	end := func(c *cursor) rank { return s.by(c.block, c.block.Len-1) }
	bound := end(slices.MinFunc(cursors, func(a, b *cursor) int { return end(a).compare(end(b)) }))
	var parts []*frame.Batch
	for _, c := range cursors {
		if n := sort.Search(c.block.Len, func(i int) bool { return s.by(c.block, i).compare(bound) > 0 }); n > 0 {
			parts = append(parts, c.block.Slice(0, n))
			c.block = c.block.Slice(n, c.block.Len)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return Sorted(s.by, parts...)
}
