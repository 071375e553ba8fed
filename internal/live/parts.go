package live

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/train"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// PartOptions are the root package's SummarizeOptions, which describes them.
type PartOptions struct {
	Centres   int
	Continues bool
	State     *model.State
	Exclude   []string
}

// Summarize returns the statistics of the data under a template's scaling, kernels, centres and weights.
func Summarize(j *job.Job, template model.Content, data table.Source, o PartOptions) (p model.Part, err error) {
	template.Track = nil
	memory, err := template.Resume(o.State, data.Schema().HasTime(), o.Continues)
	if err != nil {
		return p, err
	}
	if !features.IsPlaced(memory.Series[0].Next) {
		memory = memory.Rebased()
		p.Adrift = o.State == nil
	}
	if !o.Continues && !o.State.HasMemory() {
		memory = memory.Cleared(0)
		p.Afresh = 1
	}
	var tail *features.Tail
	if template.Tail != nil {
		tail = &features.Tail{Cut: true}
	}
	l := newLearner(j, template, memory, tail)
	if err := l.openEmpty(o.Centres); err != nil {
		return p, err
	}
	p.Template = modelfile.TemplateDigest(l.content)
	if err := l.read(data, o.Exclude, nil); err != nil {
		return p, err
	}
	c := l.content
	for i, in := range l.intakes {
		if c.Ensembles[i], err = in.close(); err != nil {
			return p, err
		}
		for _, name := range in.ensemble.Names() {
			c.Summary.Targets[c.Index(name)].Unlabelled = in.gate.Unlabelled
		}
		p.Unused = append(p.Unused, in.gate.Unused)
	}
	c.Tail.Trim()
	c.Hashes = nil
	c.Summary.Rows = l.taken
	source, err := modelfile.Digest(c)
	if err != nil {
		return p, err
	}
	p.Sources = []string{source}
	p.Filled = l.reader.Filled
	p.Content = c
	if o.State != nil {
		*o.State = model.StateOf(c.Plan, c.Memory.Clone())
	}
	return p, nil
}

// openEmpty turns each ensemble into sums over no rows, which take what its own gate admits.
func (l *learner) openEmpty(centres int) error {
	c := &l.content
	options := l.job.Solving("summing", solve.Nystrom, c.Seed)
	options.Centres = centres
	for i, template := range c.Ensembles {
		e, err := train.WithCentres(template, options, c.Plan.Names())
		if err != nil {
			return err
		}
		e.Store = labels.EmptySums(len(e.Members))
		e.Learning = model.Learning{}
		for k := range e.Members {
			e.Members[k].Coefficients = linalg.Rows[float64]{}
			e.Members[k].DriftCoefficients = linalg.Rows[float64]{}
		}
		c.Ensembles[i] = e
		if err := l.open(e, template.Gate(c.Plan.Names()), options); err != nil {
			return err
		}
	}
	return nil
}

// checkAddable reports why two parts cannot be added, if they cannot.
func checkAddable(a, b model.Part) error {
	sameTargets := func(x, y model.Ensemble) bool { return slices.Equal(x.Names(), y.Names()) }
	sameShape := a.Content.Plan.Width() == b.Content.Plan.Width() && len(a.Filled) == len(b.Filled) &&
		slices.EqualFunc(a.Content.Ensembles, b.Content.Ensembles, sameTargets)
	switch {
	case a.Template != b.Template || !sameShape:
		return note.Fail(note.Mismatch, "the summaries have different centres or scaling; summarize every part with the same model and options")
	case slices.ContainsFunc(b.Sources, func(source string) bool { return slices.Contains(a.Sources, source) }):
		return note.Fail(note.Mismatch, "the same rows are in two of the summaries; give each part once")
	case a.Adrift != b.Adrift:
		return note.Fail(note.Mismatch, "only some of the summaries know their place in the log; give every part its times, or summarize them in order with one {@State}")
	case a.Adrift && a.Content.Plan.ReadsPlace():
		return note.Fail(note.Mismatch, "the model reads each row's place in the log, and these rows have no times; summarize the parts in order with one {@State}")
	}
	return nil
}

// Add returns the statistics of both parts' rows. Where rows have no times, b's follow a's.
func Add(a, b model.Part) (model.Part, error) {
	if err := checkAddable(a, b); err != nil {
		return model.Part{}, err
	}
	sum := model.Part{Template: a.Template, Sources: slices.Concat(a.Sources, b.Sources), Adrift: a.Adrift, Afresh: a.Afresh + b.Afresh}
	for j, count := range a.Filled {
		sum.Filled = append(sum.Filled, count+b.Filled[j])
	}
	for i, unused := range a.Unused {
		sum.Unused = append(sum.Unused, unused.Plus(b.Unused[i]))
	}
	var err error
	sum.Content, err = addContent(a.Content, b.Content, a.Adrift)
	return sum, err
}

func addContent(a, b model.Content, follows bool) (model.Content, error) {
	sum := a
	var move features.Move
	sum.Memory, move = a.Memory.Joined(b.Memory, follows)
	sum.Tail = a.Tail.Later(b.Tail, move)
	sum.Plan = a.Plan.Covering(b.Plan)
	sum.Ensembles = nil
	for i, e := range a.Ensembles {
		other := b.Ensembles[i]
		store, err := e.Store.(*labels.Sums).Plus(other.Store.(*labels.Sums), move, e.Estimator.Policy) // a part has only sums
		if err != nil {
			return sum, err
		}
		e.Store = store
		e.Targets = slices.Clone(e.Targets)
		for t, theirs := range other.Targets {
			e.Targets[t].Floor = min(e.Targets[t].Floor, theirs.Floor)
			e.Targets[t].Ceiling = max(e.Targets[t].Ceiling, theirs.Ceiling)
		}
		sum.Ensembles = append(sum.Ensembles, e)
	}
	sum.Summary.Rows += b.Summary.Rows
	sum.Summary.Targets = slices.Clone(a.Summary.Targets)
	for t, theirs := range b.Summary.Targets {
		sum.Summary.Targets[t].Unlabelled += theirs.Unlabelled
	}
	return sum, nil
}

// Solve returns the model of a part's rows.
func Solve(j *job.Job, p model.Part) (model.Content, error) {
	c := p.Content
	c.Solver = solve.Nystrom
	c.Summary.Notes = features.Counts{Filled: p.Filled}.Notes(c.Plan)
	for i, e := range c.Ensembles {
		unused := p.Unused[i]
		if e.Store.Set().Len() == 0 {
			return c, note.Fail(note.BadData, "no part has a label of {target:quoted} that can be used: {stale} have a stale input, {weightless} a weight of 0, and {wild} lie far beyond the template's",
				e.Targets[0].Name, unused.Stale, unused.Weightless, unused.Wild)
		}
		for _, name := range e.Names() {
			c.Summary.Notes = c.Summary.Notes.With(unused.Notes(name)...)
		}
	}
	c, err := train.Refit(c, j.Solving("solving", solve.Nystrom, c.Seed))
	c.Summary.Notes = c.Summary.Notes.With(j.DeviceNotes()...)
	if p.Afresh > 1 && len(c.Plan.Filters) > 0 {
		c.Summary.Notes.Add(note.FreshMemory, "The memory began afresh in {count} parts. If they are one log, summarize them in order with one {@State}.", p.Afresh)
	}
	c.Summary.Notes.Add(note.EarlierErrors, "The model is the sum of {count:part}. Its errors and intervals are those of the model that they were made with.", len(p.Sources))
	return c, err
}
