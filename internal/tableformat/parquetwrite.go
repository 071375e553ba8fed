package tableformat

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"github.com/mercer/mercer/internal/timeparse"
)

// An orderedGroup keeps its columns in the given order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func parquetSchema(columns []Column) *parquet.Schema {
	nodes := map[Kind]parquet.Node{
		Float: parquet.Leaf(parquet.DoubleType), Integer: parquet.Int(64), Bool: parquet.Leaf(parquet.BooleanType),
		String: parquet.Encoded(parquet.String(), &parquet.RLEDictionary), Date: parquet.Date(),
		Time: parquet.TimestampAdjusted(parquet.Nanosecond, false), Instant: parquet.Timestamp(parquet.Nanosecond),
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

func (t *Table) writeParquet(w io.Writer) error {
	chunks := parquet.NewChunkBufferPool(max(leastBuffer, min(mostBuffer, allBuffers/len(t.Columns))))
	out := parquet.NewGenericWriter[any](w, parquetSchema(t.Columns), parquet.Compression(&fastSnappy{}), parquet.ColumnPageBuffers(chunks))
	writers := out.ColumnWriters()
	errs := make([]error, len(t.Columns))
	buffers := make([][valuesAtOnce]parquet.Value, t.Team.Size())
	groupRows := max(leastGroupRows, groupCells/len(t.Columns))
	held := 0
	err := t.Blocks(func(b Block) error {
		err := t.Team.For(len(writers), func(worker, j int) {
			for lo := 0; lo < b.Len && errs[j] == nil; lo += len(buffers[worker]) {
				values := buffers[worker][:min(b.Len-lo, len(buffers[worker]))]
				parquetValues(values, b, lo, j, t.Columns[j].Kind)
				_, errs[j] = writers[j].WriteRowValues(values)
			}
		})
		if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
			return err
		}
		held += b.Len
		if held < groupRows {
			return nil
		}
		held = 0
		return out.Flush()
	})
	if err != nil {
		return err
	}
	return out.Close()
}

// parquetValues converts column j from row lo on. A value that is made and then at once copied
// stalls the processor, so the levels are set in a second loop.
func parquetValues(values []parquet.Value, b Block, lo, j int, kind Kind) {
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
