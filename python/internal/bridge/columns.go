package bridge

import (
	"slices"
	"unsafe"

	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/table"
)

// A storage says how a buffer holds a column. What the values mean is for package table to find.
type storage string

const (
	doubles    storage = "float64"
	singles    storage = "float32"
	flags      storage = "flag"     // a byte each; only in a reply
	words      storage = "words"    // int32 indices into Levels, with −1 for a blank
	categories storage = "category" // as words, which the frame declares to be categories
	times      storage = "time"     // int64 nanoseconds
	instants   storage = "instant"  // as times, with a second buffer of those on the wall
)

// A block is one column, or several of doubles that lie one after another in its buffer.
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
		case doubles:
			numbers := viewAs[float64](buffer)
			rows := len(numbers) / len(b.Names)
			for j, name := range b.Names {
				fields = append(fields, table.Field{Name: name, Numbers: numbers[j*rows : (j+1)*rows : (j+1)*rows]})
			}
			continue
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

// A tableHeader describes the first buffers of a reply: the place of each row in the request's frame, then the columns.
type tableHeader struct {
	Blocks  []block  `json:"blocks"`
	Dropped []string `json:"dropped"`
}

// beside returns a destination for what is computed beside each row of the request's frame.
func (reply *Reply) beside() table.Destination {
	reply.result = &table.Result{ComputedOnly: true}
	return table.Destination{Result: reply.result}
}

func (reply *Reply) attachResult() {
	result, h := reply.result, &tableHeader{Dropped: reply.result.Dropped}
	buffers := [][]byte{viewAs[byte](result.Rows)}
	for j, column := range result.Columns {
		b, values := block{Names: []string{column.Name}}, result.All.Columns[j]
		var buffer []byte
		switch {
		case column.Type == table.Flag:
			b.Storage, buffer = flags, marks(values.Strings)
		case values.Strings != nil:
			b.Storage = categories
			b.Levels, buffer = coded(values.Strings)
		default:
			b.Storage, buffer = doubles, viewAs[byte](values.Numbers)
		}
		h.Blocks, buffers = append(h.Blocks, b), append(buffers, buffer)
	}
	reply.header.Table = h
	reply.Buffers = append(buffers, reply.Buffers...)
}

func marks(cells []string) []byte {
	set := make([]byte, len(cells))
	for i, cell := range cells {
		if cell == "true" {
			set[i] = 1
		}
	}
	return set
}

// coded is the inverse of spell. Statuses have all their levels, so that any two results have one type.
func coded(cells []string) (levels []string, buffer []byte) {
	known := map[string]int32{"": -1}
	add := func(level string) {
		known[level] = int32(len(levels))
		levels = append(levels, level)
	}
	if len(cells) > 0 && slices.Contains(model.Statuses, model.Status(cells[0])) {
		for _, status := range model.Statuses {
			add(string(status))
		}
	}
	codes := make([]int32, len(cells))
	for i, cell := range cells {
		if i > 0 && cell == cells[i-1] {
			codes[i] = codes[i-1]
			continue
		}
		if _, isKnown := known[cell]; !isKnown {
			add(cell)
		}
		codes[i] = known[cell]
	}
	return levels, viewAs[byte](codes)
}
