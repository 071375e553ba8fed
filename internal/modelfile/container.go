// Package modelfile saves models, states and parts, and is the only package that knows their files.
//
// A file has the safetensors layout: a length, a JSON header, and arrays. The header's metadata has
// the format's version, a SHA-256 checksum of the whole file, and all that is no array as JSON. The
// structs here are the format. Others change freely, and the conversions then fail to compile.
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/note"
)

type rows = linalg.Rows[float64]

// A document is what one file holds. Its JSON has all but its arrays.
type document interface {
	// arrays shows each to a visitor, in the order of their bytes.
	arrays(visitor)
	// needs lists the kinds of thing that a reader must know.
	needs() []string
}

// A visitor is shown the arrays whose names start with a prefix.
type visitor struct {
	prefix string
	visit  func(name string, a array)
}

// An array is a field that is a matrix or else a vector.
type array struct {
	matrix *rows
	vector *[]float64
}

func (v visitor) within(name string) visitor { return visitor{v.prefix + name + ".", v.visit} }
func (v visitor) item(list string, i int) visitor {
	return v.within(list + "." + strconv.Itoa(i))
}
func (v visitor) matrix(name string, field *rows)      { v.visit(v.prefix+name, array{matrix: field}) }
func (v visitor) vector(name string, field *[]float64) { v.visit(v.prefix+name, array{vector: field}) }

func (a array) get() (values rows, shape []int) {
	if a.matrix != nil {
		return *a.matrix, []int{a.matrix.Count, a.matrix.Length}
	}
	return rows{Data: *a.vector, Count: 1, Length: len(*a.vector)}, []int{len(*a.vector)}
}

func (a array) set(values []float64, shape []int) {
	if a.matrix != nil {
		*a.matrix = rows{Data: values, Count: shape[0], Length: shape[1], Stride: shape[1]}
	} else {
		*a.vector = values
	}
}

type metadata struct {
	Checksum string `json:"checksum"`
	Format   string `json:"format"`
	Version  string `json:"version"`
	Needs    string `json:"needs,omitempty"` // with commas between them, since safetensors takes only strings
	Content  string `json:"content"`
}

type tensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

const (
	metadataKey = "__metadata__"
	wordSize    = 8 // bytes of the header's length, of each value, and of the header's alignment
	// The checksum is taken with itself as zeros. It always stands at one place, since the header's
	// keys are sorted and those of arrays start with a small letter.
	opening        = `{"` + metadataKey + `":{"checksum":"`
	checksumAt     = wordSize + len(opening)
	checksumLength = 2 * sha256.Size
)

func encode(format string, d document) ([]byte, error) {
	content, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	header := map[string]any{metadataKey: metadata{
		Checksum: strings.Repeat("0", checksumLength), Format: format, Version: strconv.Itoa(version),
		Needs: strings.Join(beyondFirst(d.needs()), ","), Content: string(content),
	}}
	var arrays []rows
	size := 0
	d.arrays(visitor{visit: func(name string, a array) {
		values, shape := a.get()
		if length := wordSize * values.Count * values.Length; length > 0 {
			header[name] = tensor{"F64", shape, [2]int{size, size + length}}
			arrays = append(arrays, values)
			size += length
		}
	}})
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	for len(text)%wordSize != 0 {
		text = append(text, ' ')
	}
	file := slab.Bytes(wordSize + len(text) + size)[:0]
	file = binary.LittleEndian.AppendUint64(file, uint64(len(text)))
	file = append(file, text...)
	for _, values := range arrays {
		for i := range values.Count {
			for _, v := range values.Row(i) {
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

// SniffLength is how many of a file's first bytes Sniff needs.
const SniffLength = checksumAt

// Sniff reports whether a file starts as one of this package's does.
func Sniff(start []byte) bool {
	return len(start) >= checksumAt && string(start[wordSize:checksumAt]) == opening
}

// Read returns a file, or only its first bytes if they show that it is none of this package's.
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

var errDamaged = note.Fail(note.BadFile, "the file is damaged: it was cut short or altered; restore it from a copy, or make it again")

// decode fills a document from a file of the given format, and brings it up to date.
func decode(file []byte, format string, d document) error {
	if !Sniff(file) {
		return note.Fail(note.BadFile, "this is not a {format}", format)
	}
	length := binary.LittleEndian.Uint64(file)
	whole := length <= uint64(len(file)-wordSize) && len(file) >= checksumAt+checksumLength
	if !whole || !bytes.Equal(checksum(file), file[checksumAt:][:checksumLength]) {
		return errDamaged
	}
	var header map[string]json.RawMessage
	var meta metadata
	if json.Unmarshal(file[wordSize:wordSize+length], &header) != nil || json.Unmarshal(header[metadataKey], &meta) != nil {
		return errDamaged
	}
	if meta.Format != format {
		return note.Fail(note.BadFile, "this is a {found}, not a {format}", meta.Format, format)
	}
	from, err := checkVersion(meta.Version)
	if err != nil {
		return err
	}
	if err := checkNeeds(strings.FieldsFunc(meta.Needs, func(r rune) bool { return r == ',' })); err != nil {
		return err
	}
	if json.Unmarshal([]byte(meta.Content), d) != nil || !readArrays(d, header, file[wordSize+length:]) {
		return errDamaged
	}
	migrate(d, from)
	return checkNeeds(d.needs())
}

// readArrays reports whether the header describes the document's arrays soundly.
func readArrays(d document, header map[string]json.RawMessage, data []byte) (sound bool) {
	left := len(data) // arrays that overlap could claim more memory than the file has bytes
	sound = true
	d.arrays(visitor{visit: func(name string, a array) {
		entry, present := header[name]
		if !present || !sound {
			return
		}
		var t tensor
		_, shape := a.get()
		sound = json.Unmarshal(entry, &t) == nil && t.fits(len(shape), len(data)) && t.size() <= left
		if !sound {
			return
		}
		left -= t.size()
		values := linalg.Allocate[float64](t.size() / wordSize)
		for i := range values {
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[t.Offsets[0]+wordSize*i:]))
		}
		a.set(values, t.Shape)
	}})
	return sound
}

func (t tensor) size() int { return t.Offsets[1] - t.Offsets[0] }

func (t tensor) fits(dimensions, available int) bool {
	count := 1.0 // which cannot overflow
	for _, side := range t.Shape {
		count *= float64(max(side, 0))
	}
	from, to := t.Offsets[0], t.Offsets[1]
	return t.Type == "F64" && len(t.Shape) == dimensions && 0 <= from && from < to && to <= available && wordSize*count == float64(t.size())
}

// each converts a list, and keeps a nil one nil, since JSON tells that from an empty one.
func each[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// optional converts a value that may be absent.
func optional[From, To any](value *From, convert func(From) To) *To {
	if value == nil {
		return nil
	}
	return new(convert(*value))
}

func asNumber(flag bool) float64 {
	if flag {
		return 1
	}
	return 0
}
