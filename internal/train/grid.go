package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
)

// onGrid is the method of the papers' estimators: one member with the user's kernel, whose lengthscale
// and λ are searched by held-out error. Targets that share their rows and those values share the member.
type onGrid struct{}

func (onGrid) Propose(t Task) (*Proposal, error) {
	plan, notes := t.plainPlan()
	k, err := t.boundKernel(plan)
	if err != nil {
		return nil, err
	}
	designs, err := t.source().Designs(plan.Width())
	if err != nil {
		return nil, err
	}
	reading, err := t.source().Read(plan, designs)
	if err != nil {
		return nil, err
	}
	proposal := &Proposal{Reading: reading, Notes: notes}
	for _, sample := range reading.Samples {
		g, err := t.newGrid(sample.Admit(0, len(sample.Targets)), plan, k)
		if err != nil {
			return nil, err
		}
		points, err := g.search()
		if err != nil {
			return nil, err
		}
		for target, point := range points {
			if slices.Index(points, point) == target {
				sharing := slices.DeleteFunc(linalg.Count(len(points)), func(other int) bool { return points[other] != point })
				proposal.Candidates = append(proposal.Candidates, g.at(point, t.unproposed(g.all.Only(sharing))))
			}
		}
	}
	return proposal, nil
}

// unproposed returns a candidate that has no members yet.
func (t Task) unproposed(first *labels.First) Candidate {
	c := t.candidate(first)
	set := first.Store.Set()
	labelled := set.Labelled()
	for target := 0; target < set.Y.Count && c.Dependence.Ordered && !c.Dependence.Rows(); target++ {
		c.Dependence = c.Dependence.Given(linalg.Pick(set.Y.Row(target), labelled))
	}
	return c
}

// A grid is the parameters that some targets may take.
type grid struct {
	task                  Task
	all                   *labels.First
	names                 []string
	kernel                kernel.Kernel
	lengthscales, lambdas []float64
}

// The default grid's lengthscales go in half octaves about the rows' spread, and its values of λ in
// half decades about the kernel's size. These are the first and last steps.
const (
	shortestStep, longestStep = -12, 8
	shortestPolynomialStep    = -4     // shorter ones overflow
	shortestLowStep, lowWidth = -20, 2 // in so few columns, rows lie close together
	leastLambdaStep           = -20
	mostLambdaStep            = 2
	measuredRows              = 500
	tiny, huge                = 1e-100, 1e100 // sizes beyond which a grid could not be computed with
)

