package mercer

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/table"
)

// tuneOnGrid sets up ridge or semi, with a problem for each set of targets that share rows and parameters.
func (f *fitter) tuneOnGrid() (problems []*problem, err error) {
	k, err := f.bindKernel()
	if err != nil {
		return nil, err
	}
	samples, err := f.samples(f.Plan.Width())
	if err != nil {
		return nil, err
	}
	if err := f.gather(samples); err != nil {
		return nil, err
	}
	for _, s := range samples {
		whole := f.newProblem(s, linalg.Count(len(s.Columns)))
		g, err := f.newGrid(whole, k)
		if err != nil {
			return nil, err
		}
		points, err := g.search()
		if err != nil {
			return nil, err
		}
		for t, point := range points {
			if slices.Index(points, point) < t {
				continue
			}
			p := *whole
			p.targets = slices.DeleteFunc(linalg.Count(len(points)), func(other int) bool { return points[other] != point })
			p.Ensemble = whole.Subset(linalg.Count(whole.X.Count), p.targets)
			g.set(p.Ensemble, point)
			problems = append(problems, &p)
		}
	}
	return problems, nil
}

// bindKernel makes the plan, and points the kernel at its features.
func (f *fitter) bindKernel() (kernel.Kernel, error) {
	scaling := features.Standard
	if f.options.Raw {
		scaling = features.Raw
	} else if f.options.Kernel.Kind == kernel.KindCircle {
		scaling = features.Unit
	}
	if f.Plan = f.found.Plan(scaling); len(f.Plan.Features) == 0 {
		span := max(1, f.found.Span)
		f.Plan.Features = []features.Feature{{Name: "@elapsed", Kind: features.Elapsed, Phase: span / 2, Scale: math.Sqrt(12) / span}}
		f.warn("No column can serve as an input, so the time does.")
	}
	schema, inputs := f.data.Schema(), f.Plan.FeatureNames()
	var err error
	k := f.options.Kernel.Map(func(leaf kernel.Kernel) kernel.Kernel {
		leaf.Columns = slices.Clone(leaf.Columns)
		for i, name := range leaf.Columns {
			j, notFound := schema.Find(name)
			if err = cmp.Or(err, notFound); notFound == nil {
				leaf.Columns[i] = features.ChannelName(schema.Columns[j].Name)
			}
		}
		if leaf.Columns == nil && leaf.Kind != kernel.KindConstant { // in the table's order, where that matters
			leaf.Columns = inputs
			if len(leaf.Lengthscales) > 1 || leaf.Kind == kernel.KindNamed {
				leaf.Columns = f.inTableOrder(inputs)
			}
		}
		return leaf
	})
	for _, name := range slices.Sorted(maps.Keys(f.options.ColumnLengthscales)) {
		if len(k.Lengthscales) == 0 {
			k.Lengthscales = make([]float64, len(k.Columns))
		}
		j, err := schema.Find(name)
		if err != nil {
			return k, optionErrorf("--lengthscale: %w", err)
		}
		at := slices.Index(k.Columns, features.ChannelName(schema.Columns[j].Name))
		if at < 0 {
			return k, optionErrorf("--lengthscale: column %q is not an input", name)
		}
		k.Lengthscales[at] = f.options.ColumnLengthscales[name]
	}
	if err = cmp.Or(err, cpu.Check(k.WithLengthscale(1), f.Plan.Names())); err != nil {
		return k, OptionError{err}
	}
	return k, nil
}

func (f *fitter) inTableOrder(names []string) []string {
	place := func(name string) int {
		return slices.IndexFunc(f.data.Schema().Columns, func(c table.Column) bool { return features.ChannelName(c.Name) == name })
	}
	return slices.SortedFunc(slices.Values(names), func(a, b string) int { return place(a) - place(b) })
}

// A grid is the parameters that one problem may take.
type grid struct {
	*fitter
	problem               *problem
	kernel                kernel.Kernel
	lengthscales, lambdas []float64
}

