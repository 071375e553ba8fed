package clock

import (
	"bytes"
	"slices"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
)

// A Sample is the name and the first cells, cleaned, of a column.
type Sample struct {
	Name  string
	Cells [][]byte
	// IsElapsed says that the format declares the cells to be seconds of a duration.
	IsElapsed bool
}

// A candidate is a column with its first cells counted by what they could be.
type candidate struct {
	name           string
	cells          [][]byte
	saysTime       bool
	unit           string // that the name gives
	rows, filled   int
	dates, clocked int // dates in words, and those with a time of day
	clocks, colons int
	stopwatches    int       // minutes and seconds
	dateHours      int       // 2024070100
	epochs         int       // numbers the size of a date
	numbers        []float64 // all of them
	repeats, used  bool
}

// measuredRows is how many plain numbers show a column to be a measurement, which spares the rest.
const measuredRows = 5

func newCandidate(sample Sample, named bool) *candidate {
	c := &candidate{name: sample.Name, cells: sample.Cells, rows: len(sample.Cells)}
	c.saysTime, c.unit = readTimeName(sample.Name)
	c.saysTime = c.saysTime || named
	if sample.IsElapsed {
		c.saysTime, c.unit = true, "seconds"
	}
	numbersCount := c.saysTime || partRole(sample.Name) != ""
	for i, cell := range sample.Cells {
		if len(cell) == 0 {
			continue
		}
		c.filled++
		c.repeats = c.repeats || i > 0 && bytes.Equal(cell, sample.Cells[i-1])
		x, _, isNumber := numparse.Plain(cell, false)
		if !isNumber || numbersCount {
			c.count(cell, x, isNumber)
		} else if i >= measuredRows && c.dates+c.clocks == 0 {
			break
		}
	}
	return c
}

func (c *candidate) count(cell []byte, x float64, isNumber bool) {
	var stamp timeparse.Stamp
	isDate := parseDate(&stamp, cell)
	if isDate && stamp.Clock != 0 {
		c.clocked++
	}
	if isNumber {
		c.countNumber(cell, x, isDate)
	} else if isDate {
		c.dates++
	}
	if _, ok := readDateHour(cell); ok {
		c.dateHours++
	}
	if _, isShort, ok := timeparse.Stopwatch(cell); ok && isShort {
		c.stopwatches++
	} else if _, ok := readTimeOfDay(&stamp, cell); ok {
		c.clocks++
		if bytes.IndexByte(cell, ':') >= 0 && (isDate || !stamp.HasDate) {
			c.colons++
		}
	}
}

func (c *candidate) countNumber(cell []byte, x float64, isDate bool) {
	c.numbers = append(c.numbers, x)
	if isDate {
		c.epochs++
		return
	}
	// Below Unix time, a number with a unit is an elapsed time.
	if nanos, ok := timeparse.FromNumber(x, cell); ok && (x > timeparse.LeastUnix || c.unit == "") {
		c.epochs++
		if nanos != timeparse.StartOfDay(nanos) {
			c.clocked++
		}
	}
}

// parseDate reports whether the cell has a date that exists in some order of its parts.
func parseDate(stamp *timeparse.Stamp, cell []byte) bool {
	return stamp.Parse(cell) && stamp.HasDate && slices.ContainsFunc(timeparse.Orders, func(o timeparse.Order) bool {
		_, ok := stamp.Date.Midnight(o)
		return ok
	})
}

// rowsPerStray allows for totals and the like in a column whose name does not vouch for it.
const rowsPerStray = 10

// mostly reports whether so many cells speak for the column. Under a name that says "time", two
// thirds of those that are filled do, if that is half of all. Three rows allow for one stray.
func (c *candidate) mostly(cells int) bool {
	if c.saysTime {
		return cells > 0 && 3*cells >= 2*c.filled && 2*cells >= c.rows
	}
	strays := max(c.rows/rowsPerStray, min(1, c.rows/3))
	return cells > 0 && cells >= c.rows-strays
}

func (c *candidate) within(lo, hi float64) bool {
	return c.mostly(len(c.numbers)) && slices.Min(c.numbers) >= lo && slices.Max(c.numbers) <= hi
}

// isPart is within for a part of a time, whose last row may be a total.
func (c *candidate) isPart(lo, hi float64) bool {
	above := c.numbers
	if len(above) > measuredRows {
		above = above[:len(above)-1]
	}
	return c.mostly(len(c.numbers)) && slices.Min(above) >= lo && slices.Max(above) <= hi
}

// stepsPerRestart allows for a few restarts, as where one unit's rows follow another's.
const stepsPerRestart = 10

func (c *candidate) runsOneWay() bool {
	up, down := 0, 0
	for i := 1; i < len(c.numbers); i++ {
		if c.numbers[i] > c.numbers[i-1] {
			up++
		} else if c.numbers[i] < c.numbers[i-1] {
			down++
		}
	}
	return max(up, down) > stepsPerRestart*min(up, down)
}
