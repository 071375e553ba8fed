// Package train has the methods. Each proposes members for a survey; validation then weighs them, and
// says how good they are.
package train

import (
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/theory"
)

type rows = linalg.Rows[float64]

// Options are those of the root package that bear on training, checked and with their defaults.
type Options struct {
	Estimator model.Estimator
	labels.Scaling

	Kernel                kernel.Kernel
	Lengthscales, Lambdas []float64
	ColumnLengthscales    map[string]float64
	Smoothness, Capacity  float64
	Mixing                theory.Mixing

	Folds int
	Level float64 // 0 for no validation

	Solver  string
	Centres int
	Seed    uint64
}

// Schedule returns a paper's for so many labels.
func (o Options) Schedule(labels int64) (theory.Schedule, error) {
	switch {
	case o.Capacity != 0:
		return theory.TongNgSchedule(float64(labels), o.Smoothness, o.Capacity)
	case o.Estimator.Blanks:
		return theory.TongNgSchedule(float64(labels), o.Smoothness, 1)
	}
	return theory.SunWuSchedule(float64(labels), o.Smoothness, o.Mixing)
}

// A Task is one fit. Only a method's Propose, and Assemble, read the Survey.
type Task struct {
	*job.Job
	Options
	Survey *survey.Survey
}

// A Method chooses features and members.
type Method interface {
	Propose(Task) (*Proposal, error)
}

// methods has one for each of [model.Estimators].
var methods = map[model.Estimator]Method{
	model.Auto:  byLikelihood{},
	model.Ridge: onGrid{},
	model.Semi:  onGrid{},
}

// Method returns that of the task's estimator.
func (t Task) Method() Method { return methods[t.Estimator] }

// tuningWork is how many times the work of one solve a fit takes that also tunes and validates.
const tuningWork = 4

// Work estimates the flops of the fit, for choosing a device.
func (t Task) Work() (flops float64) {
	for _, target := range t.Survey.Targets {
		rows := target.Labelled
		if t.Estimator.Blanks {
			rows = t.Survey.Rows
		}
		flops = max(flops, solve.Work(t.Kernel, rows, t.Centres))
	}
	if t.Estimator.Process || len(t.Lambdas) != 1 {
		flops *= tuningWork
	}
	return flops
}

// A Proposal is the log under a method's features, and a candidate for each set of targets that share members.
type Proposal struct {
	*labels.Reading
	Candidates []Candidate
	Notes      note.List
}

// A Candidate is labels with members that are tuned, but neither solved nor weighed.
type Candidate struct {
	*labels.First
	Members    []model.Member
	Lambda     float64
	Dependence survey.Dependence
	// Length is the correlation length of the inputs or the targets, in steps, whichever is longer.
	Length float64
	Series int
	// Freedom is, for each view, how many parameters these same labels have tuned.
	Freedom map[string]float64
	Lags    map[int]views.Lag // by input

	study *views.Study // that tuned the members, if the method has one
}

func (t Task) source() labels.Source {
	return labels.Source{Job: t.Job, Survey: t.Survey, Policy: t.Estimator.Policy, Scaling: t.Scaling, Solver: t.Solver, Centres: t.Centres}
}

// candidate returns one for some labels, with what the survey knows of them and no members yet.
func (t Task) candidate(first *labels.First) Candidate {
	c := Candidate{First: first, Dependence: t.Survey.Dependence, Length: t.Survey.InputCorrelationLength(), Series: t.Survey.Series}
	for _, target := range first.Targets {
		c.Length = max(c.Length, t.Survey.Target(target.Name).CorrelationLength)
	}
	return c
}

// ensemble returns a candidate's, on a store of its labels or some of them.
func (t Task) ensemble(c Candidate, store labels.Store) model.Ensemble {
	e := model.Ensemble{Estimator: t.Estimator, Lambda: c.Lambda, Members: c.Members, Store: store, WeightUnit: c.Unit, GapScale: 1}
	if t.Estimator.Process {
		e.Learning = model.Learning{Labels: store.Totals().Labels, Length: c.Length, Freedom: c.Freedom}
	}
	for _, target := range c.Targets {
		e.Targets = append(e.Targets, model.Target{Target: target})
	}
	return e
}
