package sorting

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"

	"github.com/mercer/mercer/table/internal/frame"
)

// A merge holds one block of each run, so blocksInRun runs merge in the memory that one took.
const (
	blocksInRun    = 512
	leastBlockRows = 16
	writeBuffer    = 256 << 10
)

// A storedBlock is a batch with the exported fields that gob needs.
type storedBlock struct {
	Len     int
	Time    []int64
	Origin  frame.Origin // without the files, which all blocks share
	Columns []storedColumn
}

type storedColumn struct {
	Numbers          []float64
	Strings, Written []string
	Qualifiers       []frame.Qualifier
}

func writeRun(w io.Writer, run *frame.Batch) error {
	buffered := bufio.NewWriterSize(w, writeBuffer)
	encoder := gob.NewEncoder(buffered)
	size := max(leastBlockRows, run.Len/blocksInRun)
	for lo := 0; lo < run.Len; lo += size {
		b := run.Slice(lo, min(run.Len, lo+size))
		stored := storedBlock{Len: b.Len, Time: b.Time, Origin: *frame.OriginOf(b)}
		stored.Origin.Files = nil
		for _, v := range b.Columns {
			stored.Columns = append(stored.Columns, storedColumn{v.Numbers, v.Strings, frame.Written(&v), v.Qualifiers})
		}
		if err := encoder.Encode(stored); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// A cursor is the unmerged rows of a run's current block.
type cursor struct {
	decoder *gob.Decoder
	block   *frame.Batch
}

func newCursor(run *io.SectionReader) *cursor {
	return &cursor{gob.NewDecoder(io.NewSectionReader(run, 0, run.Size())), &frame.Batch{}}
}

// refill reads the next block if this one is used up, and leaves it empty at the end of the run.
func (c *cursor) refill(files []string) error {
	if c.block.Len > 0 {
		return nil
	}
	var stored storedBlock
	err := c.decoder.Decode(&stored)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return err
	}
	c.block = &frame.Batch{Len: stored.Len, Time: stored.Time, Columns: make([]frame.Values, len(stored.Columns))}
	stored.Origin.Files = files
	*frame.OriginOf(c.block) = stored.Origin
	for j, column := range stored.Columns {
		c.block.Columns[j] = frame.Values{Numbers: column.Numbers, Strings: column.Strings, Qualifiers: column.Qualifiers}
		frame.SetWritten(&c.block.Columns[j], column.Written)
	}
	return nil
}
