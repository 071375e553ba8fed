package live

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
)

func emptyBook(history int) *book {
	prior := drift.Prior{Variance: 1, Steady: 0.2, Spacing: 1}
	return &book{priors: []drift.Prior{prior}, places: make([]features.Place, history), values: linalg.NewRows[float64](history, 1)}
}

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
		recent := emptyBook(history)
		for _, row := range rows {
			recent.record(row)
		}
		rows = rows[max(0, len(rows)-history):]
		f := follower{recent: recent, inOrder: inOrder}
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

func missAt(time, size float64) model.Miss {
	return model.Miss{Place: features.Place{Time: time}, Size: size}
}

func TestABookKeepsEachRowsLastMissInTimeOrder(t *testing.T) {
	b := emptyBook(1)
	for _, miss := range []model.Miss{missAt(5, 1), missAt(2, 2), missAt(5, 3)} {
		b.add(miss)
	}
	if got := b.saved().Misses; !slices.Equal(got, []model.Miss{missAt(2, 2), missAt(5, 3)}) {
		t.Errorf("the misses are %v", got)
	}
	for i := range mostMisses - 1 {
		b.insert(missAt(float64(10+i), 1))
	}
	if got := b.saved().Misses; len(got) != mostMisses || got[0] != missAt(5, 3) {
		t.Errorf("%d misses start with %v", len(got), got[0])
	}
}

func TestABookIsResumedOnlyByItsOwnModel(t *testing.T) {
	b := emptyBook(3)
	for step := range 5 {
		b.record(features.Place{Time: float64(step)})[0] = float64(10 * step)
		b.add(missAt(float64(step), 1))
	}
	memory := &features.Memory{Series: []*features.Series{{}}}
	same, updated := emptyBook(3), emptyBook(3)
	updated.model++
	for _, other := range []*book{same, updated} {
		if err := other.resume(b.saved(), memory); err != nil {
			t.Fatal(err)
		}
	}
	want := b.track(0, 0).correction.At(5)
	if got := same.track(0, 0).correction.At(5); got != want || !(want > 0) || same.row(0).Values[0] != 20 {
		t.Errorf("the correction is %g, want %g, and the oldest row %v", got, want, same.row(0))
	}
	if updated.Len() > 0 || len(updated.saved().Misses) > 0 {
		t.Errorf("another model took up %+v", updated.saved())
	}
}
