package tableformat

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/note"
)

// A parquetSource is a file whose columns are copied byte for byte.
type parquetSource struct {
	content *io.SectionReader
	*format.FileMetaData
}

// A parquetField is one of a file's outermost columns.
type parquetField struct {
	Column
	elements []format.SchemaElement // itself and all within it
	lo, hi   int                    // the leaves among those, counted through the file
}

func sourceOf(content *io.SectionReader) (parquetSource, error) {
	file, err := openFooter(content)
	if err != nil {
		return parquetSource{}, err
	}
	return parquetSource{content, file.Metadata()}, nil
}

func (s parquetSource) fields(areCopies bool) (fields []parquetField) {
	leaves := 0
	for rest := s.Schema[1:]; len(rest) > 0; {
		field := parquetField{Column: Column{Name: rest[0].Name, IsCopy: areCopies}, lo: leaves}
		n := 0
		for open := 1; open > 0 && n < len(rest); n++ {
			open += int(rest[n].NumChildren.V) - 1
			if rest[n].Type.Valid {
				leaves++
			}
		}
		field.elements, field.hi = rest[:n], leaves
		fields, rest = append(fields, field), rest[n:]
	}
	return fields
}

// amendParquet encodes only the changed and the new columns, in the inputs' own groups of rows. The
// pages of all others are copied, so they keep their values and types whatever those are.
func (t *Table) amendParquet(w io.Writer) error {
	var sources []parquetSource
	var groups []int64
	for _, original := range t.Originals {
		source, err := sourceOf(original.Content)
		if err != nil {
			return err
		}
		sources = append(sources, source)
		if !reflect.DeepEqual(source.Schema[1:], sources[0].Schema[1:]) || !slices.Equal(original.Names, t.Originals[0].Names) {
			return t.writeParquet(w)
		}
		source.RowGroups = slices.DeleteFunc(source.RowGroups, func(group format.RowGroup) bool { return group.NumRows == 0 })
		for _, group := range source.RowGroups {
			groups = append(groups, group.NumRows)
		}
	}
	fields, chosen := t.planFields(sources[0].fields(true))
	if len(chosen) == 0 {
		return splice(w, sources, parquetSource{}, fields)
	}
	held := spool.New(t.Memory)
	defer held.Close()
	if err := t.only(chosen).encodeParquet(held, groups); err != nil {
		return err
	}
	fresh, err := sourceOf(held.Since(0))
	if err != nil {
		return err
	}
	if len(fresh.RowGroups) != len(groups) {
		return note.Fail(note.Bug, "the new columns do not have the rows of the input")
	}
	encoded := fresh.fields(false)
	for k := range fields {
		if at := slices.IndexFunc(encoded, func(f parquetField) bool { return f.Name == fields[k].Name }); !fields[k].IsCopy {
			encoded[at].Kind = fields[k].Kind
			fields[k] = encoded[at]
		}
	}
	return splice(w, sources, fresh, fields)
}

// planFields lists the output's, of which those that are no copies have only their column as yet. It
// also returns which of the table's columns those are.
func (t *Table) planFields(fields []parquetField) (_ []parquetField, chosen []int) {
	names := t.Originals[0].Names
	fields = slices.DeleteFunc(fields, func(f parquetField) bool {
		return slices.ContainsFunc(t.Dropped, func(place int) bool { return names[place-1] == f.Name })
	})
	own := len(fields)
	for j, column := range t.Columns {
		at := slices.IndexFunc(fields[:own], func(f parquetField) bool { return column.Place > 0 && f.Name == names[column.Place-1] })
		if at >= 0 && column.IsCopy {
			continue
		}
		column.IsCopy = false // a folder's name may have given it
		if at >= 0 {
			fields[at].Column = column
		} else {
			fields = append(fields, parquetField{Column: column})
		}
		chosen = append(chosen, j)
	}
	return fields, chosen
}

