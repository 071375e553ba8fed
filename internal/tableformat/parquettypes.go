package tableformat

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/slab"
)

// valuesAtOnce is how many of the library's values stay in the first-level cache.
const valuesAtOnce = 256

// A parquetType says how the pages of a column become vectors.
type parquetType struct {
	kind     Kind
	unit     time.Duration
	unsigned bool
	zone     *time.Location
	// spell appends a value. It is nil for the types that a vector holds as numbers.
	spell func(text []byte, v parquet.Value) []byte
}

func parquetTypeOf(t parquet.Type) parquetType {
	var logical format.LogicalTypeValue
	if annotation := t.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch l := logical.(type) {
	case *format.TimestampType:
		if l.IsAdjustedToUTC {
			return parquetType{kind: Instant, unit: l.Unit.Value.Duration()}
		}
		return parquetType{kind: Time, unit: l.Unit.Value.Duration()}
	case *format.DateType:
		return parquetType{kind: Date, unit: 24 * time.Hour}
	case *format.TimeType:
		return parquetType{kind: String, spell: func(text []byte, v parquet.Value) []byte {
			return unixTime(signed(v), l.Unit.Value.Duration()).UTC().AppendFormat(text, clockLayout)
		}}
	case *format.DecimalType:
		const mostPlaces = 400 // beyond the least float64
		places := min(max(l.Scale, 0), mostPlaces)
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
		return parquetType{kind: Float, spell: func(text []byte, v parquet.Value) []byte {
			return append(text, new(big.Rat).SetFrac(unscaled(v), unit).FloatString(int(places))...)
		}}
	case *format.IntType:
		if !l.IsSigned && t.Kind() == parquet.Int64 {
			return parquetType{kind: Integer, spell: func(text []byte, v parquet.Value) []byte { return strconv.AppendUint(text, v.Uint64(), 10) }}
		}
		return parquetType{kind: Integer, unsigned: !l.IsSigned}
	}
	switch t.Kind() {
	case parquet.Int32, parquet.Int64:
		return parquetType{kind: Integer}
	case parquet.Float, parquet.Double:
		return parquetType{kind: Float}
	case parquet.Boolean:
		return parquetType{kind: Bool, spell: func(text []byte, v parquet.Value) []byte { return strconv.AppendBool(text, v.Boolean()) }}
	case parquet.Int96:
		return parquetType{kind: Time, spell: spellInt96}
	}
	return parquetType{kind: String, spell: spellBytes}
}

// spellInt96 reads the nanoseconds of the day, then a Julian day.
func spellInt96(text []byte, v parquet.Value) []byte {
	const julianEpoch, microsPerDay = 2440588, 86400e6
	words := v.Int96()
	nanos := int64(words[1])<<32 | int64(words[0])
	micros := (int64(int32(words[2]))-julianEpoch)*microsPerDay + nanos/1000 // wraps as it did in Spark
	return AppendTime(text, time.UnixMicro(micros).Add(time.Duration(nanos%1000)), Time)
}

func spellBytes(text []byte, v parquet.Value) []byte {
	if !utf8.Valid(v.ByteArray()) {
		return hex.AppendEncode(append(text, "0x"...), v.ByteArray())
	}
	return append(text, v.ByteArray()...)
}

func spellHalf(text []byte, v parquet.Value) []byte {
	return appendFloat(text, halfFloat(binary.LittleEndian.Uint16(v.ByteArray())))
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

// vector returns a vector of the type, for so many rows.
func (t parquetType) vector(memory *slab.Slab, rows int) Vector {
	if t.spell != nil {
		return newVector(String, 0, memory, rows)
	}
	v := newVector(t.kind, t.unit, memory, rows)
	v.Zone = t.zone
	return v
}

// valuesOf returns those of a page without a dictionary or nulls. They may lie in its memory.
func (t parquetType) valuesOf(page parquet.Page) (Vector, error) {
	if t.spell != nil {
		return t.spelled(page)
	}
	data := page.Data()
	n := int(page.NumValues())
	switch page.Type().Kind() {
	case parquet.Double:
		return Vector{Floats: data.Double()[:n]}, nil
	case parquet.Int64:
		if t.kind == Float {
			return secondsOf(data.Int64()[:n], t.unit), nil
		}
		return Vector{Ints: data.Int64()[:n]}, nil
	}
	v := t.vector(new(slab.Slab), n)
	if t.kind == Float {
		for i, x := range data.Float()[:n] {
			v.Floats[i] = numparse.Widen(x)
		}
		return v, nil
	}
	for i, x := range data.Int32()[:n] {
		v.Ints[i] = int64(x)
		if t.unsigned {
			v.Ints[i] = int64(uint32(x))
		}
	}
	return v, nil
}

func secondsOf(counts []int64, unit time.Duration) Vector {
	v := Vector{Floats: make([]float64, len(counts))}
	for i, count := range counts {
		v.Floats[i] = float64(count) / float64(time.Second/unit)
	}
	return v
}

func (t parquetType) spelled(page parquet.Page) (Vector, error) {
	var text []byte
	var ends []int
	reader := page.Values()
	values := make([]parquet.Value, min(valuesAtOnce, page.NumValues()))
	for {
		n, err := reader.ReadValues(values)
		for _, v := range values[:n] {
			text = t.spell(text, v)
			ends = append(ends, len(text))
		}
		if errors.Is(err, io.EOF) || n == 0 && err == nil {
			break
		}
		if err != nil {
			return Vector{}, err
		}
	}
	v := Vector{Strings: make([]string, len(ends))}
	all := string(text)
	start := 0
	for i, end := range ends {
		v.Strings[i] = all[start:end]
		start = end
	}
	return v, nil
}
