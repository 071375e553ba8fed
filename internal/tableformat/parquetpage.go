package tableformat

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/mercer/mercer/internal/delimited"
)

// A pageReader reads one column of one group of rows. It stands in for the library's, which
// allocates whatever a damaged page claims (2 GB for a file of 555 bytes), and leaves the decoding to the library.
type pageReader struct {
	parquetType
	column  *parquet.Column
	room    *atomic.Int64     // for the unpacked bytes of the whole file
	in      *io.SectionReader // what is left of the pages
	codec   format.CompressionCodec
	rows    int64 // that are left
	entries Vector
}

// A page is a run of rows. The row of each level that is not 0 has the next value, or the value at
// the next index.
type page struct {
	rows    int
	levels  []byte  // nil if no row is null
	indices []int32 // nil without a dictionary
	values  Vector

	// Memory for the next page.
	packed, unpacked, decoded, spareLevels []byte
	spareIndices                           []int32
}

var sparePages = sync.Pool{New: func() any { return new(page) }}

const (
	// runsLead is the bytes of length before the runs of a first-version page, or of flags.
	runsLead = 4
	// runsSlack is how many values a writer may pad its last run with.
	runsSlack = 1 << 16
)

var errPageSize = errors.New("a page does not have the size that it claims")

func (r *pageReader) begin(content *io.SectionReader, group *format.RowGroup) {
	chunk := &group.Columns[r.column.Index()].MetaData
	r.codec = chunk.Codec
	r.rows = group.NumRows
	r.in = io.NewSectionReader(content, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), min(chunk.TotalCompressedSize, content.Size()))
}

// readHeader also returns its length, which is known only once it has been decoded.
func (r *pageReader) readHeader() (header format.PageHeader, length int64, err error) {
	const usualSize, growth = 256, 16 // only statistics of long texts make it larger
	for size := int64(usualSize); ; size *= growth {
		window := make([]byte, min(size, r.in.Size()))
		if _, err := io.ReadFull(io.NewSectionReader(r.in, 0, r.in.Size()), window); err != nil {
			return header, 0, err
		}
		in := new(thrift.CompactProtocol).NewReaderFromBytes(window)
		if err = thrift.NewDecoder(in).Decode(&header); err == nil || size >= min(r.in.Size(), delimited.MaxRecord) {
			return header, int64(in.BytesRead()), err
		}
	}
}

// readBody reads what follows a header, and moves past it.
func (r *pageReader) readBody(p *page, header *format.PageHeader, start int64) error {
	size := int64(header.CompressedPageSize)
	if min(size, int64(header.UncompressedPageSize)) < 0 || start+size > r.in.Size() {
		return errPageSize
	}
	if r.room.Add(-int64(header.UncompressedPageSize)) < 0 {
		return errTooPacked
	}
	p.packed = slices.Grow(p.packed[:0], int(size))[:size]
	if _, err := io.ReadFull(io.NewSectionReader(r.in, start, size), p.packed); err != nil {
		return err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(p.packed) {
		return errors.New("a page does not have its checksum")
	}
	content, offset, left := r.in.Outer()
	r.in = io.NewSectionReader(content, offset+start+size, left-start-size)
	return nil
}

// next reads the next page into p. A dictionary gives one of no rows.
func (r *pageReader) next(p *page) error {
	header, length, err := r.readHeader()
	if err != nil {
		return err
	}
	if err := r.readBody(p, &header, length); err != nil {
		return err
	}
	p.rows = 0
	var levels []byte
	data := slices.Clip(p.packed)
	v1, v2 := &header.DataPageHeader.V, &header.DataPageHeaderV2.V
	if header.Type == format.DataPageV2 {
		end := v2.RepetitionLevelsByteLength + v2.DefinitionLevelsByteLength
		levels, data = data[v2.RepetitionLevelsByteLength:end], data[end:]
	}
	if len(data) > 0 && r.codec != format.Uncompressed && (!v2.IsCompressed.Valid || v2.IsCompressed.V) {
		size := int(header.UncompressedPageSize)
		if p.unpacked, err = unpackPage(r.codec, slices.Grow(p.unpacked[:0], size)[:size], data); err != nil {
			return err
		}
		data = slices.Clip(p.unpacked)
	}
	switch header.Type {
	case format.DictionaryPage:
		r.entries, err = r.decode(new([]byte), data, format.Plain, int(header.DictionaryPageHeader.V.NumValues))
		return err
	case format.DataPageV2:
		return r.decodeRows(p, int(v2.NumValues), levels, data, v2.Encoding)
	}
	if r.column.Optional() {
		end := runsLead + binary.LittleEndian.Uint32(data)
		levels, data = data[runsLead:end], data[end:]
	}
	return r.decodeRows(p, int(v1.NumValues), levels, data, v1.Encoding)
}

var boundedZstd = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0)) // the options are valid
	return decoder
})