func (f *fitter) newGrid(p *problem, k kernel.Kernel) (*grid, error) {
	o := f.options
	g := &grid{f, p, k, slices.Compact(slices.Sorted(slices.Values(o.Lengthscales))), slices.Compact(slices.Sorted(slices.Values(o.Lambdas)))}
	if o.Smoothness != 0 {
		schedule, err := o.schedule(p.Totals.Labels)
		if err != nil {
			return nil, err
		}
		g.lambdas = []float64{schedule.Lambda}
	}
	if !k.NeedsLengthscale() {
		g.lengthscales = []float64{1}
	}
	if g.lengthscales != nil && g.lambdas != nil {
		return g, nil
	}
	some := p.X.Pick(linalg.Spread(p.X.Count, 500))
	var spread float64
	for j := features.Column(0); j < some.Length; j++ {
		spread += stat.PopVariance(some.Column(j), nil)
	}
	if spread = math.Sqrt(spread); !(spread > 1e-100 && spread < 1e100) || k.Kind == kernel.KindPeriodic {
		spread = math.Sqrt(float64(len(f.Plan.Features)))
	}
	shortest := -12
	if k.Kind == kernel.KindPolynomial {
		shortest = -4
	} else if len(f.Plan.Features) <= 2 {
		shortest = -20
	}
	for step := shortest; o.Lengthscales == nil && k.NeedsLengthscale() && step <= 8; step++ {
		g.lengthscales = append(g.lengthscales, spread*math.Exp2(float64(step)/2))
	}
	if g.lambdas == nil {
		points, size := cpu.Compile[float64](k.WithLengthscale(spread), f.Plan.Names(), some.Row(0)).Pack(nil, some), 0.0
		for i := range some.Count {
			size += points.Diagonal(i) / float64(some.Count)
		}
		for step := -20; step <= 2; step++ {
			g.lambdas = append(g.lambdas, max(size, 1e-100)*math.Pow(10, float64(step)/2))
		}
	}
	return g, nil
}

func (g *grid) set(e *ensemble.Ensemble, at tune.Point) {
	e.Lambda, e.Members = g.lambdas[at.Lambda], []ensemble.Member{{Kernel: g.kernel.WithLengthscale(g.lengthscales[at.Lengthscale]), Gaps: 1, Later: 1}}
}

// search finds each target's best point on contiguous folds.
func (g *grid) search() ([]tune.Point, error) {
	p, size := g.problem, tune.Point{Lengthscale: len(g.lengthscales), Lambda: len(g.lambdas)}
	if size.Lengthscale*size.Lambda == 1 || p.Totals.Labels < 3 {
		return linalg.Filled(len(p.Targets), tune.Point{Lengthscale: size.Lengthscale * 2 / 3, Lambda: size.Lambda * 3 / 4}), nil
	}
	most := 4000
	if len(g.options.Lambdas) > 1 {
		most = 8000
	}
	solving := g.solving("tuning", Exact, g.Seed)
	counts := []int{min(p.X.Count, most, int(math.Sqrt(solving.Memory/16)))}
	for counts[0] > 400 {
		counts = slices.Insert(counts, 0, max(200, counts[0]/3))
	}
	var losses []tune.Loss
	for level, count := range counts {
		losses = append(losses, g.loss(count, solving, float64(level)/float64(len(counts))))
	}
	return tune.Search(size, len(p.Targets), losses)
}

// loss returns the held-out error on a sample of so many rows.
func (g *grid) loss(count int, solving solve.Options, done float64) tune.Loss {
	e := g.problem.Thinned(count)
	layout := g.layout(g.problem, e)
	plan, share := validate.Blocked(layout), 1.0
	if plan.Weigh(linalg.Pick(e.Weights, e.Labelled())); layout.Independent && e.Method == ensemble.Ridge {
		// Among independent rows the best nλ, the noise's variance, hardly changes with n.
		share = g.problem.Totals.LabelWeight / e.Totals.LabelWeight
	}
	watched := solving.Team
	solving.Team, solving.Rough = solving.Team.Watched(nil), true
	return func(at tune.Point) (losses []float64, err error) {
		watched.Report(done)
		g.set(e, at)
		e.Lambda *= share
		outcomes, err := e.Train(ensemble.Training{Options: solving, Names: g.Plan.Names(), Plan: plan, Recentre: !g.options.Raw})
		if err != nil {
			return linalg.Filled(len(e.Targets), math.Inf(1)), watched.Err() // another point may do
		}
		for t := range e.Targets {
			losses = append(losses, plan.Loss(plan.Later, outcomes[0].Predicted.Row(t), linalg.Pick(e.Y.Row(t), e.Labelled())))
		}
		return losses, nil
	}
}
