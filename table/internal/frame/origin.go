package frame

import "fmt"

// An Origin says where the rows of a batch came from. Any of its slices may be nil.
type Origin struct {
	Walls  []int64 // nil where they equal the batch's times
	Rows   []int64 // for an inserted row, the complement of the next row of its series
	Places []Place
	Files  []string // that the places count
}

// OriginOf returns the origin of a batch, for its maker to fill in or for others to read.
func OriginOf(b *Batch) *Origin { return &b.origin }

// Count fills rows with first and the numbers that follow it.
func Count[T int | int32 | ~int64](rows []T, first T) []T {
	for i := range rows {
		rows[i] = first + T(i)
	}
	return rows
}

// Renumbered returns a batch of the same rows, counted from first.
func Renumbered(b *Batch, first int64) *Batch {
	b = b.Slice(0, b.Len)
	b.origin.Rows = Count(make([]int64, b.Len), first)
	return b
}

// A Place is a line of one of several files, in one word since every row has one.
type Place int64

const lineBits = 44

// PlaceOf returns the place of a line in the file with the given index.
func PlaceOf(file int, line int64) Place { return Place(int64(file)<<lineBits | line) }

// File returns the index of the file.
func (p Place) File() int { return int(p >> lineBits) }

// Line counts from 1.
func (p Place) Line() int64 { return int64(p) & (1<<lineBits - 1) }

// In words the place, as "pump.csv:412".
func (p Place) In(files []string) string { return lineOf(files[p.File()], p.Line()) }

func lineOf(file string, line int64) string {
	if file == FieldsName {
		return fmt.Sprintf("row %d", line)
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// A Sighting counts occurrences and keeps the first.
type Sighting struct {
	Count  int64
	Place  Place
	Column int
	Cell   string
}

// Add counts later occurrences.
func (s *Sighting) Add(later Sighting) {
	if s.Count == 0 {
		*s = later
	} else {
		s.Count += later.Count
	}
}

// An Aside is a row without a readable time. No batch holds it, but it is written out in its place.
type Aside struct {
	Before  int64 // the row that follows it
	Written []string
}
