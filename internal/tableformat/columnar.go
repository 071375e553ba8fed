package tableformat

import (
	"fmt"
	"iter"
	"slices"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
)

// A Columnar is a Parquet or NumPy file. It can be read any number of times.
type Columnar struct {
	Header
	Rows int64

	start func() blockReader
	// What Head has read is left for the next scan, since it costs a page of every column.
	begun blockReader
	first []Vector
}

// A blockReader reads so many more rows, as a new vector for each column.
type blockReader func(team parallel.Team, memory *slab.Slab, rows int) ([]Vector, error)

// recovered makes an error of the panic that a damaged file can cause in a library.
func recovered(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return do()
}

// A head has leastHead bytes, and beyond them headRows rows unless those pass mostHead bytes. That
// is about what is looked at of a text.
const (
	leastHead = 16 << 10
	headRows  = 60
	mostHead  = 1 << 20
)

// Head returns the first rows as CSV. It reads a block of the given size to do so.
func (c *Columnar) Head(team parallel.Team, size int) (text []byte, err error) {
	if c.Rows == 0 {
		return nil, nil
	}
	memory := new(slab.Slab)
	memory.Open()
	c.begun = c.start()
	if c.first, err = c.begun(team, memory, int(min(c.Rows, int64(size)))); err != nil {
		return nil, err
	}
	for i := 0; i < c.first[0].Len() && (len(text) < leastHead || i < headRows && len(text) < mostHead); i++ {
		start := len(text)
		for j := range c.first {
			text = append(c.first[j].AppendCell(text, i), ',')
		}
		text = endRow(text[:len(text)-1], start)
	}
	return text, nil
}

// AddConstant adds a column that has one text in every row, unless there is one of that name.
func (c *Columnar) AddConstant(name, text string) {
	if slices.Contains(c.Names, name) {
		return
	}
	c.Names, c.Kinds = append(c.Names, name), append(c.Kinds, String)
	start := c.start
	c.start = func() blockReader {
		read := start()
		return func(team parallel.Team, memory *slab.Slab, rows int) ([]Vector, error) {
			block, err := read(team, memory, rows)
			return append(block, Vector{Kind: String, Strings: slices.Repeat([]string{text}, rows)}), err
		}
	}
}

// Release frees what Head has left for the next scan.
func (c *Columnar) Release() { c.begun, c.first = nil, nil }

// Blocks yields the rows in blocks of about the given size. The caller may keep and change them.
func (c *Columnar) Blocks(team parallel.Team, memory *slab.Slab, size int) iter.Seq2[[]Vector, error] {
	return func(yield func([]Vector, error) bool) {
		read, block := c.begun, c.first
		if read == nil {
			read = c.start()
		} else {
			c.Release()
		}
		for left := c.Rows; left > 0; block = nil {
			var err error
			if block == nil {
				block, err = read(team, memory, int(min(left, int64(size))))
			}
			if err == nil {
				left -= int64(block[0].Len())
			}
			if !yield(block, err) || err != nil {
				return
			}
		}
	}
}
