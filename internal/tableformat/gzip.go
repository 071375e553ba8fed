package tableformat

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/mercer/mercer/internal/parallel"
)

// A gzipWriter packs stretches of a fixed size in parallel, each as a member of the file.
type gzipWriter struct {
	w       io.Writer
	team    parallel.Team
	pending []byte
	members []bytes.Buffer
	packers []*gzip.Writer // for each worker
}

const memberSize = 1 << 20

func newGzipWriter(w io.Writer, team parallel.Team) *gzipWriter {
	return &gzipWriter{w: w, team: team, members: make([]bytes.Buffer, 2*team.Size()), packers: make([]*gzip.Writer, team.Size())}
}

func (g *gzipWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(g.pending) == len(g.members)*memberSize {
			if err := g.flush(); err != nil {
				return 0, err
			}
		}
		n := min(len(rest), len(g.members)*memberSize-len(g.pending))
		g.pending = append(g.pending, rest[:n]...)
		rest = rest[n:]
	}
	return len(p), nil
}

// flush writes one member at least, since a file of none is no gzip.
func (g *gzipWriter) flush() error {
	members := g.members[:max(1, (len(g.pending)+memberSize-1)/memberSize)]
	err := g.team.For(len(members), func(worker, k int) { // nothing can fail in memory
		if g.packers[worker] == nil {
			g.packers[worker], _ = gzip.NewWriterLevel(nil, gzip.BestSpeed)
		}
		g.packers[worker].Reset(&members[k])
		_, _ = g.packers[worker].Write(g.pending[k*memberSize : min(len(g.pending), (k+1)*memberSize)])
		_ = g.packers[worker].Close()
	})
	for k := 0; k < len(members) && err == nil; k++ {
		_, err = members[k].WriteTo(g.w)
	}
	g.pending = g.pending[:0]
	return err
}

func (g *gzipWriter) Close() error { return g.flush() }
