package measured

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
)

// A tally is what a survey has seen of one target.
type tally struct {
	numbers, words, estimates int
	undetected                int
	least                     float64
	holds                     holds
	runs                      []run
}

// headRows is how many rows show whether values were copied down.
const headRows = 1 << 15

var errEnough = errors.New("the first rows suffice")

// survey settles each target's type, detection limit and copying, and says what it has found.
func (s *Source) survey(ctx context.Context, o Options) error {
	tallies := slices.Repeat([]tally{{least: math.Inf(1)}}, len(s.targets))
	passed := 0
	err := s.log.Scan(ctx, func(b *frame.Batch) error {
		head := min(b.Len, max(0, headRows-passed))
		passed += b.Len
		needsMore := passed < headRows
		for k, t := range s.targets {
			v := b.Columns[t.index]
			if t.spelled || t.mark >= 0 || s.schema.Columns[t.index].Undetected {
				v = tallies[k].count(t, b)
				needsMore = true
			}
			if !o.Independent && !s.schema.Columns[t.index].Joined {
				s.findRuns(&tallies[k], b, &v, head)
			}
		}
		if !needsMore {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	for k, t := range s.targets {
		s.settle(&s.schema.Columns[t.index], &tallies[k], o)
	}
	return nil
}

// count takes a batch, and returns the target's cells.
func (seen *tally) count(t target, b *frame.Batch) frame.Values {
	v, estimates, words := t.cells(b)
	seen.estimates += estimates
	seen.words += words
	for i := range b.Len {
		switch q := v.Qualifier(i); {
		case q&frame.Undetected != 0:
			seen.undetected++
		case !v.IsMissing(i):
			seen.numbers++
			seen.least = min(seen.least, v.Limit(i))
		}
	}
	return v
}

func (s *Source) findRuns(seen *tally, b *frame.Batch, v *frame.Values, rows int) {
	for i := 0; i < rows && len(seen.runs) < mostRuns; i++ {
		if _, ended := seen.holds.follow(b, v, i, s.series.Of(b, i)); ended.rows > 0 && !math.IsNaN(ended.value) {
			seen.runs = append(seen.runs, ended)
		}
	}
}

func (s *Source) settle(column *frame.Column, seen *tally, o Options) {
	if column.Type.HoldsStrings() {
		if seen.words > seen.numbers+seen.undetected {
			return
		}
		column.Type = frame.Number
	}
	if seen.words > 0 {
		s.notes.Add(note.StrayWords, "column {column:quoted}: {cells:cell} without a number, read as missing", column.Name, seen.words)
	}
	if seen.estimates > 0 {
		s.notes.Add(note.EarlierEstimates, "An earlier fill wrote {count:value} of {target}, which count as blanks.", seen.estimates, column.Name)
	}
	s.settleLimit(column, seen)
	for _, last := range seen.holds { // which may go on to the end, after sampling has stopped
		if last.rows >= longRun && !math.IsNaN(last.value) {
			seen.runs = append(seen.runs, *last)
		}
	}
	switch usual, copied := copiedFor(seen.runs); {
	case copied != 0 && o.KeepCopies:
		s.notes.Add(note.HeldLabels, "{target} keeps values for about {rows} rows. If those are lab values held until the next, blank the copies: this method takes each for a measurement.", column.Name, usual)
	case copied != 0:
		column.Copied = copied
		s.notes.Add(note.HeldLabels, "{target} keeps values for about {rows} rows, as lab values that are copied down do. Only the first row is a label, and the copies count as blanks.", column.Name, usual)
	case column.Copied != 0:
		s.notes.Add(note.HeldLabels, "In the model's log {target} was copied down, so a row that repeats the one before it counts as a blank.", column.Name)
	}
}

func (s *Source) settleLimit(column *frame.Column, seen *tally) {
	column.Undetected = false // which a limit turns into bounds
	switch {
	case seen.undetected == 0:
	case column.DetectionLimit != nil:
		s.notes.Add(note.NotDetected, "{target} was not detected in {count:sample}, taken as below {limit}.", column.Name, seen.undetected, *column.DetectionLimit)
	case seen.numbers > 0:
		column.DetectionLimit = new(seen.least)
		s.notes.Add(note.NotDetected, "{target} was not detected in {count:sample}, taken as below its least number, {limit}; {@DetectionLimit} gives another.", column.Name, seen.undetected, seen.least)
	default:
		s.notes.Add(note.NotDetected, "{target} was not detected in {count:sample}, which go unused for want of {@DetectionLimit}.", column.Name, seen.undetected)
	}
}
