// Package spool holds bytes that must be read again: in memory while they are few, then on disk.
package spool

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// A Spool is written from start to end, and can be read anywhere.
type Spool struct {
	limit  int64
	size   int64
	memory []byte
	file   *os.File
}

// New returns a spool that moves to a temporary file once it holds more than limit bytes.
func New(limit int64) *Spool { return &Spool{limit: limit} }

func (s *Spool) Write(p []byte) (int, error) {
	s.size += int64(len(p))
	if s.size <= s.limit {
		s.memory = append(s.memory, p...)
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
		if _, err = s.file.Write(s.memory); err != nil {
			return err
		}
		s.memory = nil
	}
	_, err = s.file.Write(p)
	return err
}

// Size is the number of bytes written.
func (s *Spool) Size() int64 { return s.size }

// Since returns a reader of what has been written from the given offset on.
func (s *Spool) Since(offset int64) *io.SectionReader {
	if s.file != nil {
		return io.NewSectionReader(s.file, offset, s.size-offset)
	}
	return io.NewSectionReader(bytes.NewReader(s.memory), offset, s.size-offset)
}

// Close frees the memory or the file.
func (s *Spool) Close() error {
	if s.memory = nil; s.file == nil {
		return nil
	}
	defer os.Remove(s.file.Name())
	return s.file.Close()
}