func (t Task) newGrid(all *labels.First, plan *features.Plan, k kernel.Kernel) (*grid, error) {
	distinct := func(values []float64) []float64 { return slices.Compact(slices.Sorted(slices.Values(values))) }
	g := &grid{t, all, plan.Names(), k, distinct(t.Lengthscales), distinct(t.Lambdas)}
	if t.Smoothness != 0 {
		schedule, err := t.Schedule(all.Store.Totals().Labels)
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
	x := all.Store.Set().X
	x = x.Pick(linalg.Spread(x.Count, measuredRows))
	spread := g.spread(x)
	if g.lengthscales == nil {
		g.lengthscales = defaultLengthscales(k, spread, len(plan.Features))
	}
	if g.lambdas == nil {
		g.lambdas = defaultLambdas(k.WithLengthscale(spread), g.names, x)
	}
	return g, nil
}

// spread returns the root of the features' summed variances.
func (g *grid) spread(x rows) float64 {
	var variance float64
	for j := features.Column(0); j < x.Length; j++ {
		variance += stat.PopVariance(x.Column(j), nil)
	}
	if spread := math.Sqrt(variance); spread > tiny && spread < huge && g.kernel.Kind != kernel.KindPeriodic {
		return spread
	}
	return math.Sqrt(float64(x.Length - features.Column(0)))
}

func defaultLengthscales(k kernel.Kernel, spread float64, width int) (lengthscales []float64) {
	first := shortestStep
	if k.Kind == kernel.KindPolynomial {
		first = shortestPolynomialStep
	} else if width <= lowWidth {
		first = shortestLowStep
	}
	for step := first; step <= longestStep; step++ {
		lengthscales = append(lengthscales, spread*math.Exp2(float64(step)/2))
	}
	return lengthscales
}

func defaultLambdas(k kernel.Kernel, names []string, x rows) (lambdas []float64) {
	points := cpu.Compile[float64](k, names, x.Row(0)).Pack(nil, x)
	var size float64
	for i := range x.Count {
		size += points.Diagonal(i) / float64(x.Count)
	}
	for step := leastLambdaStep; step <= mostLambdaStep; step++ {
		lambdas = append(lambdas, max(size, tiny)*math.Pow(10, float64(step)/2))
	}
	return lambdas
}

// at returns a candidate with the member at a point.
func (g *grid) at(point tune.Point, c Candidate) Candidate {
	c.Lambda = g.lambdas[point.Lambda]
	c.Members = []model.Member{{Kernel: g.kernel.WithLengthscale(g.lengthscales[point.Lengthscale]), Gaps: 1, Later: 1}}
	return c
}

const (
	leastToSearch = 3 // labels
	// The search ends on at most mostSearched rows, or more for a list of λ that the user has given.
	mostSearched, mostSearchedForList = 4000, 8000
	// It begins on leastSearched rows or up to twice that, and each sample is sampleGrowth times the last.
	leastSearched, sampleGrowth = 200, 3
	bytesPerValue               = 16 // of a factor and its inverse
)

// search finds each target's best point on contiguous folds.
func (g *grid) search() ([]tune.Point, error) {
	size, targets := tune.Point{Lengthscale: len(g.lengthscales), Lambda: len(g.lambdas)}, len(g.all.Targets)
	if size.Lengthscale*size.Lambda == 1 || g.all.Store.Totals().Labels < leastToSearch {
		smooth := tune.Point{Lengthscale: size.Lengthscale * 2 / 3, Lambda: size.Lambda * 3 / 4}
		return linalg.Filled(targets, smooth), nil
	}
	most := mostSearched
	if len(g.task.Lambdas) > 1 {
		most = mostSearchedForList
	}
	options := g.task.Solving("tuning", solve.Exact, g.task.Seed)
	counts := []int{min(g.all.Store.Set().Len(), most, int(math.Sqrt(options.Memory/bytesPerValue)))}
	for counts[0] > 2*leastSearched {
		counts = slices.Insert(counts, 0, max(leastSearched, counts[0]/sampleGrowth))
	}
	c := g.task.unproposed(g.all)
	var losses []tune.Loss
	for level, count := range counts {
		loss, release := g.loss(c, count, options, float64(level)/float64(len(counts)))
		defer release()
		losses = append(losses, loss)
	}
	return tune.Search(size, targets, losses)
}

// loss returns the held-out error on a sample of so many rows. The caller must release it.
func (g *grid) loss(c Candidate, count int, options solve.Options, done float64) (_ tune.Loss, release func()) {
	set := c.Store.Set().Thinned(count)
	store, labelled, layout := labels.Holding(set), set.Labelled(), g.task.layout(c, set)
	s := setting{Options: options, names: g.names, plan: validate.Blocked(layout), recentre: !g.task.Raw}
	s.Team = options.Team.Watched(nil)
	s.Rough = true
	s.plan.Weigh(linalg.Pick(set.Weights, labelled))
	share := 1.0
	if layout.Independent && !g.task.Estimator.Blanks {
		// Among independent rows the best nλ, the noise's variance, hardly changes with n.
		share = c.Store.Totals().LabelWeight / store.Totals().LabelWeight
	}
	heldOut, release := g.heldOut(s, func(point tune.Point) model.Ensemble {
		e := g.task.ensemble(g.at(point, c), store)
		e.Lambda *= share
		return e
	})
	y := set.Y.PickColumns(labelled)
	return func(point tune.Point) (losses []float64, err error) {
		options.Team.Report(done)
		predicted, err := heldOut(point)
		if err != nil {
			return linalg.Filled(y.Count, math.Inf(1)), options.Team.Err() // another point may do
		}
		for t := range y.Count {
			losses = append(losses, s.plan.Loss(s.plan.Later, predicted.Row(t), y.Row(t)))
		}
		return losses, nil
	}, release
}

// heldOut returns the held-out predictions of the ensemble at each point, and what frees the work that the points share.
func (g *grid) heldOut(s setting, at func(tune.Point) model.Ensemble) (_ func(tune.Point) (rows, error), release func()) {
	first := at(tune.Point{})
	system := solve.System{Kernel: first.Members[0].Kernel, Names: g.names, X: first.Store.Set().X, Folds: s.plan.Folds}
	if system.IsPrimal() && len(g.lengthscales) == 1 {
		if search, err := s.newLinearSearch(first); err == nil { // or else each point meets the error
			return func(point tune.Point) (rows, error) { return search.heldOut(at(point).Lambda) }, search.Close
		}
	}
	return func(point tune.Point) (rows, error) {
		fit, err := s.solve(at(point))
		if err != nil {
			return rows{}, err
		}
		return fit.outcomes[0].heldOut, nil
	}, func() {}
}
