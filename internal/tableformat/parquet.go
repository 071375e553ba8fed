package tableformat

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
)

// A parquetColumn reads one column, a stretch of rows at a time.
type parquetColumn struct {
	parquetType
	name   string
	index  int
	groups []parquet.RowGroup // that are yet to be begun

	pages      parquet.Pages // of the current group
	unpaged    int64         // its rows after the current page
	dictionary parquet.Dictionary
	entries    Vector // of the dictionary

	page    parquet.Page
	left    int     // its rows that are yet to be read
	levels  []byte  // for each of those, 0 if it is null; nil if the values stand for all
	indices []int32 // into the entries, if the page has a dictionary
	values  Vector  // otherwise
	used    int     // of the indices or values
}

func (c *Columnar) openParquet(content *io.SectionReader) error {
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged(err)
	}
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
		c.Names, c.Kinds = append(c.Names, column.Name()), append(c.Kinds, t.kind)
		unread = append(unread, parquetColumn{parquetType: t, name: column.Name(), index: column.Index(), groups: file.RowGroups()})
	}
	if len(unread) == 0 {
		return errors.New("every column is nested; export a flat table")
	}
	if err := CheckWidth(len(unread)); err != nil {
		return err
	}
	c.start = func() blockReader { return parquetBlocks(slices.Clone(unread), unpackedLimit(content.Size())) }
	c.Rows, err = checkSizes(file.Metadata(), unread, content)
	return err
}

// checkSizes counts the rows, and refuses sizes that the library would allocate on trust.
func checkSizes(metadata *format.FileMetaData, columns []parquetColumn, content *io.SectionReader) (rows int64, err error) {
	room, in := unpackedLimit(content.Size()), bufio.NewReaderSize(nil, 256)
	for _, group := range metadata.RowGroups {
		// As text, a cell would take two bytes at least.
		if group.NumRows < 0 || group.NumRows > unpackedLimit(content.Size())/int64(2*len(columns))-rows {
			return 0, errTooPacked
		}
		for _, c := range columns {
			chunk := &group.Columns[c.index].MetaData
			pages := io.NewSectionReader(content, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.TotalCompressedSize)
			size, err := unpackedSize(pages, in, group.NumRows)
			if err != nil {
				return 0, c.damagedAt(rows, err)
			}
			if room -= size; room < 0 {
				return 0, errTooPacked
			}
		}
		rows += group.NumRows
	}
	return rows, nil
}

// unpackedSize adds up what the headers of a chunk's pages claim, until they have so many rows.
func unpackedSize(pages *io.SectionReader, in *bufio.Reader, rows int64) (size int64, err error) {
	for rows > 0 {
		var page format.PageHeader
		in.Reset(pages)
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(in)).Decode(&page); err != nil {
			return 0, err
		}
		values := int64(page.DataPageHeader.V.NumValues) + int64(page.DataPageHeaderV2.V.NumValues)
		end, err := pages.Seek(int64(page.CompressedPageSize)-int64(in.Buffered()), io.SeekCurrent)
		if rows -= values; err != nil || end > pages.Size() || rows < 0 || min(values, int64(page.CompressedPageSize), int64(page.UncompressedPageSize)) < 0 {
			return 0, errors.New("a page does not have the size that it claims")
		}
		size += int64(max(page.UncompressedPageSize, page.CompressedPageSize, page.DictionaryPageHeader.V.NumValues))
	}
	return size, nil
}

func (c *parquetColumn) damagedAt(row int64, cause error) error {
	return fmt.Errorf("column %q, from row %d on: %w", c.name, row+1, damaged(cause))
}

// parquetBlocks reads the columns in parallel. Their strings, which a dictionary can repeat for
// next to nothing, must fit in the room.
func parquetBlocks(columns []parquetColumn, room int64) blockReader {
	var done int64
	return func(team parallel.Team, memory *slab.Slab, rows int) ([]Vector, error) {
		block, sizes := make([]Vector, len(columns)), make([]int64, len(columns))
		err := team.Try(len(columns), func(j int) error {
			block[j] = columns[j].vector(memory, rows)
			if err := recovered(func() error { return columns[j].read(&block[j]) }); err != nil {
				return columns[j].damagedAt(done, err)
			}
			for _, text := range block[j].Strings {
				sizes[j] += int64(len(text))
			}
			return nil
		})
		for _, size := range sizes {
			if room -= size; room < 0 {
				return nil, errTooPacked
			}
		}
		done += int64(rows)
		return block, err
	}
}

func (c *parquetColumn) read(to *Vector) error {
	for at := 0; at < to.Len(); {
		for c.left == 0 {
			if err := c.nextPage(); err != nil {
				return err
			}
		}
		n, from := min(c.left, to.Len()-at), &c.values
		if c.indices != nil {
			from = &c.entries
		}
		switch to.Kind {
		case Float:
			spread(c, to.Floats[at:at+n], from.Floats, math.NaN())
		case String:
			spread(c, to.Strings[at:at+n], from.Strings, "")
		default:
			spread(c, to.Ints[at:at+n], from.Ints, 0)
			c.markNulls(to, at, n)
		}
		if at, c.left = at+n, c.left-n; c.levels != nil {
			c.levels = c.levels[n:]
		}
		if c.left == 0 { // so that the next column can have its memory
			parquet.Release(c.page)
		}
		if c.left == 0 && c.unpaged == 0 {
			c.dictionary, c.entries = nil, Vector{}
			if err := c.pages.Close(); err != nil {
				return err
			}
		}
	}
	return nil
}

// spread copies the page's next values to their rows.
func spread[T any](c *parquetColumn, to, from []T, null T) {
	count := len(to)
	if c.levels != nil {
		count -= bytes.Count(c.levels[:len(to)], []byte{0})
	}
	if c.indices == nil {
		copy(to, from[c.used:c.used+count])
	} else {
		for i, index := range c.indices[c.used : c.used+count] {
			to[i] = from[index]
		}
	}
	c.used += count
	for i := len(to) - 1; i >= count; i-- { // once all nulls are placed, the rest is where it belongs
		if c.levels[i] == 0 {
			to[i] = null
		} else {
			count--
			to[i] = to[count]
		}
	}
}

func (c *parquetColumn) markNulls(to *Vector, at, n int) {
	if c.levels == nil {
		return
	}
	if to.Null == nil {
		to.Null = make([]bool, to.Len())
	}
	for i, level := range c.levels[:n] {
		to.Null[at+i] = level == 0
	}
}

func (c *parquetColumn) nextPage() (err error) {
	for ; c.unpaged == 0; c.groups = c.groups[1:] {
		c.pages, c.unpaged = c.groups[0].ColumnChunks()[c.index].Pages(), c.groups[0].NumRows()
	}
	if c.page, err = c.pages.ReadPage(); err != nil {
		return err
	}
	c.left, c.used, c.levels, c.indices = int(c.page.NumValues()), 0, nil, nil
	if c.unpaged -= int64(c.left); c.unpaged < 0 {
		return errors.New("it has more rows than the others")
	}
	dictionary := c.page.Dictionary()
	if c.page.NumNulls() > 0 && (c.spell == nil || dictionary != nil) {
		c.levels = c.page.DefinitionLevels()
	}
	if dictionary == nil {
		c.values, err = c.valuesOf(c.page)
		return err
	}
	data := c.page.Data()
	if c.indices = data.Int32(); c.indices == nil {
		c.indices = []int32{}
	}
	if dictionary != c.dictionary {
		c.dictionary = dictionary
		c.entries, err = c.valuesOf(dictionary.Page())
	}
	return err
}
