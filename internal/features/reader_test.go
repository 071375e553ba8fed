package features

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/oracle"
)

var nan = math.NaN()

// planOf returns a plan of one input, as it is, with a feature for each filter.
func planOf(input Input, filters ...Filter) *Plan {
	channel := Channel{Scale: 1, Level: -1, Floor: -Farthest, Ceiling: Farthest, Low: -Farthest, High: Farthest}
	p := &Plan{Inputs: []Input{input}, Channels: []Channel{channel}, Timed: true, Step: 1, Pause: 5}
	for _, f := range filters {
		p.Features = append(p.Features, Feature{Kind: Signal, A: p.Signal(f), B: -1, Scale: 1})
	}
	return p
}

// A seen row is what a reader made of one.
type seen struct {
	flags    Flags
	age      float64
	features []float64
}

func advance(r *Reader, stamp Stamp, x float64) seen {
	flags := r.Advance(&Raw{stamp, []float64{x}})
	row := make([]float64, r.Plan.Width())
	r.Features(row)
	return seen{flags, row[AgeColumn], row[leading:]}
}

func readAt(r *Reader, step int64, x float64) seen {
	return advance(r, r.Stamp(r.SeriesOf(""), step, step, false), x)
}

// readNext takes the values as a series' next rows, and returns each one's first feature and flags.
func readNext(r *Reader, series string, values ...float64) (first []float64, flags []Flags) {
	for _, x := range values {
		row := advance(r, r.StampNext(r.SeriesOf(series), false), x)
		first = append(first, row.features[0])
		flags = append(flags, row.flags)
	}
	return first, flags
}

func fresh(p *Plan) *Reader { return NewReader(p, new(Memory)) }

var someValues = rapid.SliceOfN(rapid.Float64Range(-9, 9), 1, 40)

func TestAFilterIsADelayedGeometricAverage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := someValues.Draw(t, "x")
		f := Filter{Delay: rapid.IntRange(0, 9).Draw(t, "delay"), HalfLife: rapid.SampledFrom([]float64{0, 0.5, 3, 20}).Draw(t, "half-life")}
		got, _ := readNext(fresh(planOf(Input{}, f, Filter{Delay: 4, HalfLife: 2})), "", x...)
		kept := math.Pow(0.5, 1/f.HalfLife)
		for i := range x {
			want := math.Pow(kept, float64(i)) * x[0] // the first row stands for all of its past
			for back := range i {
				want += (1 - kept) * math.Pow(kept, float64(back)) * x[max(0, i-back-f.Delay)]
			}
			if !(math.Abs(got[i]-want) < 1e-9) {
				t.Fatalf("row %d is %g, want %g", i, got[i], want)
			}
		}
	})
}

func TestAnAverageFadesByTimeAndNotByRows(t *testing.T) {
	r := fresh(planOf(Input{}, Filter{HalfLife: 3}))
	readAt(r, 0, 8)
	oracle.Close(t, "after one and three half-lives", []float64{readAt(r, 3, 0).features[0], readAt(r, 9, 0).features[0]}, []float64{4, 1}, 1e-12)
}

func TestADelayReadsAStraightLineAcrossAbsentSteps(t *testing.T) {
	r := fresh(planOf(Input{}, Filter{Delay: 1}, Filter{Delay: 3}, Filter{Delay: 5}))
	readAt(r, 0, 2)
	readAt(r, 1, 10)
	oracle.Close(t, "delayed", readAt(r, 5, 30).features, []float64{25, 15, 2}, 1e-12)
	past := make([]float32, 6)
	r.Past(past, 0)
	if want := []float32{30, 25, 20, 15, 10, 2}; !slices.Equal(past, want) {
		t.Errorf("the past is %v, want %v", past, want)
	}
	oracle.Close(t, "after more than the depth", readAt(r, 50, 7).features, []float64{7, 7, 7}, 1e-12)
}

func TestTheMemoryAgesUntilAPauseOrAStepBack(t *testing.T) {
	r := fresh(planOf(Input{}, Filter{HalfLife: 1}))
	var ages []float64
	for _, step := range []int64{10, 11, 16, 22, 23} {
		ages = append(ages, readAt(r, step, 1).age)
	}
	oracle.Close(t, "ages", ages, []float64{0, 1, 6, 0, 1}, 0)
	if row := readAt(r, 3, 5); row.age != 0 || row.features[0] != 5 || r.Restarts != 1 {
		t.Errorf("an earlier row gave %+v, and %d restarts", row, r.Restarts)
	}
}

func TestABlankIsCarriedUntilStale(t *testing.T) {
	for _, test := range []struct {
		staleAfter float64
		values     []float64
		flags      []Flags
	}{
		{2, []float64{-1, 3, 3, 3, -1, 4}, []Flags{Stale, 0, 0, 0, Stale, 0}},
		{0, []float64{-1, 3, -1, -1, -1, 4}, make([]Flags, 6)},
	} {
		p := planOf(Input{StaleAfter: test.staleAfter}, Filter{})
		p.Channels[0].Blank = -1
		r := fresh(p)
		values, flags := readNext(r, "", nan, 3, nan, nan, nan, 4)
		if !slices.Equal(values, test.values) || !slices.Equal(flags, test.flags) || r.Filled[0] != 4 {
			t.Errorf("stale after %g: %v with the flags %v, of which %d filled", test.staleAfter, values, flags, r.Filled[0])
		}
	}
}

