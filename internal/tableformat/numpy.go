package tableformat

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
)

// A numpyArray is a table whose rows lie one after another, or whose columns do.
type numpyArray struct {
	data     *io.SectionReader
	names    []string
	elements []element // of each column
	rows     int64
	rowSize  int
	byColumn bool
}

func openNumPy(content *io.SectionReader) (*Columnar, error) {
	header, start, err := numpyHeader(content)
	if err != nil {
		return nil, damaged(err)
	}
	a := &numpyArray{data: io.NewSectionReader(content, start, content.Size()-start)}
	if err := a.describe(header); err != nil {
		return nil, err
	}
	if a.rowSize == 0 || a.rowSize > delimited.MaxRecord || a.rows > a.data.Size()/int64(a.rowSize) {
		return nil, damaged(errors.New("the array does not have the size that its header gives"))
	}
	c := &Columnar{Header: Header{Names: a.names}, Rows: a.rows, start: a.blocks}
	for _, e := range a.elements {
		c.Kinds = append(c.Kinds, e.kind())
	}
	return c, nil
}

// columnTiles is how much longer a tile is where each of its columns takes a read of its own.
const columnTiles = 8

// blocks reads in parallel tiles that fit in a cache.
func (a *numpyArray) blocks() blockReader {
	var done int64
	var buffers [][]byte
	return func(team parallel.Team, memory *slab.Slab, rows int) ([]Vector, error) {
		block := make([]Vector, len(a.elements))
		if err := team.For(len(block), func(_, j int) { block[j] = a.elements[j].vector(memory, rows) }); err != nil {
			return nil, err
		}
		if len(buffers) != team.Size() {
			buffers = make([][]byte, team.Size())
		}
		size := 1 + pieceSize/a.rowSize
		if a.byColumn {
			size *= columnTiles
		}
		errs := make([]error, team.Size())
		err := team.Chunks(rows, size, func(worker, lo, hi int) {
			length := (hi - lo) * a.rowSize
			buffers[worker] = slices.Grow(buffers[worker], length)
			errs[worker] = cmp.Or(errs[worker], a.readTile(block, lo, hi, done+int64(lo), buffers[worker][:length]))
		})
		done += int64(rows)
		return block, cmp.Or(err, cmp.Or(errs...))
	}
}

// readTile fills the rows lo to hi of the block with those of the array from first on.
func (a *numpyArray) readTile(block []Vector, lo, hi int, first int64, buffer []byte) (err error) {
	if !a.byColumn {
		_, err = a.data.ReadAt(buffer, first*int64(a.rowSize))
	}
	for j := 0; j < len(block) && err == nil; j++ {
		e := &a.elements[j]
		stored := buffer[e.offset:]
		stride := a.rowSize
		if a.byColumn {
			stored = buffer[:(hi-lo)*e.size]
			stride = e.size
			_, err = a.data.ReadAt(stored, int64(e.offset)*a.rows+first*int64(e.size))
		}
		e.decode(&block[j], lo, hi, stored, stride)
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

func (e *element) vector(memory *slab.Slab, rows int) Vector {
	if e.code == 'u' && e.size == 8 {
		return newVector(String, 0, memory, rows)
	}
	v := newVector(e.kind(), e.unit, memory, rows)
	if v.Kind.IsTime() {
		v.Null = make([]bool, rows)
	}
	return v
}

const notATime = 1 << 63

func (e *element) decode(to *Vector, lo, hi int, stored []byte, stride int) {
	switch {
	case to.Kind == String:
		e.decodeStrings(to.Strings[lo:hi], stored, stride)
	case to.Kind == Float && e.size == 8 && !e.bigEndian:
		floats := to.Floats[lo:hi]
		for i := range floats {
			floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(stored[i*stride:]))
		}
	case to.Kind == Float:
		for i := range hi - lo {
			to.Floats[lo+i] = floatOf(e.bits(stored[i*stride:], e.size), e.size)
		}
	default:
		spare := 64 - 8*e.size
		if e.code == 'u' {
			spare = 0
		}
		for i := range hi - lo {
			bits := e.bits(stored[i*stride:], e.size)
			to.Ints[lo+i] = int64(bits<<spare) >> spare
			if e.code == 'M' {
				to.Null[lo+i] = bits == notATime
			}
		}
	}
}

func floatOf(bits uint64, size int) float64 {
	switch size {
	case 2:
		return halfFloat(uint16(bits))
	case 4:
		return numparse.Widen(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// bits reads a number of so many bytes.
func (e *element) bits(stored []byte, size int) (word uint64) {
	if len(stored) < 8 {
		stored = append(slices.Clip(stored), make([]byte, 8)...)
	}
	if e.bigEndian {
		return binary.BigEndian.Uint64(stored) >> (64 - 8*size)
	}
	return binary.LittleEndian.Uint64(stored) & (1<<(8*size) - 1)
}

// mostKnown is more values than a category has.
const mostKnown = 64

// decodeStrings spells each of the first few distinct values only once.
func (e *element) decodeStrings(to []string, stored []byte, stride int) {
	known := map[string]string{}
	for i := range to {
		cell := stored[i*stride:][:e.size]
		text, isKnown := known[string(cell)]
		if !isKnown {
			text = e.spelled(cell)
			if len(known) < mostKnown {
				known[string(cell)] = text
			}
		}
		to[i] = text
	}
}

func (e *element) spelled(cell []byte) string {
	switch e.code {
	case 'b':
		return strconv.FormatBool(e.bits(cell, e.size) != 0)
	case 'u':
		return strconv.FormatUint(e.bits(cell, e.size), 10)
	case 'U':
		text := make([]byte, 0, 64)
		for at := 0; at < len(cell); at += utf32Bytes {
			text = utf8.AppendRune(text, rune(e.bits(cell[at:], utf32Bytes)))
		}
		return string(bytes.TrimRight(text, "\x00"))
	}
	return string(AsUTF8(bytes.TrimRight(cell, "\x00")))
}
