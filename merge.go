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
	"github.com/mercer/mercer/table"
)

// A Part holds the additive statistics of some rows: the normal equations on fixed centres, and a
// bounded sample of the labels for the drift. It never changes.
type Part struct{ saved savedPart }

type savedPart struct {
	Template string   `json:"template"` // a hash of the scaling, kernels and centres
	Sources  []string `json:"sources"`  // a hash for each call of Summarize that it includes
	Adrift   bool     `json:"adrift"`   // its rows have no times, and count from 0
	Content  content  `json:"content"`
}

// SummarizeOptions say how [Model.Summarize] reads a part. The zero value of each is its default.
type SummarizeOptions struct {
	// Centres is how many to draw from the model's rows. By default a model that has centres keeps
	// them, and any other gets up to 1,000.
	Centres int
	// RunOptions give the memory at the part's first row. Level does not apply.
	RunOptions
}

// Summarize returns the statistics of the data under the model's scaling, kernels, centres and view
// weights. The model is only a template: its own rows count for nothing, unless the data has them.
func (m *Model) Summarize(ctx context.Context, data table.Source, options SummarizeOptions) (*Part, error) {
	j, err := options.start(ctx)
	if err != nil {
		return nil, err
	}
	if options.Centres < 0 {
		return nil, optionErrorf("--centers must be positive")
	}
	start, err := m.memory(options.State, data.Schema().HasTime(), options.Continues)
	if err != nil {
		return nil, err
	}
	p := &Part{}
	if p.saved.Adrift = !features.IsPlaced(start.Series[0].Next); p.saved.Adrift {
		start = start.Rebased()
	}
	c := &p.saved.Content
	if *c, err = m.saved.clone(); err != nil {
		return nil, err
	}
	if c.State, c.Stated.Warnings = start.Clone(), []string{}; c.Tail != nil {
		c.Tail = &features.Tail{Cut: true}
	}
	exclude := slices.Concat(c.Plan.Exclude, options.Exclude)
	decoder, err := features.NewReader(c.Plan, c.State).Bind(data.Schema(), exclude)
	if err != nil {
		return nil, err
	}
	var counters []*features.Sample
	for _, e := range c.Ensembles {
		counters = append(counters, features.Counter(columnsOf(e, data.Schema())))
	}
	if c.Stated.Rows, err = c.tally(j, data, decoder, counters); err != nil {
		return nil, err
	}
	c.Tail.Trim()
	template := sha256.New()
	fmt.Fprint(template, identity(c.Plan), c.Plan.Features)
	for i, e := range c.Ensembles {
		training := ensemble.Training{Options: j.solving("summing", Nystrom, c.Seed), Names: c.Plan.Names()}
		training.Centres = options.Centres
		again, err := features.NewReader(c.Plan, start.Clone()).Bind(data.Schema(), exclude)
		if err := errors.Join(err, e.FixCentres(training)); err != nil {
			return nil, err
		}
		counter := features.Counter(counters[i].Columns)
		chunks := j.chunks(data, again, e, counter)
		e.Empty()
		intake := e.Intake(false)
		if err := absorb(e, intake, training, chunks, counter); err != nil {
			return nil, err
		}
		intake.Close()
		for _, t := range e.Targets {
			c.Stated.Targets[c.place(t.Name)].Unlabelled = counter.Unlabelled
			c.noteUnused(t.Name, counter, counter.Wild)
			fmt.Fprint(template, t.Name, t.Centre, t.Scale)
		}
		for _, member := range e.Members {
			fmt.Fprintf(template, "%#v %v %v %v %x", member.Kernel, member.Noise, e.Lambda, e.WeightUnit, member.Centres.Data)
		}
	}
	options.State.keep(features.NewReader(c.Plan, c.State.Clone()))
	p.saved.Template = fmt.Sprintf("%x", template.Sum(nil))
	file, err := p.MarshalBinary()
	p.saved.Sources = []string{fmt.Sprintf("%x", sha256.Sum256(file))}
	return p, err
}

// Add returns the statistics of both parts' rows. Where rows have no times, the other's follow p's.
// It refuses parts of different templates, and a part that would count twice.
func (p *Part) Add(other *Part) (*Part, error) {
	if p.saved.Template != other.saved.Template || p.saved.Adrift != other.saved.Adrift || len(p.saved.Content.Ensembles) != len(other.saved.Content.Ensembles) {
		return nil, errors.New("the summaries have different centres or scaling; summarize every part with the same model and flags")
	}
	if slices.ContainsFunc(other.saved.Sources, func(source string) bool { return slices.Contains(p.saved.Sources, source) }) {
		return nil, errors.New("the same rows are in two of the summaries; give each part once")
	}
	sum := &Part{savedPart{Template: p.saved.Template, Sources: slices.Concat(p.saved.Sources, other.saved.Sources), Adrift: p.saved.Adrift}}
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
	for _, warning := range b.Stated.Warnings {
		a.warn("%s", warning)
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
	for _, e := range c.Ensembles {
		if e.X.Count == 0 {
			return nil, fmt.Errorf("no part has a label of %q", e.Targets[0].Name)
		}
		if err := c.resolve(e, ensemble.Training{Options: j.solving("solving", Nystrom, c.Seed), Names: c.Plan.Names()}); err != nil {
			return nil, err
		}
	}
	c.Solver = Nystrom
	c.warn("The model is the sum of %s. Its errors and intervals are those of the model that they were made with.", counted(int64(len(p.saved.Sources)), "part"))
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
	return p, nil
}

// Save writes the part's file, whole or not at all.
func (p *Part) Save(ctx context.Context, path string) error { return save(ctx, path, p.MarshalBinary) }

// LoadPart reads a part's file.
func LoadPart(path string) (*Part, error) { return load(path, UnmarshalPart) }
