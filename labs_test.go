package mercer_test

import (
	"math/rand/v2"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

func TestRecurringEventsAreNoSlips(t *testing.T) {
	l := simulatedLog(4, 700, 1, 0).without("time").without("c")
	a, random := l.column("a"), rand.New(rand.NewPCG(1, 0))
	event := func(i int) float64 {
		if a[i] > 1 && random.IntN(8) == 0 {
			return 1
		}
		return 0
	}
	options := mercer.Options{Independent: true, NoValidate: true}
	isDistrusted := func(m *mercer.Model) bool {
		return m.Summary().Notes.Has(note.DoubtedLabels) || m.Summary().Notes.Has(note.UnusedLabels)
	}
	for name, log := range map[string]testLog{
		"positives": l.with("y", event),
		"wet days":  l.with("y", func(i int) float64 { return event(i) * (1 + random.ExpFloat64()) }),
		"spikes":    l.with("y", func(i int) float64 { return event(i) + 0.02*random.NormFloat64() }),
	} {
		m := log.fit(t, options)
		if isDistrusted(m) {
			t.Errorf("%s are distrusted: %q", name, m.Summary().Warnings)
		}
		if tied := (*model.Model)(m).Content().Ensembles[0].Targets[0].Tied; (tied == 1) != (name == "positives") {
			t.Errorf("%s: a share of %g is tied", name, tied)
		}
		if !isDistrusted(log.changed("y", 300, 50).fit(t, options)) {
			t.Errorf("a slip among %s is trusted", name)
		}
	}
}
