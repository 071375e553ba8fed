// Package modelfile saves a value in the safetensors layout: a length, a JSON header, and arrays.
//
// The value's fields tagged `tensor`, each a linalg.Rows[float64] or a []float64, become arrays named by
// their paths. The rest is JSON in the header's metadata, beside the format's version and a
// SHA-256 checksum of the whole file.
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/slab"
)

// Version is the format that Encode writes.
const Version = 1

type metadata struct {
	Checksum string `json:"checksum"`
	Format   string `json:"format"`
	Version  string `json:"version"`
	Content  string `json:"content"`
}

type tensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// The checksum is taken with itself as zeros. It always stands at this place, since the header's
// keys are sorted and those of arrays start with a small letter.
const opening = `{"__metadata__":{"checksum":"`

const checksumAt, checksumLength = 8 + len(opening), 2 * sha256.Size

// Encode returns the file for a pointer to a value. The format names what the value is.
func Encode(format string, value any) ([]byte, error) {
	content, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	header := map[string]any{"__metadata__": metadata{strings.Repeat("0", checksumLength), format, strconv.Itoa(Version), string(content)}}
	var arrays []linalg.Rows[float64]
	size := 0
	walk(reflect.ValueOf(value), "", func(name string, field reflect.Value) {
		array, shape := asRows(field)
		if length := 8 * array.Count * array.Length; length > 0 {
			header[name], arrays, size = tensor{"F64", shape, [2]int{size, size + length}}, append(arrays, array), size+length
		}
	})
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	text = append(text, "       "[:-len(text)&7]...)
	file := append(binary.LittleEndian.AppendUint64(slab.Bytes(8 + len(text) + size)[:0], uint64(len(text))), text...)
	for _, array := range arrays {
		for i := range array.Count {
			for _, v := range array.Row(i) {
				file = binary.LittleEndian.AppendUint64(file, math.Float64bits(v))
			}
		}
	}
	return Seal(file), nil
}

// Seal writes a file's checksum into it.
func Seal(file []byte) []byte {
	if len(file) >= checksumAt+checksumLength {
		copy(file[checksumAt:], checksum(file))
	}
	return file
}

func checksum(file []byte) []byte {
	hash := sha256.New()
	hash.Write(file[:checksumAt])
	hash.Write(bytes.Repeat([]byte("0"), checksumLength))
	hash.Write(file[checksumAt+checksumLength:])
	return hex.AppendEncode(nil, hash.Sum(nil))
}

func asRows(field reflect.Value) (array linalg.Rows[float64], shape []int) {
	if values, ok := field.Interface().([]float64); ok {
		return linalg.Rows[float64]{Data: values, Count: 1, Length: len(values)}, []int{len(values)}
	}
	array = field.Interface().(linalg.Rows[float64])
	return array, []int{array.Count, array.Length}
}

var holding sync.Map

// holdsArrays reports whether a type has a tagged field at any depth.
func holdsArrays(t reflect.Type) bool {
	if known, ok := holding.Load(t); ok {
		return known.(bool)
	}
	var search func(t reflect.Type, within []reflect.Type) bool
	search = func(t reflect.Type, within []reflect.Type) bool {
		if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			return search(t.Elem(), within)
		}
		for i := 0; t.Kind() == reflect.Struct && !slices.Contains(within, t) && i < t.NumField(); i++ {
			if _, tagged := t.Field(i).Tag.Lookup("tensor"); tagged || search(t.Field(i).Type, append(within, t)) {
				return true
			}
		}
		return false
	}
	holds := search(t, nil)
	holding.Store(t, holds)
	return holds
}

// walk visits the arrays within a value.
func walk(v reflect.Value, path string, visit func(name string, field reflect.Value)) {
	if !holdsArrays(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			walk(v.Elem(), path, visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), path+strconv.Itoa(i)+".", visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Type().Field(i)
			if name, tagged := field.Tag.Lookup("tensor"); tagged {
				visit(path+name, v.Field(i))
			} else if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && name != "" {
				walk(v.Field(i), path+name+".", visit)
			}
		}
	}
}

// SniffLength is how many of a file's first bytes Sniff needs.
const SniffLength = checksumAt

// Sniff reports whether a file starts as one of Encode's does.
func Sniff(start []byte) bool {
	return len(start) >= checksumAt && string(start[8:checksumAt]) == opening
}

// Read returns a file, or only its first bytes if they show that it is none of Encode's.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(SniffLength)))
	if err != nil || !Sniff(start) {
		return start, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	all := bytes.NewBuffer(append(slab.Bytes(int(info.Size()) + bytes.MinRead)[:0], start...))
	_, err = all.ReadFrom(file)
	return all.Bytes(), err
}

// ErrDamaged reports a file that was cut short or altered.
var ErrDamaged = errors.New("the file is damaged: it was cut short or altered; restore it from a copy, or make it again")

// Decode fills a pointer to a value from a file of the given format.
func Decode(file []byte, format string, value any) error {
	if !Sniff(file) {
		return fmt.Errorf("this is not a %s", format)
	}
	length := binary.LittleEndian.Uint64(file)
	if length > uint64(len(file)-8) || len(file) < checksumAt+checksumLength || !bytes.Equal(checksum(file), file[checksumAt:][:checksumLength]) {
		return ErrDamaged
	}
	var header map[string]json.RawMessage
	var meta metadata
	if json.Unmarshal(file[8:8+length], &header) != nil || json.Unmarshal(header["__metadata__"], &meta) != nil {
		return ErrDamaged
	}
	if meta.Format != format {
		return fmt.Errorf("this is a %s, not a %s", meta.Format, format)
	}
	if meta.Version != strconv.Itoa(Version) {
		return fmt.Errorf("it has format version %s, and this release reads version %d; upgrade mercer", meta.Version, Version)
	}
	if json.Unmarshal([]byte(meta.Content), value) != nil {
		return ErrDamaged
	}
	data, sound := file[8+length:], true
	left := len(data) // arrays that overlap could claim more memory than the file has bytes
	walk(reflect.ValueOf(value), "", func(name string, field reflect.Value) {
		if entry, present := header[name]; present && sound {
			sound = read(field, entry, data, &left)
		}
	})
	if !sound {
		return ErrDamaged
	}
	return nil
}

func read(field reflect.Value, entry json.RawMessage, data []byte, left *int) bool {
	var t tensor
	_, shape := asRows(field)
	if json.Unmarshal(entry, &t) != nil || t.Type != "F64" || len(t.Shape) != len(shape) {
		return false
	}
	from, to, count := t.Offsets[0], t.Offsets[1], 1.0
	for _, side := range t.Shape {
		count *= float64(max(side, 0))
	}
	if *left -= to - from; from < 0 || to <= from || to > len(data) || *left < 0 || 8*count != float64(to-from) {
		return false
	}
	values := linalg.Allocate[float64](int(count))
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[from+8*i:]))
	}
	if len(shape) == 1 {
		field.Set(reflect.ValueOf(values))
	} else {
		field.Set(reflect.ValueOf(linalg.Rows[float64]{Data: values, Count: t.Shape[0], Length: t.Shape[1], Stride: t.Shape[1]}))
	}
	return true
}
