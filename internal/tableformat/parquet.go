package tableformat

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/timeparse"
)

// A speller appends a value that is not null as a cell.
type speller func(text []byte, v parquet.Value) []byte

// A parquetColumn converts one column, a stretch of rows at a time.
type parquetColumn struct {
	spell  speller
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	values []parquet.Value
	text   []byte
	ends   []int
}

func (r *Reader) openParquet(content *io.SectionReader, team parallel.Team) error {
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged(err)
	}
	var columns []*parquetColumn
	halves := map[string]bool{} // which the library's types do not show
	for _, element := range file.Metadata().Schema {
		if _, ok := element.LogicalType.Value.(*format.Float16Type); ok {
			halves[element.Name] = true
		}
	}
	for _, column := range file.Root().Columns() {
		if !column.Leaf() || column.Repeated() {
			r.note("column %q was left out, as it is nested", column.Name())
			continue
		}
		kind, spell := parquetSpeller(column.Type())
		if halves[column.Name()] {
			kind, spell = Float, spellHalf
		}
		r.Names, r.Kinds = append(r.Names, column.Name()), append(r.Kinds, kind)
		columns = append(columns, &parquetColumn{spell: spell, pages: column.Pages()})
	}
	if len(columns) == 0 {
		return errors.New("every column is nested; export a flat table")
	}
	r.close = func() (err error) {
		for _, c := range columns {
			err = errors.Join(err, c.pages.Close())
		}
		return err
	}
	var left int64
	for _, group := range file.RowGroups() {
		left += group.NumRows()
	}
	r.more = func(text []byte) ([]byte, error) {
		rows := int(min(left, int64(max(16, (1<<17)/len(columns)))))
		if left -= int64(rows); rows <= 0 {
			return text, io.EOF
		}
		err := team.Try(len(columns), func(j int) error { return guarded(func() error { return columns[j].convert(rows) }) })
		for i := 0; i < rows && err == nil; i++ {
			start := len(text)
			for _, c := range columns {
				text = append(append(text, c.text[c.ends[i]:c.ends[i+1]]...), ',')
			}
			text = endRow(text[:len(text)-1], start)
		}
		return text, err
	}
	return nil
}

func (c *parquetColumn) convert(rows int) (err error) {
	c.text, c.ends, c.values = c.text[:0], append(c.ends[:0], 0), slices.Grow(c.values[:0], rows)
	for rows > 0 {
		if c.page == nil {
			if c.page, err = c.pages.ReadPage(); err != nil {
				return damaged(err)
			}
			c.reader = c.page.Values()
		}
		n, err := c.reader.ReadValues(c.values[:rows])
		for _, v := range c.values[:n] {
			if !v.IsNull() {
				c.text = c.spell(c.text, v)
			}
			c.ends = append(c.ends, len(c.text))
		}
		if rows -= n; errors.Is(err, io.EOF) || n == 0 && err == nil {
			parquet.Release(c.page)
			c.page = nil
		} else if err != nil {
			return damaged(err)
		}
	}
	return nil
}

func parquetSpeller(t parquet.Type) (Kind, speller) {
	var logical format.LogicalTypeValue
	if annotation := t.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch l := logical.(type) {
	case *format.TimestampType:
		kind, unit := Time, l.Unit.Value.Duration()
		if l.IsAdjustedToUTC {
			kind = Instant
		}
		return kind, func(text []byte, v parquet.Value) []byte { return appendTime(text, unixTime(v.Int64(), unit), kind) }
	case *format.DateType:
		return Date, func(text []byte, v parquet.Value) []byte {
			return appendTime(text, unixTime(signed(v), 24*time.Hour), Date)
		}
	case *format.TimeType:
		return String, func(text []byte, v parquet.Value) []byte {
			return unixTime(signed(v), l.Unit.Value.Duration()).UTC().AppendFormat(text, clockLayout)
		}
	case *format.DecimalType:
		places := min(max(l.Scale, 0), 400)
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
		return Float, func(text []byte, v parquet.Value) []byte {
			return append(text, new(big.Rat).SetFrac(unscaled(v), unit).FloatString(int(places))...)
		}
	case *format.IntType:
		if !l.IsSigned {
			return Integer, func(text []byte, v parquet.Value) []byte {
				return strconv.AppendUint(text, v.Uint64()&(1<<min(64, t.Length())-1), 10)
			}
		}
	}
	return physicalSpeller(t.Kind())
}

func physicalSpeller(kind parquet.Kind) (Kind, speller) {
	switch kind {
	case parquet.Boolean:
		return Bool, func(text []byte, v parquet.Value) []byte { return strconv.AppendBool(text, v.Boolean()) }
	case parquet.Int32, parquet.Int64:
		return Integer, func(text []byte, v parquet.Value) []byte { return strconv.AppendInt(text, signed(v), 10) }
	case parquet.Float:
		return Float, func(text []byte, v parquet.Value) []byte { return appendFloat(text, float64(v.Float()), 32) }
	case parquet.Double:
		return Float, func(text []byte, v parquet.Value) []byte { return appendFloat(text, v.Double(), 64) }
	case parquet.Int96: // the nanoseconds of the day, then a Julian day
		return Time, func(text []byte, v parquet.Value) []byte {
			const julianEpoch = 2440588
			words := v.Int96()
			nanos := int64(words[1])<<32 | int64(words[0])
			micros := (int64(int32(words[2]))-julianEpoch)*86400e6 + nanos/1000 // wraps as it did in Spark
			return appendTime(text, time.UnixMicro(micros).Add(time.Duration(nanos%1000)), Time)
		}
	}
	return String, func(text []byte, v parquet.Value) []byte {
		if !utf8.Valid(v.ByteArray()) {
			return hex.AppendEncode(append(text, "0x"...), v.ByteArray())
		}
		return appendText(text, string(v.ByteArray()))
	}
}

func spellHalf(text []byte, v parquet.Value) []byte {
	return appendFloat(text, halfFloat(binary.LittleEndian.Uint16(v.ByteArray())), 64)
}

func signed(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// unscaled returns the digits of a decimal, which bytes hold in two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(signed(v))
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}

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

func writeParquet(w io.Writer, columns []Column, rows Rows) error {
	groupRows := max(1024, (8<<20)/len(columns)) // a group is held in memory
	out := parquet.NewGenericWriter[any](w, parquetSchema(columns), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(int64(groupRows)))
	block, held := make([]parquet.Row, 256), 0
	err := rows(func(row []Value) (err error) {
		block[held] = block[held][:0]
		for j, v := range row {
			stored := parquet.NullValue().Level(0, 0, j)
			if v.Kind == columns[j].Kind {
				stored = parquetValue(v).Level(0, 1, j)
			}
			block[held] = append(block[held], stored)
		}
		if held++; held == len(block) {
			_, err = out.WriteRows(block)
			held = 0
		}
		return err
	})
	if err != nil {
		return err
	}
	if _, err := out.WriteRows(block[:held]); err != nil {
		return err
	}
	return out.Close()
}

func parquetValue(v Value) parquet.Value {
	switch v.Kind {
	case Float:
		return parquet.DoubleValue(v.Float)
	case Bool:
		return parquet.BooleanValue(v.Int != 0)
	case String:
		return parquet.ByteArrayValue([]byte(v.Text))
	case Date:
		return parquet.Int32Value(int32(v.Int / timeparse.Day))
	}
	return parquet.Int64Value(v.Int)
}
