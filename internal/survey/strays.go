package survey

import (
	"context"
	"slices"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A few rows at either end of a log that lie far from all the others are strays: their dates are
// probably mistyped. Taken in, one from the future would make every later row count as old.
// These limits were set by judgement.
const (
	mostStrays   = 8
	rowsPerStray = 25 // of a table, for it to outvote one
	// mostLoneStrays is how many rows an earlier log can outvote, where their own table is too short to.
	mostLoneStrays = 3
	// The gap that sets strays apart is strayRatio times any other, and longer than straySteps steps
	// or than the rest of the log.
	strayRatio, straySteps = 10, 1000
)

// A Spacing holds the longest times between successive rows, as their batches pass.
type Spacing struct {
	rows        int64
	first, last float64
	opening     string // where the first row is
	longest     []gap  // descending
}

type gap struct {
	size          float64
	row           int64  // the one after it
	before, after string // where the rows on either side of it are
}

// Add takes the next batch.
func (s *Spacing) Add(b *table.Batch) {
	const kept = 2*mostStrays + 1 // so that one is not among the strays at either end
	for i, time := range b.Time {
		now := float64(time)
		if s.rows == 0 {
			s.first = now
			s.opening = b.Where(i)
		} else if size := now - s.last; len(s.longest) < kept || size > s.longest[kept-1].size {
			at := 0
			for at < len(s.longest) && s.longest[at].size >= size {
				at++
			}
			s.longest = slices.Insert(s.longest, at, gap{size, s.rows, b.Where(max(0, i-1)), b.Where(i)})
			s.longest = s.longest[:min(kept, len(s.longest))]
		}
		s.rows++
		s.last = now
	}
}

// Earlier is a log that a table's rows follow. Its times are in nanoseconds.
type Earlier struct{ Start, End, Step float64 }

// A witness is the rows against which a gap is judged: their longest gap, and a time that is long for them.
type witness struct{ longest, long float64 }

func (w witness) isolates(g gap) bool {
	return w.long > 0 && g.size > strayRatio*w.longest && g.size > w.long
}

// WithoutStrays returns the data without its strays, and a note if it has any. It is the one rule for
// a mistyped time. An earlier log, if there is one, may have had any gap up to its whole length.
func (s *Spacing) WithoutStrays(data table.Source, earlier *Earlier) (table.Source, note.List, error) {
	few := min(mostStrays, s.rows/rowsPerStray)
	opens := func(g gap) bool { return g.row > 0 && g.row <= few }
	closes := func(g gap) bool { return g.row > 0 && g.row >= s.rows-few }
	var own, log witness
	span := s.last - s.first
	for _, g := range s.longest {
		if opens(g) || closes(g) {
			span -= g.size
		} else {
			own.longest = max(own.longest, g.size)
		}
	}
	own.long = span * min(1, straySteps/float64(s.rows))
	gaps := s.longest
	if earlier != nil && s.rows > 0 {
		log = witness{earlier.End - earlier.Start, straySteps * earlier.Step}
		gaps = append(slices.Clip(gaps), gap{size: s.first - earlier.End, after: s.opening})
	}
	kept := RowRange{data, 0, s.rows}
	var where string
	for _, g := range gaps {
		switch {
		case opens(g) && own.isolates(g):
			kept.From = max(kept.From, g.row)
			where = g.before
		case closes(g) && own.isolates(g), s.rows-g.row <= mostLoneStrays && log.isolates(g):
			kept.To = min(kept.To, g.row)
			where = g.after
		}
	}
	strays := s.rows - (kept.To - kept.From)
	switch strays {
	case 0:
		return data, nil, nil
	case s.rows:
		return nil, nil, note.Fail(note.BadData, "{where}: the rows lie far after the model's last, which looks like a mistyped time; correct it or, if it is right, pass more than {most} rows from then",
			where, mostLoneStrays)
	default:
		return kept, note.List{note.New(note.StrayRows, "The model leaves out {count:row} dated far from all the others ({where}). If the time is mistyped, correct it.", strays, where)}, nil
	}
}

// A RowRange is the rows From to To−1 of a source.
type RowRange struct {
	table.Source
	From, To int64
}

// Scan yields those rows.
func (r RowRange) Scan(ctx context.Context, yield func(*table.Batch) error) error {
	var passed int64
	return r.Source.Scan(ctx, func(b *table.Batch) error {
		lo, hi := max(0, r.From-passed), min(int64(b.Len), r.To-passed)
		passed += int64(b.Len)
		if lo >= hi {
			return nil
		}
		return yield(b.Slice(int(lo), int(hi)))
	})
}
