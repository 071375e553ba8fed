package train

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/note"
)

const (
	// mostForeseen is how many of a target's leading views get a twin that looks ahead.
	mostForeseen = 2
	// A future may take one byte in so many of the memory.
	futureShare = 4
)

// Hindsight returns a model that serves only for the finished log's own rows: beside the fitted members
// it has some that also read the inputs after a row. It returns nil if none of those helps.
func (t Task) Hindsight(p *Proposal, fits []Fitted) (*model.Content, error) {
	isUnweighed := func(f Fitted) bool { return len(f.solved.plan.Folds) == 0 }
	if !t.canLookAhead(p) || slices.ContainsFunc(fits, isUnweighed) {
		return nil, nil
	}
	future, err := t.readFuture(p.Plan)
	if err != nil {
		return nil, err
	}
	reading := *p.Reading
	reading.Plan = views.Foreseeing(p.Plan, future)
	wider := &Proposal{Reading: &reading}
	fits, helps := slices.Clone(fits), false
	for i, c := range p.Candidates {
		if fits[i], err = t.foresee(wider, c, fits[i].solved); err != nil {
			return nil, err
		}
		helps = helps || slices.ContainsFunc(fits[i].Ensemble.Members, views.LooksAhead)
	}
	if !helps {
		return nil, nil
	}
	content, err := t.Assemble(wider, fits, note.List{})
	return &content, err
}

// canLookAhead reports whether every target has blanks, and labels that are held and each of one row.
func (t Task) canLookAhead(p *Proposal) bool {
	const bytes = 8
	isUnfit := func(c Candidate) bool {
		return c.study == nil || !c.study.CanLookAhead() || !c.Store.Whole() || c.Targets[0].Span > 0 || c.Blanks.Count == 0
	}
	size := bytes * t.Survey.Rows * int64(features.FutureWidth*len(p.Plan.Channels))
	return !slices.ContainsFunc(p.Candidates, isUnfit) && size <= t.Memory()/futureShare
}

func (t Task) readFuture(plan *features.Plan) (*features.Future, error) {
	decoder, err := features.NewDecoder(plan, new(features.Memory), t.Survey.Data.Schema(), t.Survey.Roles.Exclude)
	if err != nil {
		return nil, err
	}
	future := features.NewFuture(plan, int(t.Survey.Rows))
	err = t.Scan("reading", t.Survey.Data, decoder.Each(func(features.Row) error {
		future.Add(decoder.Reader)
		return nil
	}))
	future.Close(plan.Pause)
	return future, err
}

// foresee finishes a candidate again, with its solved members and the twins of the best.
func (t Task) foresee(p *Proposal, c Candidate, causal fit) (Fitted, error) {
	set := *c.Store.Set()
	set.X = p.Plan.Foreseen(set.X)
	c.First = c.In(labels.Replacing(c.Store, &set))
	c.Blanks = p.Plan.Foreseen(c.Blanks)
	study, err := c.study.Ahead(t.Stage("looking ahead"), p.Plan, &set, leadingViews(causal.weighed(c.Freedom).Members))
	if err != nil {
		return Fitted{}, err
	}
	freedom, err := study.Freedom(t.Team, &set)
	if err != nil {
		return Fitted{}, err
	}
	maps.Copy(freedom, c.Freedom)
	c.Freedom, c.Members = freedom, study.Members()
	s := t.finalSetting(p.Plan.Names(), c)
	s.plan = causal.plan
	f, err := s.solve(t.ensemble(c, c.Store))
	if err != nil {
		return Fitted{}, err
	}
	f.Members = slices.Concat(causal.Members, f.Members)
	f.outcomes = slices.Concat(causal.outcomes, f.outcomes)
	for k := range causal.Members {
		f.Members[k].Centres = p.Plan.Foreseen(f.Members[k].Centres)
	}
	return t.conclude(p, c, f)
}

// leadingViews names those that weigh most in gaps.
func leadingViews(members []model.Member) (names []string) {
	order := linalg.Count(len(members))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(members[b].Gaps, members[a].Gaps) })
	for _, k := range order[:min(mostForeseen, len(order))] {
		names = append(names, members[k].View)
	}
	return names
}

// InHindsight returns a model whose summary has the errors in gaps of the one that looks ahead, and says so.
func InHindsight(causal, hindsight model.Content) model.Content {
	causal.Summary.Targets = slices.Clone(causal.Summary.Targets)
	for t, stated := range hindsight.Summary.Targets {
		causal.Summary.Targets[t].Error.Gaps = stated.Error.Gaps
	}
	var notes note.List
	notes.Add(note.Hindsight, "The blanks were estimated with the inputs after each row too, which a prediction never reads.")
	causal.Summary.Notes = causal.Summary.Notes.With(notes...)
	return causal
}
