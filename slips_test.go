package mercer_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
)

// slip is some ten ranges of a simulated log's labels, which a gate still lets in.
const slip = 60

// rmsGap is the root mean square of the differences between two models' predictions.
func (l testLog) rmsGap(t *testing.T, a, b *mercer.Model) float64 {
	t.Helper()
	return floats.Distance(l.predicted(t, a).Value, l.predicted(t, b).Value, 2) / math.Sqrt(float64(len(l.truth)))
}

func holdsRows(m *mercer.Model) bool { return (*model.Model)(m).Content().Ensembles[0].Store.Whole() }

// summed returns the model of the parts between the cuts, each of which has been through its file.
func (l testLog) summed(t *testing.T, template *mercer.Model, cuts ...int) *mercer.Model {
	t.Helper()
	options := mercer.SummarizeOptions{Centres: 60, RunOptions: mercer.RunOptions{State: template.Start()}}
	var sum *mercer.Part
	for i := 1; i < len(cuts); i++ {
		part := oracle.Must(template.Summarize(t.Context(), l.cut(cuts[i-1], cuts[i]).source(), options))
		part = oracle.Must(mercer.UnmarshalPart(oracle.Must(part.MarshalBinary())))
		if sum != nil {
			part = oracle.Must(sum.Add(part))
		}
		sum = part
	}
	return oracle.Must(sum.Solve(t.Context(), mercer.Resources{}))
}

// wantHarmless checks that a model with a slip says so, and is within a quarter of the noise of one without that label.
func (l testLog) wantHarmless(t *testing.T, what string, slipped, without *mercer.Model) {
	t.Helper()
	if !slipped.Summary().Notes.Has(note.DoubtedLabels) {
		t.Errorf("%s: no label is doubted: %q", what, slipped.Summary().Warnings)
	}
	if gap := l.rmsGap(t, slipped, without); !(gap < 0.025) {
		t.Errorf("%s: the slip moves predictions by %g", what, gap)
	}
}

func TestASlipHasNoWeightOnSums(t *testing.T) {
	l := simulatedLog(1, 800, 2, 0)
	template := l.cut(0, 300).fit(t, mercer.Options{})
	slipped, without, later := l.changed("y", 500, slip), l.changed("y", 500, math.NaN()), l.cut(700, 800)
	want := without.summed(t, template, 0, 700)
	later.wantHarmless(t, "one part", slipped.summed(t, template, 0, 700), want)
	later.wantHarmless(t, "three parts", slipped.summed(t, template, 0, 400, 550, 700), want)

	onSums := l.summed(t, template, 0, 400)
	updated := slipped.cut(400, 600).update(t, onSums)
	saved := oracle.Must(mercer.Unmarshal(oracle.Must(updated.MarshalBinary())))
	later.wantHarmless(t, "an update", updated, without.cut(400, 600).update(t, onSums))
	later.wantHarmless(t, "the update after that", l.cut(600, 700).update(t, saved), want)
}

// A lone jump in the last label is a slip until the next label shows it to be a new level.
func TestALabelOnSumsRegainsItsWeight(t *testing.T) {
	l := simulatedLog(1, 600, 2, 0)
	template := l.cut(0, 300).fit(t, mercer.Options{})
	jumped := l.changed("y", 500, slip).changed("y", 502, slip)
	doubting := jumped.summed(t, template, 0, 501)
	if !doubting.Summary().Notes.Has(note.DoubtedLabels) {
		t.Fatal("the lone label is not doubted")
	}
	corrected := jumped.cut(501, 520).update(t, doubting)
	if corrected.Summary().Notes.Has(note.DoubtedLabels) {
		t.Errorf("a label is still doubted: %q", corrected.Summary().Warnings)
	}
	if gap := l.cut(520, 600).rmsGap(t, corrected, jumped.summed(t, template, 0, 520)); !(gap < 1e-6) {
		t.Errorf("predictions are %g from those of a model that never doubted", gap)
	}
}

func TestASlipHasNoWeightInAFitOnSums(t *testing.T) {
	l := simulatedLog(2, 800, 1, 0).without("time").without("b").without("c")
	a := l.column("a")
	l = l.retargeted(func(i int) float64 { return math.Sin(a[i]) }) // which so few centres can follow
	options := mercer.Options{Independent: true, NoValidate: true, Centres: 30, Resources: mercer.Resources{MaxMemory: 512 << 10}}
	clean := l.cut(0, 700).fit(t, options)
	if holdsRows(clean) {
		t.Fatal("the fit is not on sums")
	}
	// The sample lacks the second run of four labels. It has the last 512, but for any that is wild.
	for what, log := range map[string]testLog{
		"2 labels of y got almost no weight": l.changed("y", 5, 30).changed("y", 600, 30),
		"1 label of y got almost no weight":  l.changed("y", 500, 8),
	} {
		slipped := log.cut(0, 700).fit(t, options)
		wantWarning(t, slipped.Summary().Warnings, what)
		l.cut(700, 800).wantHarmless(t, what, slipped, clean)
	}
}

func TestAnUpdateThatOutgrowsMemoryTurnsIntoSums(t *testing.T) {
	l := simulatedLog(3, 2600, 1, 0)
	first := l.cut(0, 100).fit(t, mercer.Options{Lengthscales: []float64{2}, Lambdas: []float64{1e-3}})
	rows := l.cut(100, 2500)
	held := rows.update(t, first)
	small := mercer.UpdateOptions{Resources: mercer.Resources{MaxMemory: 800 << 10}}
	summed := oracle.Must(first.Update(t.Context(), rows.source(), small))
	if !holdsRows(held) || holdsRows(summed) {
		t.Fatalf("rows are held: %v with room, and %v without", holdsRows(held), holdsRows(summed))
	}
	stated := summed.Summary()
	if !stated.Notes.Has(note.Approximation) || stated.Targets[0].Labelled != 2500 {
		t.Errorf("%d labels, with the notes %q", stated.Targets[0].Labelled, stated.Warnings)
	}
	if gap := l.cut(2500, 2600).rmsGap(t, summed, held); !(gap < 0.025) {
		t.Errorf("predictions are %g from the held model's", gap)
	}
}
