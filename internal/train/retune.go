package train

import (
	"cmp"
	"slices"

	"github.com/mercer/mercer/internal/solve"

	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/note"
)

// A retuning makes a first fit's choices again, for every ensemble that holds its rows. While the tail
// has the whole log, those include the features.
type retuning struct {
	Renewal
	job       *job.Job
	content   model.Content
	renewings []*renewing
	bank      *views.Bank
	rereads   bool
}

func (r Renewal) retune(j *job.Job, c model.Content, renewings []*renewing) (model.Content, error) {
	t := &retuning{Renewal: r, job: j, content: c, renewings: renewings}
	histories := t.draft()
	studies, team := make([]*views.Study, len(renewings)), j.Stage("tuning")
	names := t.content.Plan.Names()
	if err := t.bank.Derive(team, names, renewings[0].set.X, rows{}); err != nil {
		return c, err
	}
	for i, g := range renewings {
		_, set := g.afresh()
		own := t.bank.Like(g.Members, c.Plan)
		var err error
		if studies[i], err = own.Begin(team.Part(i, len(renewings)), set, names, histories[i]); err != nil {
			return c, err
		}
	}
	t.content.Plan = t.bank.Plan
	for i, g := range renewings {
		if t.rereads {
			t.content.Memory = g.reread(t.content, nil)
		} else {
			studies[i].Recall()
		}
	}
	if t.rereads {
		t.rescale() // for the features of new lags
	}
	for i := range renewings {
		if err := t.finish(i, studies[i]); err != nil {
			return c, err
		}
	}
	return t.assembled(), nil
}

// afresh returns the target and the labels as a first fit would standardise them.
func (g *renewing) afresh() (labels.Target, *labels.Set) {
	return g.Targets[0].Afresh(g.set.Pick(g.kept()), g.Estimator.Policy)
}

// draft makes the bank, and gives the labels its features. It returns the histories of each renewing.
func (t *retuning) draft() []*views.Histories {
	c, histories := &t.content, make([]*views.Histories, len(t.renewings))
	log := views.Log{Plan: c.Plan, Series: len(c.Memory.Series)}
	for _, series := range c.Memory.Series {
		log.Span = max(log.Span, series.End())
	}
	free := len(t.renewings) == len(c.Ensembles) // sums are bound to the features as they are
	t.rereads = free && canReread(*c, t.renewings)
	if t.rereads {
		t.bank = log.NewBank()
	} else {
		t.bank = log.HeldBank()
	}
	t.bank.Device = t.job.Device()
	t.bank.OnCentres = c.Solver == solve.Nystrom
	c.Plan = t.bank.Plan
	for i, g := range t.renewings {
		if t.rereads {
			histories[i] = t.bank.Histories(len(g.kept()))
			g.reread(*c, histories[i])
		}
	}
	if free {
		t.rescale()
	}
	c.Plan = t.bank.Plan.Clone() // a study adds to the bank's
	return histories
}

// rescale suits the bank's features to the labels that are kept.
func (t *retuning) rescale() {
	var kept, all []rows
	for _, g := range t.renewings {
		g.set = &labels.Set{X: g.set.X.Clone(), Y: g.set.Y, Weights: g.set.Weights, Bounds: g.set.Bounds}
		kept = append(kept, g.set.X.Pick(g.kept()))
		all = append(all, g.set.X)
	}
	t.bank.Rescale(kept, all)
}

func (t *retuning) finish(i int, study *views.Study) error {
	c, g := &t.content, t.renewings[i]
	task := g.task(t.job, *c)
	target, set := g.afresh()
	team := task.Stage("refining").Part(i, len(t.renewings))
	candidate, err := task.finishStudy(team, study, g.candidate(*c, target, set, t.blanks(*c, set)), c.Plan.Names())
	if err != nil {
		return err
	}
	f, err := task.Finish(proposalOf(*c), candidate)
	if err != nil {
		return err
	}
	c.Summary.Notes.Add(note.Retuned, "The model of {target} was tuned again, because {reason}.", target.Name, cmp.Or(g.reason, "another target's was"))
	g.settle(c, f, f.Ensemble.Learning)
	return nil
}

// assembled returns the model. It keeps the features that no member reads unless it could make them again.
func (t *retuning) assembled() model.Content {
	c := t.content
	if !t.rereads {
		return c
	}
	var fits []Fitted
	for _, e := range c.Ensembles {
		fits = append(fits, Fitted{Ensemble: e})
	}
	c.Plan, c.Ensembles = withoutUnread(c.Plan, fits)
	if former := t.Before.Plan.Identity(); former != c.Plan.Identity() {
		c.Former = append(slices.Clip(c.Former), former)
		c.Summary.Notes.Add(note.FreshMemory, "The model now remembers other things of its inputs, so a state that was saved earlier goes on from the model's own memory.")
	}
	return c
}
