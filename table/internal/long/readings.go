package long

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/spool"
)

// A reading is one row of a long table.
type reading struct {
	time    int64
	cell    string // as written
	ahead   int32  // seconds by which the clock on the wall was
	quality uint8  // among the table's codes
}

func byTime(a, b reading) int { return cmp.Compare(a.time, b.time) }

// never is the time of a reading that is not there.
const never = math.MaxInt64

// readings are those of one tag in one series. They come out in time order, whatever order they went in.
type readings struct {
	queue  []reading // that have come, or that have been loaded and not taken
	blocks []block   // on disk, by their first times
	count  int64
}

// A block is up to blockReadings of one tag, in time order.
type block struct {
	first, offset int64
	size          int32
}

// blockReadings keeps both the list of blocks and a loaded block of each of 10,000 tags small.
const blockReadings = 256

// A disk holds the readings that do not fit in memory. The first failure sticks.
type disk struct {
	*spool.Spool
	buffer []byte
	err    error
}

// recordLead is the bytes of a stored reading's time, zone, quality and length.
const recordLead = 8 + 4 + 1 + 4

// spill moves the queue to the disk.
func (r *readings) spill(to *disk) {
	if !slices.IsSortedFunc(r.queue, byTime) {
		slices.SortStableFunc(r.queue, byTime)
	}
	text := to.buffer[:0]
	for part := range slices.Chunk(r.queue, blockReadings) {
		start := len(text)
		for _, one := range part {
			text = binary.LittleEndian.AppendUint64(text, uint64(one.time))
			text = binary.LittleEndian.AppendUint32(text, uint32(one.ahead))
			text = binary.LittleEndian.AppendUint32(append(text, one.quality), uint32(len(one.cell)))
			text = append(text, one.cell...)
		}
		r.blocks = append(r.blocks, block{part[0].time, to.Size() + int64(start), int32(len(text) - start)})
	}
	_, err := to.Write(text)
	to.buffer, to.err = text, cmp.Or(to.err, err)
	r.queue = nil
}

// seal ends the spilling.
func (r *readings) seal() {
	slices.SortStableFunc(r.blocks, func(a, b block) int { return cmp.Compare(a.first, b.first) })
}

// next returns the time of the earliest reading.
func (r *readings) next(from *disk) int64 {
	for len(r.blocks) > 0 && (len(r.queue) == 0 || r.blocks[0].first <= r.queue[0].time) {
		r.queue = merged(r.queue, from.load(r.blocks[0]))
		r.blocks = r.blocks[1:]
	}
	if len(r.queue) == 0 {
		return never
	}
	return r.queue[0].time
}

// take removes the reading whose time next has returned.
func (r *readings) take() reading {
	one := r.queue[0]
	r.queue = r.queue[1:]
	return one
}

func (d *disk) load(b block) []reading {
	d.buffer = slices.Grow(d.buffer[:0], int(b.size))[:b.size]
	if _, err := io.ReadFull(d.Since(b.offset), d.buffer); err != nil {
		d.err = cmp.Or(d.err, err)
		return nil
	}
	cells := string(d.buffer)
	loaded := make([]reading, 0, min(blockReadings, len(cells)/recordLead))
	for at := 0; at < len(cells); {
		lead := d.buffer[at:]
		length := int(binary.LittleEndian.Uint32(lead[13:]))
		at += recordLead + length
		loaded = append(loaded, reading{int64(binary.LittleEndian.Uint64(lead)), cells[at-length : at], int32(binary.LittleEndian.Uint32(lead[8:])), lead[12]})
	}
	return loaded
}

// merged joins two sorted lists. At one time, those of the first come first.
func merged(a, b []reading) []reading {
	if len(a) == 0 {
		return b
	}
	i, j := len(a), len(b)
	a = append(a, b...)
	for j > 0 {
		if i > 0 && a[i-1].time > b[j-1].time {
			a[i+j-1] = a[i-1]
			i--
		} else {
			a[i+j-1] = b[j-1]
			j--
		}
	}
	return a
}
