package spool

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestReadsBackFromMemoryAndDisk(t *testing.T) {
	content := make([]byte, 3*blockSize+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, limit := range []int64{0, blockSize + 1, 4 * blockSize} {
		s := New(limit)
		for piece := range slices.Chunk(content, 700_001) {
			if _, err := s.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := io.ReadAll(s.Since(7)); err != nil || !bytes.Equal(got, content[7:]) || s.Close() != nil {
			t.Errorf("limit %d: read %d bytes back, %v", limit, len(got), err)
		}
	}
}
