package bridge

import (
	"unsafe"

	"github.com/mercer/mercer/table"
)

// A column's buffer holds float64 numbers, int64 times, or a category's int32 indices into Levels,
// with −1 for a blank. Times with a zone have a second buffer, of the times on the wall.
type column struct {
	Name   string
	Type   table.Type
	Levels []string
	Zoned  bool
}

func viewAs[T, From any](values []From) []T {
	var from From
	var to T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

// readTable makes a table on the first buffers, without copying numbers, and returns the others.
func readTable(columns []column, buffers [][]byte) (*table.Table, [][]byte, error) {
	if len(columns) == 0 {
		return nil, buffers, nil
	}
	next := func() (buffer []byte) {
		buffer, buffers = buffers[0], buffers[1:]
		return buffer
	}
	fields := make([]table.Field, len(columns))
	for j, c := range columns {
		field := &fields[j]
		field.Name = c.Name
		switch c.Type {
		case table.Time:
			field.Times = viewAs[int64](next())
			if c.Zoned {
				field.Walls = viewAs[int64](next())
			}
		case table.Category, table.Text:
			codes := viewAs[int32](next())
			field.Strings = make([]string, len(codes))
			for i, code := range codes {
				if code >= 0 {
					field.Strings[i] = c.Levels[code]
				}
			}
		default:
			field.Numbers = viewAs[float64](next())
		}
	}
	data, err := table.New(fields...)
	for j := 0; err == nil && j < len(columns); j++ {
		data.Schema().Columns[j].Type = columns[j].Type // New takes all words for categories
	}
	return data, buffers, err
}
