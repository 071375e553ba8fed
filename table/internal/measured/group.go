package measured

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/timeline"
)

const (
	// leastSeriesRows sets a series apart from a few repeats of one measurement.
	leastSeriesRows = 10
	// namesPerRunning allows for series that begin or end during the log.
	namesPerRunning = 2
)

// findGroup gives the schema the log's [SeriesColumn].
func (s *Source) findGroup(ctx context.Context, taken []string) (err error) {
	s.schema.FoundGroup, err = SeriesColumn(ctx, s.log, taken)
	if s.schema.FoundGroup != "" {
		s.notes.Add(note.GroupFound, "Each {column:quoted} has its own run of the same times, so it was taken as the {@Group}.", s.schema.FoundGroup)
	}
	return err
}

// SeriesColumn looks among the first rows, if their times often repeat, for the column that tells apart
// the rows of each time, and returns "" if none does. Of several, it prefers words, and then a name such as "batch".
func SeriesColumn(ctx context.Context, log frame.Source, taken []string) (string, error) {
	if !log.Schema().HasTime() {
		return "", nil
	}
	var head *frame.Batch
	err := log.Scan(ctx, func(b *frame.Batch) error {
		head = b
		return errEnough
	})
	if !errors.Is(err, errEnough) {
		return "", err
	}
	repeated := head.Len - len(slices.Compact(slices.Clone(head.Time)))
	if !timeline.OftenRepeats(int64(repeated), int64(head.Len)) {
		return "", nil
	}
	var found []frame.Column
	for j, column := range log.Schema().Columns {
		if (column.Type == frame.Category || column.Type == frame.Number) && !frame.Has(frame.Naming(taken), column.Name) && marksSeries(head, j) {
			found = append(found, column)
		}
	}
	if found == nil {
		return "", nil
	}
	return slices.MinFunc(found, func(a, b frame.Column) int {
		return cmp.Or(rankAsGroup(a)-rankAsGroup(b), strings.Compare(a.Name, b.Name))
	}).Name, nil
}

func rankAsGroup(c frame.Column) int {
	switch {
	case c.Type == frame.Category:
		return 0
	case frame.Says(c.Name, []string{"id", "batch", "unit", "run", "lot", "site", "station", "no", "number"}):
		return 1
	}
	return 2
}

// marksSeries reports a column of a few words or whole numbers, none of which occurs twice at a time.
func marksSeries(b *frame.Batch, j int) bool {
	v := &b.Columns[j]
	last := map[string]int64{}
	running, mostRunning := 0, 0
	for i, now := range b.Time {
		name := v.Word(i)
		if before, seen := last[name]; seen && before == now || name == "" || v.Numbers != nil && v.Numbers[i] != math.Trunc(v.Numbers[i]) {
			return false
		}
		last[name] = now
		if i > 0 && now != b.Time[i-1] {
			running = 0
		}
		running++
		mostRunning = max(mostRunning, running)
	}
	return len(last) <= namesPerRunning*mostRunning && leastSeriesRows*len(last) <= b.Len
}
