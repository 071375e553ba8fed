package tableformat

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"os"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func TestParquet(t *testing.T) {
	type row struct {
		At    time.Time `parquet:"at,timestamp(millisecond)"`
		Price int32     `parquet:"price,decimal(2:9)"`
		Count uint32    `parquet:"count"`
		Gap   *float64  `parquet:"gap"`
		List  []int64   `parquet:"list"`
	}
	var file bytes.Buffer
	check(t, parquet.Write(&file, []row{{time.UnixMilli(1700000000250), -105, 1 << 31, nil, []int64{1, 2}}}))
	r := expectCSV(t, parquetFile, file.Bytes(), "", "2023-11-14T22:13:20.25Z,-1.05,2147483648,\n")
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0].String(), `"list"`) {
		t.Errorf("the notes are %q", r.Notes)
	}
}

// withFooter ends a Parquet file with the metadata.
func withFooter(t testing.TB, content []byte, metadata *format.FileMetaData) []byte {
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), metadata)
	check(t, err)
	return append(binary.LittleEndian.AppendUint32(slices.Concat(content, footer), uint32(len(footer))), "PAR1"...)
}

func TestClaimedSizesAreChecked(t *testing.T) {
	var file bytes.Buffer
	check(t, parquet.Write(&file, []struct{ X float64 }{{1}, {2}}))
	for rows, want := range map[int64]string{1: `column "X", from row 1 on`, 3: `column "X", from row 1 on`, 1 << 50: "limit"} {
		opened, err := parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
		check(t, err)
		opened.Metadata().RowGroups[0].NumRows = rows
		content := withFooter(t, file.Bytes(), opened.Metadata())
		if _, _, err := asCSV(t, parquetFile, content, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a claim of %d rows gives %v", rows, err)
		}
	}
}

// Without checksums, as most writers leave pages, damage reaches the codecs and the encodings.
func TestDamagedPagesTakeLittleMemory(t *testing.T) {
	for _, content := range uncheckedParquets(t) {
		for at := 4; at < len(content); at++ {
			changed := slices.Clone(content)
			copy(changed[at:], "\xfe\xff\xff\xff\x07") // 2³¹ − 2 as a varint
			before := allocated()
			_, _, err := asCSV(t, parquetFile, changed, "")
			if taken := allocated() - before; taken > 2*freeSize {
				t.Fatalf("damage at byte %d takes %d bytes (%v)", at, taken, err)
			}
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// uncheckedParquets returns the same rows under each codec and version of page.
func uncheckedParquets(t testing.TB) (files [][]byte) {
	type row struct {
		Mode  *string `parquet:"mode,dict"`
		Count int64   `parquet:"count,delta"`
		Flag  bool    `parquet:"flag"`
	}
	for k, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Lz4Raw, &parquet.Zstd, &parquet.Gzip} {
		var file bytes.Buffer
		check(t, parquet.Write(&file, []row{{new("on"), 1, true}, {nil, 5, false}, {new("off"), -2, true}}, parquet.Compression(codec), parquet.DataPageVersion(1+k%2)))
		content := file.Bytes()
		opened, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
		check(t, err)
		bare := []byte("PAR1")
		for j := range opened.Metadata().RowGroups[0].Columns {
			chunk := &opened.Metadata().RowGroups[0].Columns[j].MetaData
			pages, start := bytes.NewBuffer(content[cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset):][:chunk.TotalCompressedSize]), int64(len(bare))
			for pages.Len() > 0 {
				var header format.PageHeader
				check(t, thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages)).Decode(&header))
				header.CRC = 0
				lead, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
				check(t, err)
				bare = slices.Concat(bare, lead, pages.Next(int(header.CompressedPageSize)))
			}
			chunk.DictionaryPageOffset, chunk.DataPageOffset, chunk.TotalCompressedSize = 0, start, int64(len(bare))-start
		}
		files = append(files, withFooter(t, bare, opened.Metadata()))
		expectCSV(t, parquetFile, files[k], "", "on,1,true\n,5,false\noff,-2,true\n")
	}
	return files
}

func FuzzParquet(f *testing.F) {
	for _, content := range uncheckedParquets(f) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if text, _, err := asCSV(t, parquetFile, content, ""); err == nil && !utf8.ValidString(text) {
			t.Fatalf("read %q", text)
		}
	})
}

// FuzzArrowSchema checks that any description can be read, and that one which is extended keeps its fields.
func FuzzArrowSchema(f *testing.F) {
	content, err := os.ReadFile("../../table/testdata/arrow.parquet")
	check(f, err)
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	check(f, err)
	text, _ := file.Lookup(arrowKey)
	message, err := base64.StdEncoding.DecodeString(text)
	check(f, err)
	f.Add(message)
	f.Fuzz(func(t *testing.T, message []byte) {
		schema := readArrowSchema(base64.StdEncoding.EncodeToString(message))
		columns := []Column{{Name: "new", Kind: Float}}
		for _, field := range schema.fields {
			columns = append(columns, Column{Name: field.name, IsCopy: true})
			_, _ = field.applied(parquetType{kind: Integer}, parquet.Int64)
		}
		if extended := readArrowSchema(schema.with(columns)); len(extended.fields) > 0 && len(extended.fields) != min(maxColumns, len(columns)) {
			t.Errorf("%d fields became %d", len(schema.fields), len(extended.fields))
		}
	})
}
