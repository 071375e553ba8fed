package lab

import (
	"context"
	"io"
	"iter"
	"math"
	"strconv"
	"time"

	"github.com/mercer/mercer/note"
)

const maxSimulatedRows = 1_000_000_000

// A Simulation is a table of made-up rows. The same simulation always gives the same rows.
type Simulation struct {
	// Problem gives the columns x and y, with the labels in the first rows as in the papers.
	// If it is nil, the rows are the log of a plant: a time, nine sensors and a purity,
	// with the labels scattered. The seed decides how that plant behaves.
	Problem *Problem
	Rows    int
	Labels  int
	Seed    uint64
	Truth   bool // adds the column f, the target without noise
}

// A column is written to so many decimals, or else in one of the forms below.
type column struct {
	name     string
	decimals int
}

const (
	everyDigit = -1
	timestamp  = -2 // of Unix seconds
)

// Check reports what is wrong with the simulation, if anything.
func (s Simulation) Check() error {
	switch {
	case s.Rows < 1 || s.Rows > maxSimulatedRows:
		return note.Fail(note.BadOption, "the number of rows is {rows}; it must be from 1 to {most}", s.Rows, maxSimulatedRows)
	case s.Labels < 0 || s.Labels > s.Rows:
		return note.Fail(note.BadOption, "the number of labels is {labels}; it must be from 0 to the number of rows, {rows}", s.Labels, s.Rows)
	case s.Problem != nil:
		return s.Problem.check()
	}
	return nil
}

// WriteCSV writes the table, in memory that does not grow with its rows.
func (s Simulation) WriteCSV(ctx context.Context, w io.Writer) error {
	const chunk = 1 << 16
	if err := s.Check(); err != nil {
		return err
	}
	columns, rows := s.plantRows()
	if s.Problem != nil {
		columns, rows = s.circleRows()
	}
	if !s.Truth {
		columns = columns[:len(columns)-1]
	}
	var text []byte
	for _, c := range columns {
		text = append(append(text, c.name...), ',')
	}
	text[len(text)-1] = '\n'
	for row := range rows {
		for i, c := range columns {
			text = append(c.appendCell(text, row[i]), ',')
		}
		text[len(text)-1] = '\n'
		if len(text) >= chunk {
			if err := ctx.Err(); err != nil {
				return err
			}
			if _, err := w.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
	}
	_, err := w.Write(text)
	return err
}

func (s Simulation) circleRows() ([]column, iter.Seq[[]float64]) {
	return []column{{"x", everyDigit}, {"y", everyDigit}, {"f", everyDigit}}, func(yield func([]float64) bool) {
		p := s.Problem
		truth := newTarget(circle{decay: 1 / p.Capacity}, p.Smoothness, 0, defaultTerms)
		input, noise := p.paths(s.Seed, 0)
		var row []float64
		for i := range s.Rows {
			x := input()
			f, y := math.NaN(), math.NaN()
			if i < s.Labels || s.Truth {
				f = truth.at(x)
			}
			if i < s.Labels {
				y = f + noise()
			}
			row = append(row[:0], x, y, f)
			if !yield(row) {
				return
			}
		}
	}
}

func (s Simulation) plantRows() ([]column, iter.Seq[[]float64]) {
	columns := []column{{"time", timestamp}}
	for _, g := range gauges {
		columns = append(columns, g.column)
	}
	columns = append(columns, column{"purity", 2}, column{"f", 4})
	return columns, func(yield func([]float64) bool) {
		start := time.Date(2024, time.March, 4, 0, 0, 0, 0, time.UTC).Unix()
		step := plantStep(s.Rows)
		p := newPlant(s.Seed, time.Duration(step)*time.Second)
		laboratory := newRandom(s.Seed, labelStream)
		labelsLeft := s.Labels
		readings := make([]float64, len(gauges))
		var row []float64
		for i := range s.Rows {
			purity := p.advance(readings)
			label := math.NaN()
			if laboratory.IntN(s.Rows-i) < labelsLeft { // every choice of rows is equally likely
				label = min(100, purity+p.laboratoryNoise*laboratory.NormFloat64())
				labelsLeft--
			}
			row = append(row[:0], float64(start+int64(i)*step))
			row = append(row, readings...)
			row = append(row, label, purity)
			if !yield(row) {
				return
			}
		}
	}
}

// plantStep returns the seconds between rows: ten minutes, or less where the log would
// outlast the years that a table may have.
func plantStep(rows int) int64 {
	const longest = 110 * 365 * 24 * 3600
	const usual, shortest = 600, 3 // the most rows fit at the shortest
	step := int64(usual)
	for int64(rows)*step > longest {
		step = max(step/10, shortest)
	}
	return step
}

func (c column) appendCell(text []byte, value float64) []byte {
	switch {
	case math.IsNaN(value):
		return text
	case c.decimals == everyDigit:
		return strconv.AppendFloat(text, value, 'g', -1, 64)
	case c.decimals == timestamp: // RFC 3339 is the one layout that formats quickly
		text = time.Unix(int64(value), 0).UTC().AppendFormat(text, time.RFC3339)
		text[len(text)-len("T15:04:05Z")] = ' '
		return text[:len(text)-1]
	}
	return appendFixed(text, value, c.decimals)
}

// appendFixed writes a reading of modest size in integer arithmetic, several times faster than strconv.
func appendFixed(text []byte, value float64, decimals int) []byte {
	units := uint64(math.Abs(value)*math.Pow10(decimals) + 0.5)
	if value < 0 && units > 0 {
		text = append(text, '-')
	}
	var digits [24]byte
	first := len(digits)
	point := len(digits) - 1 - decimals
	for units > 0 || first >= point {
		first--
		if first == point {
			digits[first] = '.'
			continue
		}
		digits[first] = '0' + byte(units%10)
		units /= 10
	}
	return append(text, digits[first:]...)
}
