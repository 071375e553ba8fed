package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// proposed returns auto's task and proposal for 200 unrelated rows of two normal inputs.
func proposed(t *testing.T, label func(i int, a, noise float64) float64) (Task, *Proposal) {
	columns := oracle.Normal(rand.New(rand.NewPCG(1, 1)), 3, 200)
	for i, noise := range columns[2] {
		columns[2][i] = label(i, columns[0][i], noise)
	}
	return proposedFor(t, model.Auto, true, columns)
}

func proposedFor(t *testing.T, estimator model.Estimator, independent bool, columns [][]float64) (Task, *Proposal) {
	data := oracle.Must(table.New(table.Field{Name: "a", Numbers: columns[0]}, table.Field{Name: "b", Numbers: columns[1]}, table.Field{Name: "y", Numbers: columns[2]}))
	task := Task{Job: oracle.Must(job.Start(t.Context(), job.Resources{})), Options: Options{Estimator: estimator, Kernel: kernel.Linear(), Level: 0.9, Solver: solve.Auto}}
	task.Survey = oracle.Must(survey.Read(task.Job, data, survey.Roles{Targets: []string{"y"}, Independent: independent}))
	return task, oracle.Must(task.Method().Propose(task))
}

func finished(t *testing.T, label func(i int, a, noise float64) float64) Fitted {
	task, p := proposed(t, label)
	return oracle.Must(task.Finish(p, p.Candidates[0]))
}

// The logarithm of this target is a line with the spread 1, under a noise of 0.2.
func TestASkewedTargetHasAnUnskewedMember(t *testing.T) {
	f := finished(t, func(_ int, a, noise float64) float64 { return math.Exp(a + noise/5) })
	i := slices.IndexFunc(f.Ensemble.Members, func(m model.Member) bool { return m.Warp != nil && m.Weight() > 0 })
	if i < 0 {
		t.Fatalf("the views are %+v", f.Stated[0].Views)
	}
	oracle.Close(t, "its held-out error", []float64{f.Ensemble.Members[i].Warp.Later}, []float64{0.2}, 0.05)
}

func TestTuningRaisesTheStatedError(t *testing.T) {
	task, p := proposed(t, func(_ int, a, noise float64) float64 { return math.Sin(a) + noise/5 })
	c := p.Candidates[0]
	tuned := *oracle.Must(task.Finish(p, c)).Stated[0].Error.Later
	c.Freedom = nil
	if given := *oracle.Must(task.Finish(p, c)).Stated[0].Error.Later; !(tuned > given) {
		t.Errorf("the error is %g, and %g had the kernels been given", tuned, given)
	}
}

func TestAFitSaysWhatItFound(t *testing.T) {
	slipped := finished(t, func(i int, a, noise float64) float64 {
		if i == 50 {
			return 9
		}
		return math.Sin(a) + noise/10
	})
	if !slipped.Notes.Has(note.DoubtedLabels) || slipped.Notes.Has(note.NoSkill) || slipped.Stated[0].Giveaways != nil {
		t.Errorf("a slip gave the notes %v", slipped.Notes)
	}
	if notes := finished(t, func(_ int, _, noise float64) float64 { return noise }).Notes; !notes.Has(note.NoSkill) {
		t.Errorf("noise gave the notes %v", notes)
	}
	if got := finished(t, func(_ int, a, noise float64) float64 { return a + noise/100 }).Stated[0].Giveaways; !slices.Equal(got, []string{"a"}) {
		t.Errorf("a copy has the giveaways %v", got)
	}
}

func TestAMemberWithoutWeightIsDropped(t *testing.T) {
	task, p := proposed(t, func(_ int, a, noise float64) float64 { return math.Sin(a) + noise/10 })
	c := p.Candidates[0]
	c.Members = append(c.Members, model.Member{View: "useless", Kernel: kernel.Constant(), Noise: 1})
	members := oracle.Must(task.Finish(p, c)).Ensemble.Members
	if slices.ContainsFunc(members, func(m model.Member) bool { return m.View == "useless" }) {
		t.Errorf("the members are %+v", members)
	}
}

// Where inputs and noise are autoregressions with the correlation q, a slope's variance is (1 + q²)/(1 − q²) times as large.
func TestDependentNoiseMakesLabelsWorthLess(t *testing.T) {
	const count = 1000
	for _, q := range []float64{0, 0.8} {
		columns := oracle.Normal(rand.New(rand.NewPCG(1, 1)), 3, count)
		for _, column := range columns {
			for i := 1; i < count; i++ {
				column[i] += q * column[i-1]
			}
		}
		floats.Add(columns[2], columns[0])
		task, p := proposedFor(t, model.Ridge, false, columns)
		factor := count / oracle.Must(task.Finish(p, p.Candidates[0])).Stated[0].EffectiveLabels
		oracle.Close(t, "factor", []float64{factor}, []float64{(1 + q*q) / (1 - q*q)}, 0.3)
	}
}
