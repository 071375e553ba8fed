package features

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer/mercer/internal/oracle"
)

// pairPlan has two inputs as they are, with a feature each. They correlate by 0.8.
func pairPlan(input Input) *Plan {
	p := planOf(input, Filter{})
	p.Inputs = append(p.Inputs, input)
	p.Channels = append(p.Channels, p.Channels[0])
	p.Channels[1].Input = 1
	p.Features = append(p.Features, Feature{Kind: Signal, A: 1, B: -1, Scale: 1})
	for j := range p.Inputs {
		p.Inputs[j].Estimate = &Estimate{Scale: 1, Peers: []int{1 - j}, Correlations: []float64{1, 0.8, 0.8, 1}, Persistence: []float64{0.5}, Interval: 1}
	}
	return p
}

func readRow(r *Reader, inputs ...float64) ([]float64, Flags) {
	flags := r.Advance(&Raw{r.StampNext(r.SeriesOf(""), false), inputs})
	row := make([]float64, r.Plan.Width())
	r.Features(row)
	return row, flags
}

func TestAFailedReadingIsEstimatedFromItsPeerAndItsPast(t *testing.T) {
	for name, code := range map[string]float64{"blank": nan, "wild": 99, "zeroed": 0} {
		r := fresh(pairPlan(Input{StaleAfter: 9, Repair: Repair{ZeroFails: true, Floor: -10, Ceiling: 10}}))
		readRow(r, 2, 1)
		if r.Unknown() != nil {
			t.Errorf("%s: a good row is unknown by %v", name, r.Unknown())
		}
		row, flags := readRow(r, code, 2)
		oracle.Close(t, name, []float64{row[leading], r.Unknown()[0], r.Unknown()[1]}, []float64{1.6 + 0.5*(2-0.8), 0.36 * 0.75, 0}, 1e-12)
		if (flags == Stale) == math.IsNaN(code) {
			t.Errorf("%s: the flags are %v", name, flags)
		}
		row, _ = readRow(r, code, nan)
		oracle.Close(t, name+" without its peer", []float64{row[leading], r.Unknown()[0]}, []float64{0, 1}, 1e-12)
	}
}

func TestAReadingThatCreepsPastItsLimitIsNotWild(t *testing.T) {
	r := fresh(planOf(Input{StaleAfter: 2, Repair: Repair{Floor: -10, Ceiling: 10}}, Filter{}))
	if _, flags := readNext(r, "", 8, 11, 14, 30); !slices.Equal(flags, []Flags{0, 0, 0, Stale}) {
		t.Error(flags)
	}
}

func TestAFailureIsUnknownThroughADelayAndAnAverage(t *testing.T) {
	r := fresh(planOf(Input{StaleAfter: 0.5}, Filter{Delay: 3}, Filter{HalfLife: 1}))
	var delayed, averaged []float64
	var stale []bool
	for i, x := range []float64{1, nan, 2, 3, 4, 5} {
		if i == 3 { // as through a saved state
			r = NewReader(r.Plan, r.Memory.Rebased())
		}
		_, flags := readRow(r, x)
		unknown := append(r.Unknown(), 0, 0)
		delayed = append(delayed, unknown[0])
		averaged = append(averaged, unknown[1])
		stale = append(stale, flags == Stale)
	}
	oracle.Close(t, "delayed", delayed, []float64{0, 0, 0, 0, 1, 0}, 0)
	oracle.Close(t, "averaged", averaged, []float64{0, 1. / 4, 1. / 16, 1. / 64, 1. / 256, 1. / 1024}, 1e-12)
	if !slices.Equal(stale, []bool{false, true, false, false, true, false}) {
		t.Errorf("stale: %v", stale)
	}
	readNext(r, "", 6, 7, 8, 9, 10)
	if r.Unknown() != nil || r.current.Doubt.isOpen() {
		t.Errorf("the doubt lingers: %+v", r.current.Doubt)
	}
}

func TestALagKnowsOfTheRepeatsBeforeASensorCountsAsStuck(t *testing.T) {
	r := fresh(planOf(Input{StaleAfter: 2, StuckAfter: 3}, Filter{Delay: 5}))
	if _, flags := readNext(r, "", 1, 2, 2, 2, 2, 3, 4, 5); flags[5] != 0 || flags[7] != Stale || r.Unknown()[0] != 1 {
		t.Error(flags, r.Unknown())
	}
}

func TestAFailureAllocatesOnlyOnce(t *testing.T) {
	p := pairPlan(Input{StaleAfter: 1})
	p.Signal(Filter{Delay: 2})
	r, raw := fresh(p), Raw{Inputs: make([]float64, 2)}
	series := r.SeriesOf("")
	allocations := testing.AllocsPerRun(5, func() {
		for _, x := range []float64{1, nan, nan, 2, 3, 4, 5, 6, 7} {
			raw.Stamp = r.StampNext(series, false)
			raw.Inputs[0] = x
			r.Advance(&raw)
			r.Unknown()
		}
	})
	if allocations > 0 {
		t.Errorf("%g allocations", allocations)
	}
}

func TestAShutdownIsExcluded(t *testing.T) {
	r := fresh(pairPlan(Input{Repair: Repair{Running: true}}))
	for _, inputs := range [][]float64{{1, 2}, {0, 2}, {0, nan}, {0, 0}} {
		if _, flags := readRow(r, inputs...); (flags&Excluded != 0) != (inputs[1] == 0) {
			t.Errorf("%v has the flags %v", inputs, flags)
		}
	}
}

func TestATotalIsReadAsItsRate(t *testing.T) {
	r := fresh(planOf(Input{StaleAfter: 9, Repair: Repair{Total: true}}, Filter{}))
	rates, _ := readNext(r, "", 100, 103, nan, 113, 1, 3)
	oracle.Close(t, "rates", rates, []float64{0, 3, 3, 5, 5, 2}, 0)
}

func TestOnlyTheRowsBeforeAStepAreLevelled(t *testing.T) {
	p := planOf(Input{Repair: Repair{Steps: []Step{{Place{Time: 2}, 10, 1}}}}, Filter{})
	r := fresh(p)
	own, _ := readNext(r, "a", 1, 2, 3)
	other, _ := readNext(r, "b", 1)
	unplaced, _ := readNext(NewReader(p, r.Memory.Cleared(Unplaced)), "a", 1)
	oracle.Close(t, "readings", slices.Concat(own, other, unplaced), []float64{11, 21, 3, 1, 1}, 0)
}

func TestAnotherRunHasNoPlaceAmongTheLabels(t *testing.T) {
	p := planOf(Input{}, Filter{})
	p.Landmarks = []Landmark{{Place{}, []int{0}, []float64{5}}, {Place{Time: 2}, []int{0}, []float64{7}}}
	for _, test := range []struct {
		values []float64
		placed []bool
	}{
		{[]float64{5, 6, 7, 8}, []bool{true, true, true, true}},
		{[]float64{1, 6, 2, 8}, []bool{false, false, false, false}},
		{[]float64{5, 6, 2, 8}, []bool{true, true, false, false}},
	} {
		r := fresh(p)
		for i, x := range test.values {
			if row, _ := readRow(r, x); IsPlaced(PlaceOf(row).Time) != test.placed[i] {
				t.Errorf("row %d of %v is at %v", i, test.values, PlaceOf(row))
			}
		}
	}
}
