package mercer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// A Part holds the additive statistics of some rows: the normal equations on fixed centres, and a
// bounded sample of the labels for the drift. It never changes.
type Part struct{ saved savedPart }

type savedPart struct {
	Template string   `json:"template"` // a hash of the scaling, kernels and centres
	Sources  []string `json:"sources"`  // a hash for each call of Summarize that it includes
	Adrift   bool     `json:"adrift"`   // its rows have no times, and count from 0
	Afresh   int      `json:"afresh"`   // how many of those calls began without any memory
	Filled   []int64  `json:"filled"`   // for each input, the rows where it was blank
	Unused   []unused `json:"unused"`   // for each ensemble
	Content  content  `json:"content"`
}

// unused counts the labels that were left out, by reason.
type unused struct {
	Stale      int64 `json:"stale"`
	Weightless int64 `json:"weightless"`
	Wild       int64 `json:"wild"`
}

// SummarizeOptions say how [Model.Summarize] reads a part. The zero value of each is its default.
type SummarizeOptions struct {
	// Centres is how many to draw from the model's rows. By default a model that has centres keeps
	// them, and any other gets up to 1,000.
	Centres int
	// RunOptions give the memory at the part's first row: none, unless State has some or Continues
	// is set. Level does not apply.
	RunOptions
}

// Summarize returns the statistics of the data under the model's scaling, kernels, centres and view
// weights. The model is only a template: its own rows count for nothing, unless the data has them.
//
// Parts of a log add up to the whole log's Part if each starts from the memory that the rows before
// it leave: pass one State from part to part, or make each part's with [Model.Advance].
func (m *Model) Summarize(ctx context.Context, data table.Source, options SummarizeOptions) (*Part, error) {
	j, err := options.start(ctx)
	if err != nil {
		return nil, err
	}
	if options.Centres < 0 {
		return nil, optionErrorf("--centers must be positive")
	}
	p, start, err := m.newPart(data.Schema().HasTime(), options.RunOptions)
	if err != nil {
		return nil, err
	}
	c := &p.saved.Content
	exclude := slices.Concat(c.Plan.Exclude, options.Exclude)
	training := ensemble.Training{Options: j.solving("summing", Nystrom, c.Seed), Names: c.Plan.Names()}
	training.Centres = options.Centres
	var counters []*features.Sample
	var scans []func(func(ensemble.Chunk) error) error
	for _, e := range c.Ensembles {
		decoder, err := features.NewReader(c.Plan, start.Clone()).Bind(data.Schema(), exclude)
		if err := errors.Join(err, e.FixCentres(training)); err != nil {
			return nil, err
		}
		counter := features.Counter(columnsOf(e, data.Schema()))
		counters, scans = append(counters, counter), append(scans, j.chunks(data, decoder, e, counter))
		e.Empty()
	}
	if p.saved.Template, err = digest(&content{Plan: c.Plan, Ensembles: c.Ensembles}); err != nil {
		return nil, err
	}
	for i, e := range c.Ensembles {
		intake, counter := e.Intake(false), counters[i]
		if err := absorb(e, intake, training, scans[i], counter); err != nil {
			return nil, err
		}
		intake.Close()
		for _, t := range e.Targets {
			c.Stated.Targets[c.place(t.Name)].Unlabelled = counter.Unlabelled
		}
		p.saved.Unused = append(p.saved.Unused, unused{counter.Stale, counter.Weightless, counter.Wild})
	}
	decoder, err := features.NewReader(c.Plan, c.State).Bind(data.Schema(), exclude)
	if err != nil {
		return nil, err
	}
	if c.Stated.Rows, err = c.tally(j, data, decoder, counters); err != nil {
		return nil, err
	}
	c.Tail.Trim()
	p.saved.Filled, c.Stated.Warnings = decoder.Filled, []string{}
	source, err := digest(c)
	if err != nil {
		return nil, err
	}
	p.saved.Sources = []string{source}
	options.State.keep(features.NewReader(c.Plan, c.State.Clone()))
	return p, nil
}

// newPart returns a part that still has the template's rows, and the memory at its own first row.
func (m *Model) newPart(timed bool, options RunOptions) (*Part, *features.State, error) {
	start, err := m.memory(options.State, timed, options.Continues)
	if err != nil {
		return nil, nil, err
	}
	p := new(Part)
	if !features.IsPlaced(start.Series[0].Next) {
		start, p.saved.Adrift = start.Rebased(), options.State == nil
	}
	if !options.Continues && (options.State == nil || options.State.saved.Memory == nil) {
		start, p.saved.Afresh = start.Cleared(0), 1
	}
	c := &p.saved.Content
	if *c, err = m.saved.clone(); err != nil {
		return nil, nil, err
	}
	if c.State, c.Closing = start.Clone(), nil; c.Tail != nil {
		c.Tail = &features.Tail{Cut: true}
	}
	return p, start, nil
}

func digest(c *content) (string, error) {
	file, err := modelfile.Encode(partFormat, c)
	return fmt.Sprintf("%x", sha256.Sum256(file)), err
}

// addable reports why two parts cannot be added, if they cannot.
func (p *Part) addable(other *Part) error {
	mine, theirs := &p.saved, &other.saved
	readsPlace := func(f features.Feature) bool { return f.Kind == features.Cycle || f.Kind == features.Elapsed }
	switch {
	case mine.Template != theirs.Template || len(mine.Unused) != len(theirs.Unused) || len(mine.Filled) != len(theirs.Filled):
		return errors.New("the summaries have different centres or scaling; summarize every part with the same model and flags")
	case slices.ContainsFunc(theirs.Sources, func(source string) bool { return slices.Contains(mine.Sources, source) }):
		return errors.New("the same rows are in two of the summaries; give each part once")
	case mine.Adrift != theirs.Adrift:
		return errors.New("only some of the summaries know their place in the log; give every part its times, or summarize them in order with one --state")
	case mine.Adrift && slices.ContainsFunc(mine.Content.Plan.Features, readsPlace):
		return errors.New("the model reads each row's place in the log, and these rows have no times; summarize the parts in order with one --state")
	}
	return nil
}

