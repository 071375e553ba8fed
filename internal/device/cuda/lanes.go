//go:build cuda && linux

package cuda

import (
	"unsafe"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A lane is a stream with host memory that the GPU can copy from and to by itself. Chunks of rows take
// the two lanes in turn, so one is prepared and copied while the other is worked on.
type lane struct {
	stream handle
	host   unsafe.Pointer
	bytes  int
}

// A passage takes rows through the GPU, of which it holds only two chunks.
type passage[T linalg.Float] struct {
	// The lengths, for a chunk of so many rows, of what is sent, what comes back, and what stays.
	in, out, scratch func(rows int) int

	stage   func(in []T, lo, hi int) error
	work    func(stream handle, in, out, scratch array[T], rows int)
	collect func(out []T, lo, hi int) // in the order of the rows
}

// A chunk takes about chunkBytes each way: enough to fill the GPU, and soon prepared.
const chunkBytes, mostChunkRows = 8 << 20, 1 << 16

func (p passage[T]) chunkRows() int {
	perRow := sizeOf[T]() * max(1, p.in(1), p.out(1)-p.out(0))
	return max(1, min(mostChunkRows, chunkBytes/perRow))
}

// A trip is a lane's part in one passage.
type trip[T linalg.Float] struct {
	stream           handle
	hostIn, hostOut  []T
	in, out, scratch array[T]
	lo, hi           int // the rows that are on their way
}

func (a algebra[T]) pass(team parallel.Team, rows int, p passage[T]) error {
	if rows == 0 {
		return a.outcome(team)
	}
	a.gpu.streaming.Lock()
	defer a.gpu.streaming.Unlock()
	size := min(rows, p.chunkRows())
	chunks := ceiling(rows, size)
	trips := make([]trip[T], min(chunks, len(a.gpu.lanes)))
	for i := range trips {
		trips[i] = a.newTrip(&a.gpu.lanes[i], p, size)
		defer a.endTrip(&trips[i])
	}
	a.wait(a.gpu.stream) // for the allocations, and for what the work reads
	for chunk := 0; chunk < chunks+len(trips) && a.outcome(team) == nil; chunk++ {
		t := &trips[chunk%len(trips)]
		if chunk >= len(trips) {
			a.wait(t.stream)
			p.collect(t.hostOut, t.lo, t.hi)
		}
		if chunk < chunks {
			t.lo, t.hi = chunk*size, min(rows, (chunk+1)*size)
			a.send(t, p)
		}
	}
	return a.outcome(team)
}

func (a algebra[T]) newTrip(l *lane, p passage[T], rows int) trip[T] {
	t := trip[T]{
		stream:  l.stream,
		in:      newArray[T](a.workspace, p.in(rows)),
		out:     newArray[T](a.workspace, p.out(rows)),
		scratch: newArray[T](a.workspace, p.scratch(rows)),
	}
	length := t.in.length + t.out.length
	if a.widen(l, length*sizeOf[T]()) {
		host := unsafe.Slice((*T)(l.host), length)
		t.hostIn, t.hostOut = host[:t.in.length], host[t.in.length:]
	}
	return t
}

// widen gives a lane so many bytes of the host's, and reports whether it could.
func (w *workspace) widen(l *lane, bytes int) bool {
	if bytes > l.bytes && w.failure() == nil {
		if l.host != nil {
			w.do(w.gpu.driver, "cuMemFreeHost", uintptr(l.host))
		}
		*l = lane{stream: l.stream}
		bytes = max(bytes, chunkBytes) // so that it is seldom done again
		w.do(w.gpu.driver, "cuMemHostAlloc", &l.host, bytes, 0)
		if w.failure() == nil {
			l.bytes = bytes
		}
	}
	return w.failure() == nil
}

func (a algebra[T]) send(t *trip[T], p passage[T]) {
	rows := t.hi - t.lo
	a.fail(p.stage(t.hostIn, t.lo, t.hi))
	if length := p.in(rows); length > 0 {
		a.do(a.gpu.driver, "cuMemcpyHtoDAsync_v2", t.in.at, t.hostIn, length*sizeOf[T](), t.stream)
	}
	p.work(t.stream, t.in, t.out, t.scratch, rows)
	a.do(a.gpu.driver, "cuMemcpyDtoHAsync_v2", t.hostOut, t.out.at, p.out(rows)*sizeOf[T](), t.stream)
}

func (a algebra[T]) endTrip(t *trip[T]) {
	a.wait(t.stream)
	a.free(t.in.at, t.out.at, t.scratch.at)
}
