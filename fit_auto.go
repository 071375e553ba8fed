package mercer

import (
	"github.com/mercer/mercer/internal/auto"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/validate"
)

// tuneViews sets up auto, with a problem for each target. Where it finds dead times, it reads the
// data once more for the features that they call for.
func (f *fitter) tuneViews() (problems []*problem, err error) {
	bank, err := auto.NewBank(f.found)
	if err != nil {
		return nil, err
	}
	f.Plan = bank.Plan
	samples, err := f.samples(bank.Width())
	if err != nil {
		return nil, err
	}
	histories := make([]*auto.Histories, len(samples))
	for i, s := range samples {
		histories[i] = bank.Histories(int(s.Expected / s.LabelStride))
		s.Visit = histories[i].Record
	}
	if err := f.gather(samples); err != nil {
		return nil, err
	}
	known, width, tuning := bank.Plan.Names(), bank.Plan.Width(), f.stage("tuning")
	for i, s := range samples {
		for k := range s.Columns {
			p := f.newProblem(s, []int{k})
			if p.study, err = bank.Begin(tuning.Part(len(problems), len(f.found.Targets)), p.Ensemble, known, histories[i].Without(p.wild)); err != nil {
				return nil, err
			}
			problems = append(problems, p)
		}
	}
	if bank.Plan.Width() > width {
		for _, s := range samples {
			*s = *s.Restarted()
		}
		if err := f.gather(samples); err != nil {
			return nil, err
		}
		for _, p := range problems {
			fresh := f.newProblem(p.sample, p.targets)
			p.Ensemble, p.blanks = fresh.Ensemble, fresh.blanks
		}
	}
	tuning = f.stage("refining")
	for i, p := range problems {
		if err := p.study.Finish(tuning.Part(i, len(problems)), p.Ensemble, func(small *ensemble.Ensemble) error { return f.screen(p, small) }); err != nil {
			return nil, err
		}
	}
	return problems, nil
}

// screen weighs a problem's views on some of its labels.
func (f *fitter) screen(p *problem, small *ensemble.Ensemble) error {
	plan, solving := validate.NewPlan(f.layout(p, small)), f.solving("refining", Exact, f.Seed)
	solving.Rough = true
	outcomes, err := small.Train(ensemble.Training{Options: solving, Names: f.Plan.Names(), Plan: plan})
	if err == nil {
		auto.Weigh(small, plan, outcomes)
	}
	return err
}
