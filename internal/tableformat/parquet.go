package tableformat

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/note"
)

// A parquetColumn reads one column, a stretch of rows at a time.
type parquetColumn struct {
	pageReader
	content *io.SectionReader
	groups  []format.RowGroup // that are yet to be begun
	page    *page             // nil between pages
	used    int               // of its indices or values
}

// startsParquet tells the magic from a column named PAR1 by what follows it.
func startsParquet(start []byte) bool {
	return bytes.HasPrefix(start, []byte("PAR1\x15")) || bytes.HasPrefix(start, []byte("PAR1")) && bytes.IndexByte(start, 0) >= 0
}

func openParquet(content *io.SectionReader) (*Columnar, error) {
	c := &Columnar{}
	var refusal error
	err := recovered(func() error {
		refusal = c.readFooter(content)
		return nil
	})
	if err != nil {
		return nil, damaged(err)
	}
	return c, refusal
}

// leastCellBytes is what a cell takes as text, with its delimiter.
const leastCellBytes = 2

func openFooter(content *io.SectionReader) (*parquet.File, error) {
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	return file, nil
}

func (c *Columnar) readFooter(content *io.SectionReader) error {
	file, err := openFooter(content)
	if err != nil {
		return err
	}
	meanings := meaningsOf(file)
	halves := map[string]bool{} // which the library's types do not show
	for _, element := range file.Metadata().Schema {
		if _, ok := element.LogicalType.Value.(*format.Float16Type); ok {
			halves[element.Name] = true
		}
	}
	var unread []parquetColumn
	for _, column := range file.Root().Columns() {
		if !column.Leaf() || column.Repeated() {
			c.leaveOut(column.Name(), "it is nested")
			continue
		}
		t := parquetTypeOf(column.Type())
		if halves[column.Name()] {
			t = parquetType{kind: Float, spell: spellHalf}
		}
		meant := meanings[column.Name()]
		t, problem := meant.applied(t, column.Type().Kind())
		if problem != "" {
			c.leaveOut(column.Name(), problem)
			continue
		}
		if meant.duration != 0 {
			c.Elapsed = append(c.Elapsed, column.Name())
		}
		c.Categories = append(c.Categories, meant.isCategory && !t.kind.IsTime())
		c.Names = append(c.Names, column.Name())
		c.Kinds = append(c.Kinds, t.kind)
		unread = append(unread, parquetColumn{pageReader: pageReader{parquetType: t, column: column}, content: content, groups: file.Metadata().RowGroups})
	}
	if len(unread) == 0 {
		return note.Fail(note.BadData, "every column is nested; export a flat table")
	}
	if err := CheckWidth(len(unread)); err != nil {
		return err
	}
	limit := UnpackedLimit(content.Size())
	for _, group := range file.Metadata().RowGroups {
		if group.NumRows < 0 || group.NumRows > limit/int64(leastCellBytes*len(unread))-c.Rows {
			return errTooPacked
		}
		c.Rows += group.NumRows
	}
	c.start = func() blockReader { return parquetBlocks(slices.Clone(unread), limit) }
	return nil
}

// parquetBlocks reads the columns in parallel. The limit is for their pages, and for their strings,
// which a dictionary can repeat for next to nothing.
func parquetBlocks(columns []parquetColumn, limit int64) blockReader {
	var done int64
	var room atomic.Int64
	room.Store(limit)
	for j := range columns {
		columns[j].room = &room
	}
	return func(team parallel.Team, memory *slab.Slab, rows int) ([]Vector, error) {
		block := make([]Vector, len(columns))
		err := team.Try(len(columns), func(j int) error {
			c := &columns[j]
			block[j] = c.vector(memory, rows)
			err := recovered(func() error { return c.read(&block[j]) })
			size := 0
			for _, text := range block[j].Strings {
				size += len(text)
			}
			if room.Add(-int64(size)) < 0 {
				return errTooPacked
			}
			if err != nil {
				return fmt.Errorf("column %q, from row %d on: %w", c.column.Name(), done+1, damaged(err))
			}
			return nil
		})
		done += int64(rows)
		return block, err
	}
}

func (c *parquetColumn) read(to *Vector) error {
	for at := 0; at < to.Len(); {
		if c.page == nil {
			for ; c.rows == 0; c.groups = c.groups[1:] {
				c.begin(c.content, &c.groups[0])
			}
			c.page = sparePages.Get().(*page)
			c.used = 0
			if err := c.next(c.page); err != nil {
				return err
			}
		}
		n := min(c.page.rows, to.Len()-at)
		if n > 0 {
			c.take(to, at, n)
		}
		at += n
		if c.page.rows == 0 {
			c.page.values = Vector{}
			sparePages.Put(c.page)
			c.page = nil
			if c.rows == 0 {
				c.entries = Vector{}
			}
		}
	}
	return nil
}

// take moves the page's next n rows to the vector.
func (c *parquetColumn) take(to *Vector, at, n int) {
	p := c.page
	switch to.Kind {
	case Float:
		c.used += spread(p, c.used, to.Floats[at:at+n], p.values.Floats, math.NaN())
	case String:
		c.used += spread(p, c.used, to.Strings[at:at+n], p.values.Strings, "")
	default:
		c.used += spread(p, c.used, to.Ints[at:at+n], p.values.Ints, 0)
		if p.levels != nil && to.Null == nil {
			to.Null = make([]bool, to.Len())
		}
		for i := 0; p.levels != nil && i < n; i++ {
			to.Null[at+i] = p.levels[i] == 0
		}
	}
	p.rows -= n
	if p.levels != nil {
		p.levels = p.levels[n:]
	}
}

// spread copies the values of a page from first on to their rows, and returns how many they were.
func spread[T any](p *page, first int, to, from []T, null T) int {
	count := len(to)
	if p.levels != nil {
		count -= bytes.Count(p.levels[:len(to)], []byte{0})
	}
	if p.indices == nil {
		copy(to, from[first:first+count])
	} else {
		for i, index := range p.indices[first : first+count] {
			to[i] = from[index]
		}
	}
	left := count
	for i := len(to) - 1; i >= left; i-- { // once all nulls are placed, the rest is where it belongs
		if p.levels[i] == 0 {
			to[i] = null
		} else {
			left--
			to[i] = to[left]
		}
	}
	return count
}
