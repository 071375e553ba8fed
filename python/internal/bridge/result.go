package bridge

import (
	"slices"
	"time"

	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

// A tableHeader describes the first buffers of a reply: the place of each row in the request's frame, then the columns.
type tableHeader struct {
	Blocks  []block  `json:"blocks"`
	Dropped []string `json:"dropped"`
	// Whole says that the table has rows of its own, whose places mean nothing.
	Whole bool `json:"whole"`
}

// beside returns a destination for what is computed beside each row of the request's frame, which
// must have been opened. A long table has other rows once it is pivoted, so they come whole.
func (reply *Reply) beside() table.Destination {
	reply.result = &table.Result{ComputedOnly: !reply.input.isPivoted()}
	return table.Destination{Result: reply.result}
}

func (reply *Reply) attachResult() {
	result := reply.result
	h := &tableHeader{Dropped: result.Dropped, Whole: !result.ComputedOnly}
	buffers := [][]byte{viewAs[byte](result.Rows)}
	for j, column := range result.Columns {
		b, values := block{Names: []string{column.Name}}, result.All.Columns[j]
		switch {
		case column.Type == table.Time:
			storage, clock := stored(reply.input.file.Schema(), result.All.Time)
			b.Storage = storage
			buffers = append(buffers, clock)
		case column.Type == table.Flag:
			b.Storage = flags
			buffers = append(buffers, marks(values.Strings))
		case values.Strings != nil:
			levels, codes := coded(values.Strings)
			b.Storage, b.Levels = categories, levels
			buffers = append(buffers, codes)
		default:
			b.Storage = doubles
			buffers = append(buffers, viewAs[byte](values.Numbers))
		}
		h.Blocks = append(h.Blocks, b)
	}
	reply.header.Table = h
	reply.Buffers = append(buffers, reply.Buffers...)
}

// stored returns times that were read by a schema.
func stored(schema *table.Schema, nanos []int64) (storage, []byte) {
	switch {
	case schema.Zoned:
		return instants, viewAs[byte](nanos)
	case schema.HasCalendar():
		return times, viewAs[byte](nanos)
	}
	seconds := make([]float64, len(nanos))
	for i, elapsed := range nanos {
		seconds[i] = time.Duration(elapsed).Seconds()
	}
	return durations, viewAs[byte](seconds)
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
