package labels

import (
	"hash/crc64"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/table"
)

// Seen is the one rule for whether a model has a row already: it has, if the row comes no later than
// the last that the model has of its series. Times say so. Where they are tied or absent, the inputs do.
type Seen struct {
	ends []float64 // of each series, if the rows have times
	tail *features.Tail
	tied bool

	// Without times, the model's last rows are looked for in the table.
	closing      Closing
	recent       []uint64
	passed, upTo int64
}

// NewSeen returns the rule for the rows of a table, given what a model remembers of its own.
func NewSeen(timed bool, memory *features.Memory, tail *features.Tail, closing Closing) *Seen {
	s := &Seen{tail: tail, tied: HasTies(tail)}
	if timed {
		for _, series := range memory.Series {
			s.ends = append(s.ends, series.End())
		}
		return s
	}
	// A plant at rest may well end the same way twice.
	if distinct := slices.Compact(slices.Sorted(slices.Values(closing.Hashes))); len(distinct) >= survey.Remembered/2 {
		s.closing = closing
	}
	return s
}

// HasTies reports whether two successive rows of a tail have the same place.
func HasTies(tail *features.Tail) bool {
	for i := 1; i < tail.Len(); i++ {
		if tail.Place(i) == tail.Place(i-1) {
			return true
		}
	}
	return false
}

// Ends returns the time of each series' last row, or nil if the rows have no times.
func (s *Seen) Ends() []float64 { return s.ends }

// Has reports whether the model has a row with a time.
func (s *Seen) Has(raw *features.Raw) bool {
	if raw.Series >= len(s.ends) || raw.Time > s.ends[raw.Series] {
		return false
	}
	if raw.Time < s.ends[raw.Series] || !s.tied {
		return true
	}
	for i := s.tail.Len() - 1; i >= 0; i-- {
		if s.tail.At(i).Same(*raw) {
			return true
		}
	}
	return false
}

// Watch looks through the next batch of a table without times.
func (s *Seen) Watch(schema *table.Schema, b *table.Batch) {
	wanted := s.closing.Hashes
	if wanted == nil {
		return
	}
	before := len(s.recent)
	s.recent = append(s.recent, s.closing.hash(schema, b)...)
	for end := max(before+1, len(wanted)); end <= len(s.recent); end++ {
		if slices.Equal(s.recent[end-len(wanted):end], wanted) {
			s.upTo = s.passed + int64(end-before)
		}
	}
	s.passed += int64(b.Len)
	s.recent = slices.Clone(s.recent[max(0, len(s.recent)-survey.Remembered):])
}

// Leading is how many of the first rows that Watch saw the model has.
func (s *Seen) Leading() int64 { return s.upTo }

// A Closing is the hashes of a log's last rows, each over some columns in any order. Saved models rely on this very hash.
type Closing struct {
	Columns []string
	Hashes  []uint64
}

// After returns the hashes of the last rows once those of a table have followed.
func (c Closing) After(schema *table.Schema, last survey.LastRows) []uint64 {
	hashes := slices.Clone(c.Hashes)
	for _, b := range last {
		hashes = append(hashes, c.hash(schema, b)...)
	}
	return hashes[max(0, len(hashes)-survey.Remembered):]
}

func (c Closing) hash(schema *table.Schema, b *table.Batch) []uint64 {
	crc := crc64.MakeTable(crc64.ECMA)
	sums, isHashed := make([]uint64, b.Len), word.Set(c.Columns)
	for j, column := range schema.Columns {
		if !isHashed[column.Name] {
			continue
		}
		salt, cells := crc64.Checksum([]byte(column.Name), crc), b.Columns[j]
		for i := range sums {
			var cell uint64
			if cells.Strings != nil {
				cell = crc64.Checksum([]byte(cells.Strings[i]), crc)
			} else if !cells.IsMissing(i) {
				cell = math.Float64bits(cells.Numbers[i])
			}
			cell = (cell ^ salt) * survey.Mixer
			sums[i] += (cell ^ cell>>32) * survey.Mixer
		}
	}
	return sums
}

// sameFeatures is how far those of one row may differ when its memory is run again from a later start.
const sameFeatures = 1e-3

// sameLabel is how far a standardised label may differ from itself, once an update has standardised it anew.
const sameLabel = 1e-9

// Relabelled returns the store with labels for rows that its log already had. One that it holds takes
// the new label, and any other is added. Rows are told apart as [Seen] does: by their places and,
// where those are tied, by their features.
func (h *Held) Relabelled(late Chunk, tied bool) (store *Held, added, changed int64) {
	all := h.copied()
	unclaimed := map[features.Place][]int{}
	for i := range all.len() {
		unclaimed[all.place(i)] = append(unclaimed[all.place(i)], i)
	}
	for i, weight := range late.Weights {
		x, y, candidates := late.X.Row(i), late.Y.Row(i), unclaimed[late.place(i)]
		k := slices.IndexFunc(candidates, func(row int) bool {
			return floats.EqualApprox(all.X.Row(row)[features.Column(0):], x[features.Column(0):], sameFeatures)
		})
		if k < 0 && len(candidates) > 0 && !tied {
			k = 0
		}
		if k < 0 {
			all.Append(x, y, weight)
			all.SetSide(all.len()-1, late.side(i))
			added++
			continue
		}
		row := candidates[k]
		unclaimed[late.place(i)] = slices.Delete(candidates, k, k+1)
		if floats.EqualApprox(all.Y.Row(row), y, sameLabel) && all.side(row) == late.side(i) {
			continue
		}
		if all.has(row) {
			changed++
		} else {
			added++
		}
		copy(all.Y.Row(row), y)
		all.Weights[row] = weight
		all.SetSide(row, late.side(i))
	}
	return Holding(all.set(all.sorted(byTime))), added, changed
}