// Add returns the statistics of both parts' rows. Where rows have no times, the other's follow p's.
// It refuses parts of different templates, and a part that would count twice.
func (p *Part) Add(other *Part) (*Part, error) {
	if err := p.addable(other); err != nil {
		return nil, err
	}
	sum := &Part{p.saved}
	sum.saved.Sources, sum.saved.Afresh = slices.Concat(p.saved.Sources, other.saved.Sources), p.saved.Afresh+other.saved.Afresh
	sum.saved.Filled, sum.saved.Unused = nil, nil
	for j, count := range p.saved.Filled {
		sum.saved.Filled = append(sum.saved.Filled, count+other.saved.Filled[j])
	}
	for i, mine := range p.saved.Unused {
		theirs := other.saved.Unused[i]
		sum.saved.Unused = append(sum.saved.Unused, unused{mine.Stale + theirs.Stale, mine.Weightless + theirs.Weightless, mine.Wild + theirs.Wild})
	}
	a, b := &sum.saved.Content, new(content)
	var errs [2]error
	*a, errs[0] = p.saved.Content.clone()
	if *b, errs[1] = other.saved.Content.clone(); errs[0] != nil || errs[1] != nil {
		return nil, errors.Join(errs[:]...)
	}
	move := a.State.Join(b.State, sum.saved.Adrift)
	if a.Tail != nil && b.Tail != nil && move(b.Tail.Rows) >= lastTime(a.Tail.Rows) {
		a.Tail = b.Tail
	}
	for i, e := range a.Ensembles {
		move(b.Ensembles[i].X)
		if err := e.Add(b.Ensembles[i]); err != nil {
			return nil, err
		}
	}
	for i := range min(len(a.Plan.Channels), len(b.Plan.Channels)) {
		mine, theirs := &a.Plan.Channels[i], b.Plan.Channels[i]
		mine.Low, mine.High = min(mine.Low, theirs.Low), max(mine.High, theirs.High)
	}
	a.Stated.Rows += b.Stated.Rows
	for t := range min(len(a.Stated.Targets), len(b.Stated.Targets)) {
		a.Stated.Targets[t].Unlabelled += b.Stated.Targets[t].Unlabelled
	}
	return sum, nil
}

func lastTime(x rows) float64 {
	if x.Count == 0 {
		return math.Inf(-1)
	}
	return x.Row(x.Count - 1)[drift.TimeColumn]
}

// Solve returns the model of the part's rows. Its errors and intervals are the template's.
func (p *Part) Solve(ctx context.Context, resources Resources) (*Model, error) {
	j, err := resources.start(ctx)
	if err != nil {
		return nil, err
	}
	c, err := p.saved.Content.clone()
	if err != nil {
		return nil, err
	}
	c.noteFilled(p.saved.Filled)
	for i, e := range c.Ensembles {
		left := p.saved.Unused[i]
		if e.X.Count == 0 {
			return nil, fmt.Errorf("no part has a label of %q that can be used: %d have a stale input, %d a weight of 0, and %d lie far beyond the template's",
				e.Targets[0].Name, left.Stale, left.Weightless, left.Wild)
		}
		for _, t := range e.Targets {
			c.noteUnused(t.Name, &features.Sample{Stale: left.Stale, Weightless: left.Weightless}, left.Wild)
		}
		if err := c.resolve(e, ensemble.Training{Options: j.solving("solving", Nystrom, c.Seed), Names: c.Plan.Names()}); err != nil {
			return nil, err
		}
	}
	if c.Solver = Nystrom; p.saved.Afresh > 1 && len(c.Plan.Filters) > 0 {
		c.warn("The memory began afresh in %d parts. If they are one log, summarize them in order with one --state.", p.saved.Afresh)
	}
	c.warn("The model is the sum of %s. Its errors and intervals are those of the model that they were made with.", phrase.Counted(int64(len(p.saved.Sources)), "part"))
	return newModel(c), checkFinite(c.Ensembles)
}

const partFormat = "mercer summary"

// MarshalBinary returns the part's file.
func (p *Part) MarshalBinary() ([]byte, error) { return modelfile.Encode(partFormat, &p.saved) }

// UnmarshalPart is the inverse of [Part.MarshalBinary].
func UnmarshalPart(file []byte) (*Part, error) {
	p := new(Part)
	if err := modelfile.Decode(file, partFormat, &p.saved); err != nil {
		return nil, err
	}
	if err := p.saved.Content.check(false); err != nil {
		return nil, fmt.Errorf("the summary cannot be used: %w", err)
	}
	if c := &p.saved.Content; len(p.saved.Filled) != len(c.Plan.Inputs) || len(p.saved.Unused) != len(c.Ensembles) {
		return nil, errors.New("the summary cannot be used: its counts do not fit its model")
	}
	return p, nil
}

// Save writes the part's file, whole or not at all.
func (p *Part) Save(ctx context.Context, path string) error { return save(ctx, path, p.MarshalBinary) }

// LoadPart reads a part's file.
func LoadPart(path string) (*Part, error) { return load(path, UnmarshalPart) }
