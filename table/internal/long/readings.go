package long

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/table/internal/frame"
)

// A reading is one row of a long table, at the start of some bytes: its time, the seconds by which the
// clock on the wall was ahead, the number of its quality, and its cell after that one's length.
// Packed so, millions of them cost the collector nothing.
type reading []byte

// Where each part of a reading starts.
const aheadAt, qualityAt, lengthAt, cellAt = 8, 12, 13, 17

func appendReading(to []byte, at frame.Moment, quality uint8, cell string, delimiter byte) []byte {
	start := len(to)
	to = binary.LittleEndian.AppendUint64(to, uint64(at.Instant))
	to = binary.LittleEndian.AppendUint32(to, uint32((at.Wall-at.Instant)/int64(time.Second)))
	to = delimited.AppendRaw(append(to, quality, 0, 0, 0, 0), cell, delimiter)
	binary.LittleEndian.PutUint32(to[start+lengthAt:], uint32(len(to)-start-cellAt))
	return to
}

func (r reading) time() int64 { return int64(binary.LittleEndian.Uint64(r)) }
func (r reading) ahead() int64 {
	return int64(int32(binary.LittleEndian.Uint32(r[aheadAt:]))) * int64(time.Second)
}
func (r reading) size() int    { return cellAt + int(binary.LittleEndian.Uint32(r[lengthAt:])) }
func (r reading) cell() []byte { return r[cellAt:r.size()] }

// never is the time of a reading that is not there.
const never = math.MaxInt64

// readings are those of one tag in one series. They come out in time order, whatever order they went in.
type readings struct {
	queue    reading // those that have come, or that have been loaded and not taken, end to end
	blocks   []block // on disk, by their first times
	count    int64
	latest   int64 // of the times that have come
	shuffled bool  // the queue is not in order
}

// A block is some readings of one tag, in time order.
type block struct {
	first, offset int64
	size          int
}

// blockBytes keeps both the list of blocks and a loaded block of each of 10,000 tags small.
const blockBytes = 8 << 10

// A disk holds the readings that do not fit in memory. The first failure sticks.
type disk struct {
	*spool.Spool
	err error
}

// added counts the reading that was appended to the queue.
func (r *readings) added(at int64) {
	r.shuffled = r.shuffled || r.count > 0 && at < r.latest
	r.latest = at
	r.count++
}

// sort keeps the readings of one time in the order in which they came.
func (r *readings) sort() {
	if !r.shuffled {
		return
	}
	type placed struct {
		time   int64
		offset int
	}
	var order []placed
	for at := 0; at < len(r.queue); at += r.queue[at:].size() {
		order = append(order, placed{r.queue[at:].time(), at})
	}
	slices.SortFunc(order, func(a, b placed) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return a.offset - b.offset
	})
	sorted := make(reading, 0, len(r.queue))
	for _, p := range order {
		one := r.queue[p.offset:]
		sorted = append(sorted, one[:one.size()]...)
		r.latest = p.time
	}
	r.queue, r.shuffled = sorted, false
}

// spill moves the queue to the disk.
func (r *readings) spill(to *disk) {
	r.sort()
	for start := 0; start < len(r.queue); {
		end := start
		for end < len(r.queue) && end-start < blockBytes {
			end += r.queue[end:].size()
		}
		r.blocks = append(r.blocks, block{r.queue[start:].time(), to.Size() + int64(start), end - start})
		start = end
	}
	_, err := to.Write(r.queue)
	to.err = cmp.Or(to.err, err)
	// A tag that is still filling its queue keeps the memory.
	isBusy := len(r.queue) > cap(r.queue)/4
	r.queue = r.queue[:0]
	if !isBusy {
		r.queue = nil
	}
}

// seal ends the spilling.
func (r *readings) seal() {
	r.queue = nil
	slices.SortStableFunc(r.blocks, func(a, b block) int { return cmp.Compare(a.first, b.first) })
}

// next returns the time of the earliest reading.
func (r *readings) next(from *disk) int64 {
	for len(r.blocks) > 0 && (len(r.queue) == 0 || r.blocks[0].first <= r.queue.time()) {
		r.refill(from)
	}
	if len(r.queue) == 0 {
		return never
	}
	return r.queue.time()
}

// take removes the reading whose time next has returned.
func (r *readings) take() reading {
	one := r.queue
	r.queue = one[one.size():]
	return one
}

// refill loads a block. Where blocks overlap it loads as much as is queued, so that sorting them together stays cheap.
func (r *readings) refill(from *disk) {
	left := len(r.queue)
	r.queue, r.shuffled = slices.Clip(r.queue), left > 0
	for len(r.blocks) > 0 && len(r.queue) <= 2*left {
		b, start := r.blocks[0], len(r.queue)
		r.blocks = r.blocks[1:]
		r.queue = append(r.queue, make(reading, b.size)...)
		if _, err := io.ReadFull(from.Since(b.offset), r.queue[start:]); err != nil {
			from.err = cmp.Or(from.err, err)
			r.queue = r.queue[:start]
		}
	}
	r.sort()
}
