package tableformat

import (
	"fmt"
	"io"
	"iter"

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

// OpenColumnar reads the header of a file.
func OpenColumnar(format Format, content *io.SectionReader) (*Columnar, error) {
	c := &Columnar{}
	if format == NumPy {
		return c, c.openNumPy(content)
	}
	var refusal error
	if err := recovered(func() error { refusal = c.openParquet(content); return nil }); err != nil {
		return nil, damaged(err)
	}
	return c, refusal
}

// recovered makes an error of the panic that a damaged file can cause in a library.
func recovered(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return do()
}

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
	for i := 0; i < c.first[0].Len() && (len(text) < 16<<10 || i < 60 && len(text) < 1<<20); i++ {
		start := len(text)
		for j := range c.first {
			text = append(c.first[j].AppendCell(text, i), ',')
		}
		text = endRow(text[:len(text)-1], start)
	}
	return text, nil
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
