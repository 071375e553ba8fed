package mixing

import (
	"math"
	"testing"
)

func TestChangesAreFoundWhereTheyWerePut(t *testing.T) {
	const n, at = 6000, 2000
	for _, c := range []struct {
		want   Change
		change func(z float64) float64
	}{
		{Change{Level, 1 / math.Sqrt(1+2.0/9), at}, func(z float64) float64 { return z + 1 }},
		{Change{Spread, 3, at}, func(z float64) float64 { return 3 * z }},
	} {
		series := ar1(7, n, 0.7, 0.5)
		for i := at; i < n; i++ {
			series[i] = 1e6 + c.change(series[i]-1e6)
		}
		got := Changes(series)
		if len(got) != 1 || got[0].Kind != c.want.Kind || math.Abs(got[0].Size/c.want.Size-1) > 0.2 || math.Abs(float64(got[0].Row-at)) > 100 {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}

func TestRandomWalksChangeAndStationarySeriesDoNot(t *testing.T) {
	const trials = 100
	var alarms, found int
	for seed := range uint64(trials) {
		if Changes(ar1(seed, 3000, 0.95*float64(seed)/trials, 1)) != nil {
			alarms++
		}
		if Changes(ar1(seed, 3000, 1-1e-8, 1)) != nil {
			found++
		}
	}
	if alarms > 2 || found < 90 {
		t.Errorf("of %d each, %d stationary series and %d random walks were flagged", trials, alarms, found)
	}
}
