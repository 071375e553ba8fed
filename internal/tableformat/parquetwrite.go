package tableformat

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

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

func (t *Table) writeParquet(w io.Writer) error {
	out := parquet.NewGenericWriter[any](w, parquetSchema(t.Columns), parquet.Compression(&parquet.Snappy))
	writers, errs := out.ColumnWriters(), make([]error, len(t.Columns))
	buffers := make([][256]parquet.Value, t.Team.Size())
	groupRows, held := max(1024, (8<<20)/len(t.Columns)), 0 // a group is held in memory
	err := t.Blocks(func(b Block) error {
		err := t.Team.For(len(writers), func(worker, j int) {
			for lo := 0; lo < b.Len && errs[j] == nil; lo += len(buffers[worker]) {
				values := buffers[worker][:min(b.Len-lo, len(buffers[worker]))]
				for i := range values {
					if v := b.Cell(lo+i, j); v.Kind == t.Columns[j].Kind {
						values[i] = parquetValue(v).Level(0, 1, j)
					} else {
						values[i] = parquet.NullValue().Level(0, 0, j)
					}
				}
				_, errs[j] = writers[j].WriteRowValues(values)
			}
		})
		if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
			return err
		}
		if held += b.Len; held < groupRows {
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

func parquetValue(v Value) parquet.Value {
	switch v.Kind {
	case Float:
		return parquet.DoubleValue(v.float())
	case Bool:
		return parquet.BooleanValue(v.Int != 0)
	case String:
		return parquet.ByteArrayValue([]byte(v.Text))
	case Date:
		return parquet.Int32Value(int32(v.Int / timeparse.Day))
	}
	return parquet.Int64Value(v.Int)
}
