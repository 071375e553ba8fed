package lab

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/mixing"
)

// simulated returns the columns of a simulation as text.
func simulated(t *testing.T, s Simulation) map[string][]string {
	t.Helper()
	var text bytes.Buffer
	must(t, s.WriteCSV(t.Context(), &text))
	records, err := csv.NewReader(&text).ReadAll()
	must(t, err)
	columns := map[string][]string{}
	for _, record := range records[1:] {
		for i, cell := range record {
			columns[records[0][i]] = append(columns[records[0][i]], cell)
		}
	}
	return columns
}

func numbers(t *testing.T, cells []string) []float64 {
	t.Helper()
	values := make([]float64, len(cells))
	for i, cell := range cells {
		var err error
		if values[i], err = strconv.ParseFloat(cell, 64); cell == "" {
			values[i] = math.NaN()
		} else {
			must(t, err)
		}
	}
	return values
}

// labelNoise returns the label less the truth in each labelled row.
func labelNoise(t *testing.T, columns map[string][]string, target string) (noise []float64) {
	t.Helper()
	truth := numbers(t, columns["f"])
	for i, label := range numbers(t, columns[target]) {
		if !math.IsNaN(label) {
			noise = append(noise, label-truth[i])
		}
	}
	return noise
}

func TestPlantsHaveSlowTargetsAndTheLabelsAskedFor(t *testing.T) {
	lengths := map[float64]bool{}
	for seed := range uint64(8) {
		columns := simulated(t, Simulation{Rows: 3000, Labels: 150, Seed: seed, Truth: true})
		truth, noise := numbers(t, columns["f"]), labelNoise(t, columns, "purity")
		length, spread := mixing.CorrelationLength(truth), stat.StdDev(truth, nil)
		if len(noise) != 150 || length < 5 || !(stat.StdDev(noise, nil) < spread/2) {
			t.Errorf("seed %d: %d labels, correlation length %g, spread %g, noise %g", seed, len(noise), length, spread, stat.StdDev(noise, nil))
		}
		if got := columns["time"][145]; got != "2024-03-05 00:10:00" {
			t.Errorf("time of row 145 = %q", got)
		}
		lengths[length] = true
	}
	if len(lengths) != 8 {
		t.Errorf("eight seeds gave the correlation lengths %v", lengths)
	}
}

func TestLongestPlantLogFitsInNanoseconds(t *testing.T) {
	for _, rows := range []int{10_000_000, 100_000_000, maxSimulatedRows} {
		if end := time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC).Unix() + int64(rows)*plantStep(rows); plantStep(rows) < 1 || end > math.MaxInt64/1_000_000_000 {
			t.Errorf("%d rows end at %v", rows, time.Unix(end, 0))
		}
	}
}

func TestCircleRowsFollowTheirFormula(t *testing.T) {
	problem := Problem{Process: Process{AR1, 0.5}, Smoothness: 0.25, Capacity: 0.5, Noise: 0.3}
	columns := simulated(t, Simulation{Problem: &problem, Rows: 2000, Labels: 1500, Truth: true})
	x, want := numbers(t, columns["x"])[1999], 0.0
	for k := 1.0; k <= 1024; k++ {
		want += math.Sqrt2 / k * math.Cos(2*math.Pi*k*x)
	}
	wantClose(t, "f", numbers(t, columns["f"])[1999], want, 1e-8)
	noise := labelNoise(t, columns, "y")
	wantClose(t, "noise", stat.StdDev(noise, nil), 0.3, 0.05)
	if len(noise) != 1500 || columns["y"][1499] == "" {
		t.Errorf("%d labels, want the first 1500", len(noise))
	}
}

func TestFixedPointMatchesStrconv(t *testing.T) {
	random := newRandom(1, 0)
	for range 5000 {
		value, decimals := random.NormFloat64()*math.Pow10(random.IntN(7)-3), 1+random.IntN(4)
		want := strconv.FormatFloat(value, 'f', decimals, 64)
		if math.Abs(value) < math.Pow10(-decimals)/2 {
			want = strconv.FormatFloat(0, 'f', decimals, 64)
		}
		if got := string(appendFixed(nil, value, decimals)); got != want {
			t.Fatalf("%g to %d decimals = %s, want %s", value, decimals, got, want)
		}
	}
}

func TestPlantAllocatesNothingPerRow(t *testing.T) {
	allocations := func(rows int) float64 {
		return testing.AllocsPerRun(1, func() { must(t, Simulation{Rows: rows, Labels: 10}.WriteCSV(t.Context(), io.Discard)) })
	}
	if few, many := allocations(2000), allocations(40_000); many > few+10 {
		t.Errorf("%g allocations for 2,000 rows and %g for 40,000", few, many)
	}
}
