// Package spool holds bytes that must be read again: in memory while they are few, then on disk.
package spool

import (
	"fmt"
	"io"
	"os"

	"github.com/mercer/mercer/internal/slab"
)

// A Spool is written from start to end, and can be read anywhere.
type Spool struct {
	limit  int64
	size   int64
	memory blocks
	slab   slab.Slab
	file   *os.File
}

// New returns a spool that moves to a temporary file once it holds more than limit bytes.
func New(limit int64) *Spool {
	s := &Spool{limit: limit}
	s.slab.Open()
	return s
}

func (s *Spool) Write(p []byte) (int, error) {
	s.size += int64(len(p))
	if s.size <= s.limit {
		s.memory.add(p, &s.slab)
		return len(p), nil
	}
	if err := s.writeToDisk(p); err != nil {
		return 0, fmt.Errorf("%w; point TMPDIR at a folder with more room", err)
	}
	return len(p), nil
}

func (s *Spool) writeToDisk(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "mercer-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that a killed process leaves nothing; on Windows, Close does it
		for _, block := range s.memory {
			if _, err = s.file.Write(block); err != nil {
				return err
			}
		}
		s.memory = nil
		s.slab.Close()
	}
	_, err = s.file.Write(p)
	return err
}

// blocks hold bytes so that growing never copies many.
type blocks [][]byte

const blockSize = 1 << 20

func (b *blocks) add(p []byte, from *slab.Slab) {
	for len(p) > 0 {
		if len(*b) == 0 {
			*b = blocks{nil} // the first grows as it fills, since most spools are small
		} else if len((*b)[len(*b)-1]) == blockSize {
			*b = append(*b, slab.Make[byte](from, blockSize)[:0])
		}
		last := &(*b)[len(*b)-1]
		n := min(len(p), blockSize-len(*last))
		*last = append(*last, p[:n]...)
		p = p[n:]
	}
}

// ReadAt is called only for bytes that are there.
func (b blocks) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		at := offset + int64(n)
		n += copy(p[n:], b[at/blockSize][at%blockSize:])
	}
	return n, nil
}

// Size is the number of bytes written.
func (s *Spool) Size() int64 { return s.size }

// Since returns a reader of what has been written from the given offset on.
func (s *Spool) Since(offset int64) *io.SectionReader {
	if s.file != nil {
		return io.NewSectionReader(s.file, offset, s.size-offset)
	}
	return io.NewSectionReader(s.memory, offset, s.size-offset)
}

// Close frees the memory or the file.
func (s *Spool) Close() error {
	s.slab.Close()
	s.memory = nil
	if s.file == nil {
		return nil
	}
	defer os.Remove(s.file.Name())
	return s.file.Close()
}