func TestAValueThatRepeatsTooOftenIsStuck(t *testing.T) {
	values := append(slices.Repeat([]float64{3}, 45), 4)
	r := fresh(planOf(Input{StuckAfter: 40}, Filter{}))
	_, flags := readNext(r, "", values...)
	if first := slices.Index(flags, Stale); first != 40 || flags[45] != 0 || r.Stuck[0] != 5 {
		t.Errorf("stuck from row %d, for %d rows: %v", first, r.Stuck[0], flags)
	}
	if _, flags := readNext(fresh(planOf(Input{}, Filter{})), "", values...); slices.Contains(flags, Stale) {
		t.Error("an input that may rest is stuck")
	}
}

func TestExcludedRowsAndOtherSeriesStayOutOfTheMemory(t *testing.T) {
	r := fresh(planOf(Input{StaleAfter: 9}, Filter{}, Filter{HalfLife: 1}))
	readAt(r, 0, 4)
	if row := advance(r, r.Stamp(0, 1, 1, true), 100); row.flags != Excluded || row.features[0] != 100 {
		t.Errorf("the excluded row gave %+v", row)
	}
	readNext(r, "other", 200, 300)
	oracle.Close(t, "the row after", readAt(r, 2, nan).features, []float64{4, 4}, 0)
}

func TestAChannelIsScaledBoundedAndWatched(t *testing.T) {
	p := planOf(Input{}, Filter{})
	p.Channels[0] = Channel{Centre: 10, Scale: 2, Level: -1, Floor: -3, Ceiling: 3, Low: -1, High: 1}
	r := fresh(p)
	values, flags := readNext(r, "", 11, 12.125, 0, 20)
	if !slices.Equal(values, []float64{0.5, 1.0625, -3, 3}) || !slices.Equal(flags, []Flags{0, 0, Outside, Outside}) {
		t.Errorf("got %v with the flags %v", values, flags)
	}
	r.Cover()
	if _, flags := readNext(r, "", 20, 0); !slices.Equal(flags, []Flags{0, Outside}) {
		t.Errorf("once the last row is covered, the flags are %v", flags)
	}
}

func TestLevelsAndAngles(t *testing.T) {
	p := planOf(Input{Levels: []string{"off", "on"}}, Filter{})
	p.Channels[0].Level = 1
	r := fresh(p)
	values, flags := readNext(r, "", r.Level(0, "on"), r.Level(0, "off"), r.Level(0, "new"))
	if !slices.Equal(values, []float64{1, 0, 0}) || !slices.Equal(flags, []Flags{0, 0, Outside}) {
		t.Errorf("the levels give %v with the flags %v", values, flags)
	}
	p = planOf(Input{}, Filter{})
	p.Channels[0].Period = 360
	values, _ = readNext(fresh(p), "", 0, 45, 180, 315, 360)
	oracle.Close(t, "an angle", values, []float64{math.Sqrt2, 1, -math.Sqrt2, 1, math.Sqrt2}, 1e-12)
}

func TestFeaturesOfTheTimeAgreeWithTheCalendar(t *testing.T) {
	p := planOf(Input{})
	p.Step = float64(time.Hour)
	p.Features = []Feature{
		{Kind: Weekdays, A: 5, B: 6, Scale: 1},
		{Kind: Clock, Period: 1, Phase: math.Pi / 2, Scale: 1},
		{Kind: Cycle, Period: 10, Scale: 1},
		{Kind: Elapsed, Phase: 3, Scale: 2},
	}
	rapid.Check(t, func(t *rapid.T) {
		hours := rapid.Int64Range(-500_000, 500_000).Draw(t, "hours")
		zone := time.Duration(rapid.IntRange(-12, 12).Draw(t, "zone")) * time.Hour
		instant := time.Unix(3600*hours, 0).UTC()
		wall := instant.Add(zone)
		want := []float64{0, math.Sin(math.Pi * float64(wall.Hour()) / 12), math.Cos(math.Pi * float64(hours) / 5), 2 * float64(hours-3)}
		if wall.Weekday() == time.Saturday || wall.Weekday() == time.Sunday {
			want[0] = 1
		}
		r := fresh(p)
		got := advance(r, r.Stamp(r.SeriesOf(""), instant.UnixNano(), wall.UnixNano(), false), 0).features
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-8 }) {
			t.Fatalf("at %v: %v, want %v", wall, got, want)
		}
	})
}

func TestABandIsASquashedDifference(t *testing.T) {
	p := planOf(Input{}, Filter{})
	p.Features[0] = Feature{Kind: Signal, B: p.Signal(Filter{Delay: 1}), Scale: 2, Squash: 3}
	values, _ := readNext(fresh(p), "", 1, 3, 1e9)
	oracle.Close(t, "band", values, []float64{0, 4 * 3.0 / 5, 3}, 1e-9)
}

func TestHistoryIsEnoughToRebuildTheMemory(t *testing.T) {
	p := planOf(Input{}, Filter{Delay: 3, HalfLife: 50})
	values := append([]float64{1}, make([]float64, int(p.History()))...)
	if got, _ := readNext(fresh(p), "", values...); !(got[len(got)-1] < 1e-12) {
		t.Errorf("a value from before the history still weighs %g", got[len(got)-1])
	}
}
