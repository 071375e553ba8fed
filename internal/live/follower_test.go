package live

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/features"
)

func TestALateLabelFindsTheRowThatAFullSearchDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows []features.Place
		var clocks [2]float64
		for _, series := range rapid.SliceOfN(rapid.IntRange(0, 1), 0, 30).Draw(t, "series") {
			clocks[series] += float64(rapid.IntRange(0, 4).Draw(t, "gap"))
			rows = append(rows, features.Place{Time: clocks[series], Series: series})
		}
		inOrder := rapid.Bool().Draw(t, "in order")
		if inOrder {
			slices.SortStableFunc(rows, func(a, b features.Place) int { return cmp.Compare(a.Time, b.Time) })
		}
		history := rapid.IntRange(1, 30).Draw(t, "history")
		recent := &journal{width: stampCells, most: history}
		for _, row := range rows {
			if recent.isFull() {
				recent.dropOldest()
			}
			recent.add(&features.Raw{Stamp: features.Stamp{Place: row}})
		}
		rows = rows[max(0, len(rows)-history):]
		f := follower{recent: recent}
		for series := range 2 {
			var own []int // the latest first
			for i, row := range slices.Backward(rows) {
				if row.Series == series {
					own = append(own, i)
				}
			}
			for ago, want := range append(slices.Clone(own), -1) {
				if got := f.rowOf(features.Place{Time: latest, Series: series}, 1, ago); got != want {
					t.Fatalf("%d rows ago in series %d is row %d, want %d", ago, series, got, want)
				}
			}
			for time := -1.0; time < clocks[series]+3; time += 0.5 {
				want := -1
				if k := slices.IndexFunc(own, func(i int) bool { return rows[i].Time <= time && time <= rows[i].Time+1 }); k >= 0 {
					want = own[k]
				}
				if got := f.rowOf(features.Place{Time: time, Series: series}, 1, 0); got != want {
					t.Fatalf("a sample at %g in series %d finds row %d, want %d", time, series, got, want)
				}
			}
		}
	})
}
