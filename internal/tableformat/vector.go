package tableformat

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/slab"
)

// A Vector is a stretch of one column. One of Floats, Ints and Strings is set. Flags, and values
// that no number holds exactly, come as strings.
type Vector struct {
	Kind    Kind
	Floats  []float64      // NaN is null
	Ints    []int64        // of an Integer, or of a time in units after 1970
	Null    []bool         // beside Ints; it may be nil if none is
	Unit    time.Duration  // of a time
	Zone    *time.Location // of an instant; nil is UTC
	Strings []string       // "" is null
}

func newVector(kind Kind, unit time.Duration, memory *slab.Slab, rows int) Vector {
	switch kind {
	case Float:
		return Vector{Kind: kind, Floats: slab.Make[float64](memory, rows)}
	case String, Bool:
		return Vector{Kind: String, Strings: make([]string, rows)}
	}
	return Vector{Kind: kind, Ints: slab.Make[int64](memory, rows), Unit: unit}
}

// Len is the number of values.
func (v *Vector) Len() int { return len(v.Floats) + len(v.Ints) + len(v.Strings) }

// IsNull reports whether one of Ints stands for no value.
func (v *Vector) IsNull(i int) bool { return v.Null != nil && v.Null[i] }

// AppendText spells value i, and a null as nothing.
func (v *Vector) AppendText(text []byte, i int) []byte {
	switch {
	case v.Kind == String:
		return append(text, v.Strings[i]...)
	case v.Kind == Float:
		return appendFloat(text, v.Floats[i])
	case v.IsNull(i):
		return text
	case v.Kind == Integer:
		return strconv.AppendInt(text, v.Ints[i], 10)
	}
	return AppendTime(text, unixTime(v.Ints[i], v.Unit).In(cmp.Or(v.Zone, time.UTC)), v.Kind)
}

// AppendCell is AppendText for a cell of CSV.
func (v *Vector) AppendCell(text []byte, i int) []byte {
	if v.Kind == String {
		return appendText(text, v.Strings[i])
	}
	return v.AppendText(text, i)
}

func appendFloat(text []byte, x float64) []byte {
	if math.IsNaN(x) {
		return text
	}
	return numparse.Append(text, x, false)
}

// halfFloat reads a float of 16 bits, and an infinity as NaN.
func halfFloat(bits uint16) float64 {
	const fractionBits, bias, lastExponent = 10, 15, 31
	exponent := int(bits >> fractionBits & lastExponent)
	fraction := float64(bits & (1<<fractionBits - 1))
	x := math.Ldexp(1<<fractionBits+fraction, exponent-bias-fractionBits)
	switch exponent {
	case 0:
		x = math.Ldexp(fraction, 1-bias-fractionBits)
	case lastExponent:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}
