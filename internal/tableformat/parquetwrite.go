package tableformat

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/note"
)

// An orderedGroup keeps its columns in the given order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// parquetSchema stores times in microseconds, which Spark reads, unless they are fine.
func parquetSchema(columns []Column, areFine bool) *parquet.Schema {
	unit := parquet.Microsecond
	if areFine {
		unit = parquet.Nanosecond
	}
	nodes := map[Kind]parquet.Node{
		Float: parquet.Leaf(parquet.DoubleType), Integer: parquet.Int(64), Bool: parquet.Leaf(parquet.BooleanType),
		String: parquet.Encoded(parquet.String(), &parquet.RLEDictionary), Date: parquet.Date(),
		Time: parquet.TimestampAdjusted(unit, false), Instant: parquet.Timestamp(unit),
	}
	root := orderedGroup{Group: parquet.Group{}}
	for _, column := range columns {
		root.Group[column.Name] = parquet.Optional(nodes[column.Kind])
	}
	byName := root.Group.Fields()
	for _, column := range columns {
		at, _ := slices.BinarySearchFunc(byName, column.Name, func(f parquet.Field, name string) int { return strings.Compare(f.Name(), name) })
		root.fields = append(root.fields, byName[at])
	}
	return parquet.NewSchema("table", root)
}

const (
	// Every column takes one buffer at least, so the columns share allBuffers bytes, within limits.
	allBuffers  = 16 << 20
	leastBuffer = 1 << 10
	mostBuffer  = 256 << 10
	// A group of rows is held in memory, so it has about groupCells.
	groupCells     = 8 << 20
	leastGroupRows = 1024
)

func (t *Table) writeParquet(w io.Writer) error { return t.encodeParquet(w, nil) }

// A parquetEncoder writes blocks, of which the first settles the unit of time.
type parquetEncoder struct {
	*Table
	to      io.Writer
	out     *parquet.GenericWriter[any]
	unit    time.Duration
	buffers [][valuesAtOnce]parquet.Value
}

// encodeParquet ends the first groups after the given numbers of rows.
func (t *Table) encodeParquet(w io.Writer, groups []int64) error {
	e := &parquetEncoder{Table: t, to: w, buffers: make([][valuesAtOnce]parquet.Value, t.Team.Size())}
	var left int64
	err := t.Blocks(func(b Block) error {
		isFine := t.hasFineTimes(b)
		if e.out == nil && b.Len > 0 {
			e.begin(isFine)
		}
		if isFine && e.unit != time.Nanosecond {
			return note.Fail(note.BadData, "only later rows have times finer than a microsecond, which this Parquet file would cut; write .csv")
		}
		for lo := 0; lo < b.Len; {
			if left == 0 {
				left = int64(max(leastGroupRows, groupCells/len(t.Columns)))
				if len(groups) > 0 {
					left, groups = groups[0], groups[1:]
				}
			}
			hi := lo + int(min(left, int64(b.Len-lo)))
			left -= int64(hi - lo)
			if err := e.write(b, lo, hi, left == 0); err != nil {
				return err
			}
			lo = hi
		}
		return nil
	})
	if err != nil {
		return err
	}
	if e.out == nil {
		e.begin(false)
	}
	return e.out.Close()
}

func (t *Table) hasFineTimes(b Block) bool {
	for j, column := range t.Columns {
		for i := 0; column.Kind.IsTime() && i < b.Len; i++ {
			if b.Cell(i, j).Int%int64(time.Microsecond) != 0 {
				return true
			}
		}
	}
	return false
}

func (e *parquetEncoder) begin(areFine bool) {
	e.unit = time.Microsecond
	if areFine {
		e.unit = time.Nanosecond
	}
	chunks := parquet.NewChunkBufferPool(max(leastBuffer, min(mostBuffer, allBuffers/len(e.Columns))))
	e.out = parquet.NewGenericWriter[any](e.to, parquetSchema(e.Columns, areFine), parquet.Compression(&fastSnappy{}), parquet.ColumnPageBuffers(chunks))
}

// write encodes the rows lo to hi of a block, a column on each worker.
func (e *parquetEncoder) write(b Block, lo, hi int, endsGroup bool) error {
	writers := e.out.ColumnWriters()
	errs := make([]error, len(writers))
	err := e.Team.For(len(writers), func(worker, j int) {
		for at := lo; at < hi && errs[j] == nil; at += valuesAtOnce {
			values := e.buffers[worker][:min(hi-at, valuesAtOnce)]
			parquetValues(values, b, at, j, e.Columns[j].Kind, int64(e.unit))
			_, errs[j] = writers[j].WriteRowValues(values)
		}
	})
	if err = cmp.Or(err, cmp.Or(errs...)); err != nil || !endsGroup {
		return err
	}
	return e.out.Flush()
}

// parquetValues converts column j from row lo on. A value that is made and then at once copied
// stalls the processor, so the levels are set in a second loop.
func parquetValues(values []parquet.Value, b Block, lo, j int, kind Kind, unit int64) {
	for i := range values {
		switch v := b.Cell(lo+i, j); {
		case v.Kind != kind:
			values[i] = parquet.Value{}
		case kind == Float:
			values[i] = parquet.DoubleValue(v.float())
		case kind == Bool:
			values[i] = parquet.BooleanValue(v.Int != 0)
		case kind == String:
			values[i] = parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(v.Text), len(v.Text))) // which is only read
		case kind == Date:
			values[i] = parquet.Int32Value(int32(v.Int / timeparse.Day))
		case kind.IsTime():
			values[i] = parquet.Int64Value(v.Int / unit)
		default:
			values[i] = parquet.Int64Value(v.Int)
		}
	}
	for i := range values {
		if !values[i].IsNull() {
			values[i] = values[i].Level(0, 1, j)
		}
	}
}

// fastSnappy spares the library's long search for matches, of which measurements have few.
type fastSnappy struct{ snappy.Codec }

func (*fastSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}
