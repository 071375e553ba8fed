package mercer_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

func TestTuningInSinglePrecisionIsUnitFree(t *testing.T) {
	l := simulatedLog(11, 700, 1, 4)
	rescaled := l.moved("a", 0, 700, func(v float64) float64 { return 0.01*v + 101325 })
	predicted := func(l testLog) []float64 {
		return l.cut(600, 700).predicted(t, l.cut(0, 600).fit(t, mercer.Options{})).Value
	}
	oracle.Close(t, "predictions", predicted(rescaled), predicted(l), 1e-6)
}

// widened returns the log with more columns of noise.
func (l testLog) widened(prefix string, count int) (_ testLog, names []string) {
	random := rand.New(rand.NewPCG(1, 1))
	for j := range count {
		names = append(names, fmt.Sprint(prefix, j))
		l.fields = append(l.fields, table.Field{Name: names[j], Numbers: slowSeries(random, len(l.truth), 0.5)})
	}
	return l, names
}

func TestAWideTableNeedsNoSquareOfItsColumns(t *testing.T) {
	const most = 600 << 20 // allocated in all; one such square is 50 MB, and each step of tuning made several
	l, _ := simulatedLog(12, 60, 3, 0).widened("x", 600)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	l.fit(t, mercer.Options{Targets: []string{"y"}})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > most {
		t.Errorf("%d MiB were allocated", used>>20)
	}
}

func TestTooManyColumnsOrTargetsAreRefused(t *testing.T) {
	l, names := simulatedLog(12, 700, 1, 0).widened("x", 1000)
	for remedy, options := range map[string]mercer.Options{
		"choose fewer":        {Targets: []string{"y"}},
		"fit fewer at a time": {Targets: names, Features: []string{"a", "b", "c"}},
	} {
		options.MaxMemory = 100 << 20
		if _, err := mercer.Fit(t.Context(), l.source(), options); err == nil || !strings.Contains(err.Error(), remedy) {
			t.Errorf("want the remedy %q, got %v", remedy, err)
		}
	}
}
