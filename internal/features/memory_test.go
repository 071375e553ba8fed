package features

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func delayingPlan() *Plan { return planOf(Input{StaleAfter: 2}, Filter{Delay: 4}) }

// memoryOf returns that of one series after some rows without times.
func memoryOf(series string, values ...float64) *Memory {
	r := fresh(delayingPlan())
	readNext(r, series, values...)
	return r.Memory
}

func TestJoinedMemoriesGoOnAsOneLog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := rapid.Map(rapid.IntRange(-99, 99), func(v int) float64 { return float64(v) }) // so that nothing rounds
		first := rapid.SliceOfN(whole, 1, 20).Draw(t, "first")
		second := rapid.SliceOfN(whole, 5, 20).Draw(t, "second") // which fills the ring
		joined, move := memoryOf("a", first...).Joined(memoryOf("a", second...), true)
		got, gotFlags := readNext(NewReader(delayingPlan(), joined), "a", nan, 1, 2, 3, 4)
		want, wantFlags := readNext(NewReader(delayingPlan(), memoryOf("a", slices.Concat(first, second)...)), "a", nan, 1, 2, 3, 4)
		if !slices.Equal(got, want) || !slices.Equal(gotFlags, wantFlags) {
			t.Fatalf("got %v and %v, want %v and %v", got, gotFlags, want, wantFlags)
		}
		if moved := move(Place{Time: 2}); moved != (Place{Time: float64(len(first) + 2)}) {
			t.Fatalf("the second part's third row is at %v", moved)
		}
	})
}

func TestJoinedTakesEachSeriesLaterMemory(t *testing.T) {
	short, long := memoryOf("a", 1), memoryOf("a", 1, 2, 3)
	for _, pair := range [][2]*Memory{{short, long}, {long, short}} {
		if joined, _ := pair[0].Joined(pair[1], false); !reflect.DeepEqual(joined, long) {
			t.Errorf("got %+v", joined.Series[0])
		}
	}
	joined, move := long.Joined(memoryOf("b", 5), false)
	if moved := move(Place{Time: 7}); moved != (Place{7, 1}) || joined.Series[1].Name != "b" {
		t.Errorf("a new series' row is at %v", moved)
	}
}

func TestFollowingNumbersSeriesAsTheModelDoes(t *testing.T) {
	model, _ := memoryOf("a", 1).Joined(memoryOf("b", 2), false)
	state, _ := memoryOf("new", 3).Joined(memoryOf("b", 2, 4), false)
	var last []float64
	for _, s := range state.Following(model).Series {
		last = append(last, s.Values[0])
	}
	if !slices.Equal(last, []float64{1, 4, 3}) {
		t.Errorf("the last values are %v", last)
	}
}

func TestAnUpdateOvertakesOnlyAStateThatItHasPassed(t *testing.T) {
	r := NewReader(delayingPlan(), new(Memory).Following(memoryOf("a", 1, 2)))
	readNext(r, "a", 30, 40)
	for want, updated := range map[float64]*Memory{40: memoryOf("a", 1, 2, 3), 5: memoryOf("a", 1, 2, 3, 4, 5)} {
		if got := r.Memory.Following(updated).Series[0].Values[0]; got != want {
			t.Errorf("the last value is %g, want %g", got, want)
		}
	}
}

func TestACloneSharesNothing(t *testing.T) {
	memory := memoryOf("a", 1, 2)
	readNext(NewReader(delayingPlan(), memory.Clone()), "a", 7, 8)
	if !reflect.DeepEqual(memory, memoryOf("a", 1, 2)) {
		t.Errorf("the memory became %+v", memory.Series[0])
	}
}

func tailOf(from, to, width int) *Tail {
	tail := NewTail(delayingPlan())
	for step := from; step < to; step++ {
		tail.Add(&Raw{Stamp{Place: Place{Time: float64(step)}}, slices.Repeat([]float64{float64(step)}, width)})
	}
	tail.Trim()
	return tail
}

func TestATailKeepsTheLastRows(t *testing.T) {
	const wide = 200
	for _, test := range []struct{ rows, width, kept int }{{10, 1, 10}, {40_000, 1, mostTailRows}, {1500, wide, leastTailRows}} {
		tail := tailOf(0, test.rows, test.width)
		if tail.Len() != test.kept || tail.Cut != (test.kept < test.rows) {
			t.Fatalf("%+v: %d rows, cut: %v", test, tail.Len(), tail.Cut)
		}
		for i := range tail.Len() {
			if row, want := tail.At(i), float64(test.rows-test.kept+i); row.Time != want || row.Inputs[0] != want {
				t.Fatalf("%+v: row %d is %v", test, i, row)
			}
		}
	}
	if NewTail(&Plan{}) != nil || NewTail(&Plan{Timed: true, Independent: true}) != nil {
		t.Error("rows without times or order have a tail")
	}
}

func TestTheLaterTailWinsOnceMoved(t *testing.T) {
	for by, want := range map[float64]float64{0: 19, 100: 104} {
		later := tailOf(10, 20, 1).Later(tailOf(0, 5, 1), func(p Place) Place { return Place{Time: p.Time + by} })
		if got := later.Place(later.Len() - 1).Time; got != want {
			t.Errorf("moved by %g, it ends at %g, want %g", by, got, want)
		}
	}
}
