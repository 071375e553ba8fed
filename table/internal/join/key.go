package join

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/timeline"
)

var (
	rowNames      = []string{"row", "rownumber", "rowno", "rownum", "rowindex", "index", "idx", "c1"}
	positionWords = []string{"depth", "dept", "md", "tvd", "teufe", "tiefe", "distance", "dist", "chainage", "position", "km", "milepost"}
)

func namesRows(name string) bool {
	return slices.Contains(rowNames, strings.NewReplacer(" ", "", "_", "", ".", "").Replace(strings.ToLower(name)))
}

func isPosition(name string) bool { return frame.Says(name, positionWords) }

func hasFractions(numbers []float64) bool {
	return slices.ContainsFunc(numbers, func(x float64) bool { return math.Abs(x-math.Trunc(x)) > 0 })
}

// sharedWith returns the log's column of numbers that has the name of column k, or -1. Each file may
// have its own name for its one depth.
func (s *sheet) sharedWith(log *frame.Schema, k int) int {
	if k < 0 {
		return -1
	}
	name := s.schema.Columns[k].Name
	j := frame.Index(log, name)
	if j < 0 && isPosition(name) {
		if positions := slices.DeleteFunc(slices.Clone(log.Columns), func(c frame.Column) bool { return !isPosition(c.Name) }); len(positions) == 1 {
			j = frame.Index(log, positions[0].Name)
		}
	}
	if j >= 0 && log.Columns[j].Type != frame.Number {
		return -1
	}
	return j
}

// keyColumn returns the column of numbers that says which row a sample belongs to, or -1. It takes
// the first kind of evidence that there is, and fails if two columns have it.
func (s *sheet) keyColumn(log *frame.Schema, group string) (int, error) {
	if s.key != "" {
		k, err := s.schema.Find(s.key)
		if err != nil {
			return -1, frame.BadOptionFor("LabelTime", s.key, frame.InFile(s.name, err))
		}
		if s.schema.Columns[k].Type != frame.Number || s.sharedWith(log, k) < 0 && hasFractions(s.all.Columns[k].Numbers) {
			return -1, frame.BadOption("LabelTime", s.key, "name a time, a column of numbers that the log has too, or one that counts its rows")
		}
		return k, nil
	}
	name := func(k int) string { return s.schema.Columns[k].Name }
	isWhole := func(k int) bool { return !hasFractions(s.all.Columns[k].Numbers) }
	for _, fits := range []func(k int) bool{
		func(k int) bool { return frame.Has(log, name(k)) && s.sharedWith(log, k) >= 0 && isPosition(name(k)) },
		func(k int) bool { return s.sharedWith(log, k) >= 0 && isPosition(name(k)) },
		func(k int) bool { return s.sharedWith(log, k) >= 0 && isWhole(k) },
		func(k int) bool { return !frame.Has(log, name(k)) && namesRows(name(k)) && isWhole(k) },
	} {
		found := slices.DeleteFunc(frame.Count(make([]int, len(s.schema.Columns)), 0), func(k int) bool {
			return s.schema.Columns[k].Type != frame.Number || slices.Contains(s.columns, k) || k == frame.Index(s.schema, group) || !fits(k)
		})
		if len(found) > 1 {
			return -1, note.Fail(note.BadData, "{file}: both {one:quoted} and {other:quoted} could say which row a sample belongs to; name one with {@LabelTime}",
				s.name, name(found[0]), name(found[1]))
		}
		if len(found) == 1 {
			return found[0], nil
		}
	}
	return -1, nil
}

// largestKey lets the difference of two keys fit in an int64.
const largestKey = 1 << 61

func numberIn(j int) keyFunc {
	return func(b *frame.Batch, i int) int64 {
		if x := b.Columns[j].Numbers[i]; math.Abs(x) < largestKey && x == math.Trunc(x) {
			return int64(x)
		}
		return noKey
	}
}

// placeUnits is how finely depths are told apart, for each of their own units.
const placeUnits = 1e6

func placeIn(j int) keyFunc {
	return func(b *frame.Batch, i int) int64 {
		if x := b.Columns[j].Numbers[i] * placeUnits; math.Abs(x) < largestKey {
			return int64(math.Round(x))
		}
		return noKey
	}
}

// byPlace gives each sample to the row whose depth or distance, in column j, is nearest to its own in
// column k, within the log's median step.
func (r *rule) byPlace(ctx context.Context, log frame.Source, lab *sheet, j, k int) error {
	r.isNearest = true
	r.rowKey, r.sampleKey = placeIn(j), placeIn(k)
	var steps timeline.Steps
	last := map[string]int64{}
	err := log.Scan(ctx, func(b *frame.Batch) error {
		for i := range b.Len {
			key, series := r.rowKey(b, i), r.series.Of(b, i)
			if key == noKey {
				continue
			}
			if before, seen := last[series]; seen && key != before {
				steps.Add(max(key-before, before-key))
			}
			last[series] = key
		}
		return nil
	})
	r.tolerance = steps.Typical()
	r.words = fmt.Sprintf("by its %q and the log's %q, each to the nearest row within %g",
		lab.schema.Columns[k].Name, log.Schema().Columns[j].Name, float64(r.tolerance)/placeUnits)
	return err
}
