package tableformat

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/mercer/mercer/internal/parallel"
)

// A Compression is a way to pack a file of any format.
type Compression uint8

// The compressions.
const (
	Plain Compression = iota
	Gzip
	Zstd
)

// Unpacked reads a file's bytes, decompressed if they were compressed.
type Unpacked struct {
	Compressed bool

	reader io.ReadCloser
	packed countingReader
	size   int64
}

type countingReader struct {
	io.Reader
	count int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += int64(n)
	return n, err
}

// Unpack finds the compression from the first bytes. The caller must call Close.
func Unpack(reader io.Reader) (*Unpacked, error) {
	u := &Unpacked{packed: countingReader{Reader: reader}, Compressed: true}
	buffered := bufio.NewReader(&u.packed)
	const gzipMagic, zstdMagic = "\x1f\x8b", "\x28\xb5\x2f\xfd"
	start, _ := buffered.Peek(len(zstdMagic)) // an error comes again with the next read
	switch {
	case bytes.HasPrefix(start, []byte(gzipMagic)):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, damaged(err)
		}
		unzipped.Multistream(false)
		u.reader = paddedGzip{unzipped, buffered}
	case startsBzip2(buffered):
		u.reader = io.NopCloser(bzip2.NewReader(buffered))
	case bytes.Equal(start, []byte(zstdMagic)):
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(freeSize))
		if err != nil {
			return nil, damaged(err)
		}
		u.reader = decoder.IOReadCloser()
	default:
		u.reader = io.NopCloser(buffered)
		u.Compressed = false
	}
	return u, nil
}

func startsBzip2(in *bufio.Reader) bool {
	start, _ := in.Peek(in.Buffered())
	return len(start) >= len("BZh91AY&SY") && string(start[:3]) == "BZh" && string(start[4:10]) == "1AY&SY"
}

// A paddedGzip reads the members of a file, and passes over the zeros with which a tape or a logger fills a block.
type paddedGzip struct {
	*gzip.Reader
	in *bufio.Reader
}

func (g paddedGzip) Read(p []byte) (int, error) {
	for {
		n, err := g.Reader.Read(p)
		switch {
		case !errors.Is(err, io.EOF):
			return n, err
		case n > 0:
			return n, nil
		}
		for next, _ := g.in.Peek(1); string(next) == "\x00"; next, _ = g.in.Peek(1) { // an error comes again below
			_, _ = g.in.Discard(1)
		}
		if err := g.Reset(g.in); err != nil {
			return 0, err
		}
		g.Multistream(false)
	}
}

func (u *Unpacked) Read(p []byte) (int, error) {
	n, err := u.reader.Read(p)
	u.size += int64(n)
	if u.size > UnpackedLimit(u.packed.count) {
		return 0, errTooPacked
	}
	if u.Compressed && err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

// Close frees the decompressor.
func (u *Unpacked) Close() error { return u.reader.Close() }

// Pack calls write with a writer that compresses into w.
func Pack(w io.Writer, compression Compression, team parallel.Team, write func(io.Writer) error) (err error) {
	var packer io.WriteCloser
	switch compression {
	case Plain:
		return write(w)
	case Gzip:
		packer = newGzipWriter(w, team)
	case Zstd:
		if packer, err = zstd.NewWriter(w); err != nil {
			return err
		}
	}
	if err := write(packer); err != nil {
		_ = packer.Close()
		return err
	}
	return packer.Close()
}
