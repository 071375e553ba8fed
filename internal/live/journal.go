package live

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
)

// A journal holds a stream's latest rows, with what was said of each. Rows are numbered from the first ever.
type journal struct {
	cells           []float64 // a ring, which grows until it has room for most rows
	inputs, width   int
	most            int
	start, count    int
	first, disorder int64 // the numbers of the oldest row, and of the last that is earlier than the one before it
	cut             bool  // these are not all of the log's rows
}

// A row's cells are its stamp, its inputs, and an entry for each target. A row that was taken back has the series −1.
const (
	timeCell = iota
	seriesCell
	wallCell
	excludedCell
	stampCells
)

// An entry is what a row has of one target. Each cell is NaN where there is nothing to say.
type entry []float64

const (
	valueCell = iota
	lowCell
	highCell
	statusCell
	offSpecCell
	unknownCell // the standardised variance that failed inputs added
	leaptCell   // see [adapt.Point]
	heldCell    // the last label that was known
	frozenCell  // the prediction without any label, in a backtest
	// These are the row's label, its side, and the time of its first row. That time stays when the label is
	// withdrawn, to show that the row has had one.
	labelCell
	sideCell
	fromCell
	entryCells
)

func (e entry) set(said estimate.Estimate, held float64) {
	e[valueCell], e[lowCell], e[highCell], e[offSpecCell] = said.Value, said.Low, said.High, said.OffSpec
	e[statusCell] = float64(slices.Index(model.Statuses, said.Status))
	e[heldCell] = held
}

func (e entry) estimate() estimate.Estimate {
	said := estimate.Estimate{Value: e[valueCell], Low: e[lowCell], High: e[highCell], OffSpec: e[offSpecCell]}
	if k := e[statusCell]; k >= 0 && k < float64(len(model.Statuses)) {
		said.Status = model.Statuses[int(k)]
	}
	return said
}

// By default a journal has 45 days of minutes, unless that takes over 32 MiB. It starts with room for firstRows.
const usualRows, mostCells, firstRows = 1 << 16, 1 << 22, 1 << 10

// newJournal returns an empty journal for at most so many rows. With 0 it has the default length, and at least a few turnarounds.
func newJournal(c model.Content, most int) *journal {
	j := &journal{inputs: len(c.Plan.Inputs), most: most}
	j.width = stampCells + j.inputs + entryCells*len(c.Summary.Targets)
	if most == 0 {
		const turnarounds, mostEver = 4, 1 << 24
		needed := turnarounds * c.Turnaround.Steps(c.Plan) * float64(len(c.Memory.Series))
		j.most = max(firstRows, min(usualRows, mostCells/j.width), int(min(needed, mostEver)))
	}
	return j
}

// reserve makes room for so many rows and some more. It must not be called once the ring has turned.
func (j *journal) reserve(rows int) {
	grown := make([]float64, min(j.most, rows+max(rows/2, firstRows))*j.width)
	copy(grown, j.cells)
	j.cells = grown
}

func (j *journal) Len() int     { return j.count }
func (j *journal) isFull() bool { return j.count == j.most }

// next is the number of the row to come.
func (j *journal) next() int64 { return j.first + int64(j.count) }

// index returns the place of the row with a number, which is negative if it has gone.
func (j *journal) index(number int64) int { return int(number - j.first) }

func (j *journal) isInOrder() bool { return j.disorder <= j.first }

func (j *journal) row(i int) []float64 {
	i += j.start
	if i >= j.most {
		i -= j.most
	}
	return j.cells[i*j.width:][:j.width]
}

func (j *journal) Place(i int) features.Place {
	row := j.row(i)
	return features.Place{Time: row[timeCell], Series: int(row[seriesCell])}
}

func (j *journal) raw(i int) features.Raw {
	row := j.row(i)
	stamp := features.Stamp{Place: j.Place(i), Wall: row[wallCell], Excluded: row[excludedCell] != 0}
	return features.Raw{Stamp: stamp, Inputs: row[stampCells:][:j.inputs]}
}

func (j *journal) entry(i, target int) entry {
	return j.row(i)[stampCells+j.inputs+target*entryCells:][:entryCells]
}

// dropOldest makes room in a full journal.
func (j *journal) dropOldest() {
	j.start = (j.start + 1) % j.most
	j.count--
	j.first++
	j.cut = true
}

// push appends a row whose cells are still to be written.
func (j *journal) push(time float64) []float64 {
	if j.count*j.width == len(j.cells) {
		j.reserve(j.count)
	}
	if j.count > 0 && time < j.Place(j.count-1).Time {
		j.disorder = j.next()
	}
	j.count++
	return j.row(j.count - 1)
}

func (j *journal) add(raw *features.Raw) {
	row := j.push(raw.Time)
	row[timeCell], row[seriesCell], row[wallCell], row[excludedCell] = raw.Time, float64(raw.Series), raw.Wall, 0
	if raw.Excluded {
		row[excludedCell] = 1
	}
	for k := stampCells + copy(row[stampCells:], raw.Inputs); k < j.width; k++ {
		row[k] = math.NaN()
	}
}

// void takes back a series' rows from a number on. Each gets the time of the row before, to keep the order.
func (j *journal) void(series int, from int64) {
	j.disorder = j.first
	before := math.Inf(-1)
	for i := range j.count {
		row := j.row(i)
		if row[seriesCell] < 0 || int(row[seriesCell]) == series && i >= j.index(from) {
			row[seriesCell], row[timeCell] = -1, before
		}
		if row[timeCell] < before {
			j.disorder = j.first + int64(i)
		}
		before = row[timeCell]
	}
}

// tail returns the last rows, as a model keeps them.
func (j *journal) tail() *features.Tail {
	const longest = 1 << 14 // no tail has more
	tail := &features.Tail{Cut: j.cut || j.count > longest}
	for i := max(0, j.count-longest); i < j.count; i++ {
		if raw := j.raw(i); raw.Series >= 0 {
			tail.Add(&raw)
		}
	}
	tail.Trim()
	return tail
}

// saved returns a copy of the rows, the oldest first.
func (j *journal) saved() linalg.Rows[float64] {
	rows := linalg.NewRows[float64](j.count, j.width)
	for i := range j.count {
		copy(rows.Row(i), j.row(i))
	}
	return rows
}