// only returns the table of some columns.
func (t *Table) only(chosen []int) *Table {
	some := &Table{Team: t.Team}
	for _, j := range chosen {
		some.Columns = append(some.Columns, t.Columns[j])
	}
	some.Blocks = func(yield func(Block) error) error {
		return t.Blocks(func(b Block) error {
			return yield(Block{Len: b.Len, Cell: func(i, k int) Value { return b.Cell(i, chosen[k]) }})
		})
	}
	return some
}

// splice writes each field's pages from the sources, or from the fresh file, which has all their groups.
func splice(w io.Writer, sources []parquetSource, fresh parquetSource, fields []parquetField) error {
	const magic = "PAR1"
	footer := footerOf(sources[0], fields)
	offset := int64(len(magic))
	if _, err := io.WriteString(w, magic); err != nil {
		return err
	}
	for _, source := range sources {
		for _, given := range source.RowGroups {
			group := format.RowGroup{NumRows: given.NumRows, FileOffset: offset, Ordinal: int16(len(footer.RowGroups))}
			for _, field := range fields {
				content, chunks := source.content, given.Columns
				if !field.IsCopy {
					content, chunks = fresh.content, fresh.RowGroups[len(footer.RowGroups)].Columns
				}
				if field.hi > len(chunks) {
					return damaged(errors.New("a group of rows lacks a column"))
				}
				for _, chunk := range chunks[field.lo:field.hi] {
					moved, err := copyChunk(w, content, chunk.MetaData, offset)
					if err != nil {
						return err
					}
					group.Columns = append(group.Columns, format.ColumnChunk{MetaData: moved})
					group.TotalByteSize += moved.TotalUncompressedSize
					offset += moved.TotalCompressedSize
				}
			}
			group.TotalCompressedSize = offset - group.FileOffset
			footer.RowGroups = append(footer.RowGroups, group)
			footer.NumRows += group.NumRows
		}
	}
	text, err := thrift.Marshal(new(thrift.CompactProtocol), footer)
	if err == nil {
		_, err = w.Write(append(binary.LittleEndian.AppendUint32(text, uint32(len(text))), magic...))
	}
	return err
}

// copyChunk writes the pages of one column in one group, and describes them at their new offset.
func copyChunk(w io.Writer, content *io.SectionReader, chunk format.ColumnMetaData, offset int64) (format.ColumnMetaData, error) {
	start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	if start < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > content.Size()-start {
		return chunk, damaged(errPageSize)
	}
	_, err := io.Copy(w, io.NewSectionReader(content, start, chunk.TotalCompressedSize))
	chunk.DataPageOffset += offset - start
	if chunk.DictionaryPageOffset != 0 {
		chunk.DictionaryPageOffset = offset
	}
	chunk.IndexPageOffset, chunk.BloomFilterOffset, chunk.BloomFilterLength = 0, 0, 0
	return chunk, err
}

// footerOf describes the fields, as yet without rows. It keeps the source's remarks, but for other
// programs' lists of its columns, which would hide the new ones.
func footerOf(source parquetSource, fields []parquetField) *format.FileMetaData {
	footer := &format.FileMetaData{Version: source.Version, CreatedBy: source.CreatedBy, Schema: source.Schema[:1:1]}
	footer.Schema[0].NumChildren.V = int32(len(fields))
	var columns []Column
	for _, field := range fields {
		footer.Schema = append(footer.Schema, field.elements...)
		columns = append(columns, field.Column)
		for leaf := field.lo; leaf < field.hi && len(source.ColumnOrders) > 0; leaf++ {
			footer.ColumnOrders = append(footer.ColumnOrders, source.ColumnOrders[0]) // there is only one kind
		}
	}
	for _, pair := range source.KeyValueMetadata {
		switch pair.Key {
		case arrowKey:
			pair.Value = readArrowSchema(pair.Value).with(columns)
		case pandasKey:
			pair.Value = withoutColumns(pair.Value, func(name string) bool {
				return !slices.ContainsFunc(columns, func(c Column) bool { return c.IsCopy && c.Name == name })
			})
		case "org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema", "avro.schema", "iceberg.schema":
			continue
		}
		if pair.Value != "" {
			footer.KeyValueMetadata = append(footer.KeyValueMetadata, pair)
		}
	}
	return footer
}
