package bridge

import (
	"slices"
	"unsafe"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/table"
)

// A storage says how a buffer holds a column. What the values mean is for package table to find.
type storage string

const (
	doubles    storage = "float64"
	rows       storage = "rows" // doubles, a row after another
	singles    storage = "float32"
	flags      storage = "flag"     // a byte each; only in a reply
	words      storage = "words"    // int32 indices into Levels, with −1 for a blank
	categories storage = "category" // as words, which the frame declares to be categories
	times      storage = "time"     // int64 nanoseconds
	instants   storage = "instant"  // as times, and in a request with a second buffer of those on the wall
	durations  storage = "duration" // float64 seconds
)

// A block is one column, or several of doubles that share a buffer.
type block struct {
	Names   []string `json:"names"`
	Storage storage  `json:"storage"`
	Levels  []string `json:"levels,omitempty"`
}

func viewAs[T, From any](values []From) []T {
	var from From
	var to T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

// fieldsOf returns the fields in the first buffers, without copying doubles or times, and the other buffers.
func fieldsOf(blocks []block, buffers [][]byte) (fields []table.Field, rest [][]byte) {
	for _, b := range blocks {
		field, buffer := table.Field{Name: b.Names[0]}, buffers[0]
		buffers = buffers[1:]
		switch b.Storage {
		case doubles, rows:
			columns := b.columns(viewAs[float64](buffer))
			for j, name := range b.Names {
				fields = append(fields, table.Field{Name: name, Numbers: slices.Clip(columns.Row(j))})
			}
			continue
		case durations:
			field.Numbers, field.IsDuration = viewAs[float64](buffer), true
		case singles:
			field.Numbers = widened(viewAs[float32](buffer))
		case times:
			field.Times = viewAs[int64](buffer)
		case instants:
			field.Times, field.Walls = viewAs[int64](buffer), viewAs[int64](buffers[0])
			buffers = buffers[1:]
		default:
			field.Strings = spell(viewAs[int32](buffer), b.Levels)
			field.IsCategory = b.Storage == categories
		}
		fields = append(fields, field)
	}
	return fields, buffers
}

// columns returns a row for each column of a block of doubles.
func (b block) columns(numbers []float64) linalg.Rows[float64] {
	width := len(b.Names)
	length := len(numbers) / width
	if b.Storage == rows {
		return linalg.Rows[float64]{Data: numbers, Count: length, Length: width, Stride: width}.Transposed()
	}
	return linalg.Rows[float64]{Data: numbers, Count: width, Length: length, Stride: length}
}

func widened(values []float32) []float64 {
	numbers := make([]float64, len(values))
	for i, x := range values {
		numbers[i] = numparse.Widen(x)
	}
	return numbers
}

func spell(codes []int32, levels []string) []string {
	cells := make([]string, len(codes))
	for i, code := range codes {
		if code >= 0 {
			cells[i] = levels[code]
		}
	}
	return cells
}