// unpackPage keeps the codecs that would take a size on trust to the length of to.
func unpackPage(codec format.CompressionCodec, to, from []byte) ([]byte, error) {
	switch codec {
	case format.Lz4Raw:
		n, err := lz4.UncompressBlock(from, to)
		return to[:n], err
	case format.Zstd:
		return boundedZstd().DecodeAll(from, to[:0])
	case format.Snappy:
		if n, err := snappy.DecodedLen(from); err != nil || n > len(to) {
			return nil, errPageSize
		}
	}
	return parquet.LookupCompressionCodec(codec).Decode(to, from)
}

func (r *pageReader) decodeRows(p *page, rows int, levels, data []byte, encoding format.Encoding) (err error) {
	r.rows -= int64(rows)
	if rows < 0 || r.rows < 0 || !runsFit(levels, 1, rows) {
		return errPageSize
	}
	p.rows = rows
	p.levels, p.indices = nil, nil
	count := rows
	if r.column.Optional() {
		if p.spareLevels, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(p.spareLevels, levels); err != nil || len(p.spareLevels) < rows {
			return cmp.Or(err, errPageSize)
		}
		count -= bytes.Count(p.spareLevels[:rows], []byte{0})
		if count < rows {
			p.levels = p.spareLevels[:rows]
		}
	}
	if count == 0 || encoding != format.RLEDictionary && encoding != format.PlainDictionary { //nolint:staticcheck // older files have it
		p.values, err = r.decode(&p.decoded, data, encoding, count)
		return err
	}
	if len(data) > 0 && !runsFit(data[1:], int(data[0]), count) {
		return errPageSize
	}
	p.spareIndices, err = parquet.RLEDictionary.DecodeInt32(p.spareIndices, data)
	// Some writers leave out the zeros at the end.
	p.spareIndices = append(p.spareIndices, make([]int32, max(0, count-len(p.spareIndices)))...)
	p.indices = p.spareIndices
	p.values = r.entries
	return err
}

// runsFit reports whether the runs of values of so many bits are not much longer than they should be.
func runsFit(runs []byte, bits, count int) bool {
	room := uint64(count) + runsSlack
	for len(runs) > 0 {
		lead, n := binary.Uvarint(runs)
		length := min(lead>>1, room+1)
		size := uint64(bits+7) / 8             // of one value that repeats
		if isPacked := lead&1 == 1; isPacked { // in groups of eight
			size = length * uint64(bits)
			length *= 8
		}
		if n <= 0 || length > room {
			return false
		}
		if length == 0 {
			size = 0
		}
		runs = runs[min(uint64(len(runs)), uint64(n)+size):]
		room -= length
	}
	return true
}

// decode returns so many values, which may lie in the memory.
func (r *pageReader) decode(memory *[]byte, data []byte, encoding format.Encoding, count int) (Vector, error) {
	if count == 0 {
		return Vector{}, nil
	}
	switch encoding {
	case format.RLE: // of flags
		if !runsFit(data[runsLead:], 1, count) {
			return Vector{}, errPageSize
		}
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray:
		header := bytes.NewReader(data)   // in which the library meets any error again
		_, _ = binary.ReadUvarint(header) // the size of a block
		_, _ = binary.ReadUvarint(header) // its miniblocks
		if claimed, _ := binary.ReadUvarint(header); claimed > uint64(count) {
			return Vector{}, errPageSize
		}
	}
	t := r.column.Type()
	values, err := t.Decode(t.NewValues((*memory)[:0], nil), data, parquet.LookupEncoding(encoding))
	if err != nil {
		return Vector{}, err
	}
	decoded, offsets := values.Data()
	*memory = decoded
	bits := t.Length()
	if t.Kind() == parquet.FixedLenByteArray {
		bits *= 8
	}
	if t.Kind() == parquet.ByteArray && len(offsets) <= count || t.Kind() != parquet.ByteArray && (bits <= 0 || 8*len(decoded)/bits < count) {
		return Vector{}, errPageSize
	}
	return r.valuesOf(t.NewPage(0, count, values))
}
