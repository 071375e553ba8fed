package train

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
)

// An influence is how the leading member's predictions depend on the inputs. Each has a row for each target.
type influence struct {
	// moves is, for each source of features, how far they move in mean square when its features are shuffled among the rows.
	moves rows
	// shares is, for each column of a row, its part in its source's move.
	shares rows
}

func measureInfluence(team parallel.Team, e *model.Ensemble, plan *features.Plan) (influence, error) {
	const flops, leastRows, mostRows = 1e10, 8, 200 // which keep it a small part of a fit
	set, m, names := e.Store.Set(), e.Leader(), plan.Names()
	centres, slopes := e.Points(m, names), m.Slopes(names)
	read := columnsRead(plan, slopes)
	most := len(read)
	if e.Estimator.Process { // whose tuned slopes say what matters
		most = mostShuffled
	}
	sources, rest := steepest(read, slopes, most)
	rowCost := float64(max(1, len(sources))*centres.Count) * cpu.Compile[float64](m.Kernel, names, set.X.Row(0)).Cost()
	x := set.X.Pick(linalg.Spread(set.Len(), int(min(mostRows, max(leastRows, flops/rowCost)))))
	plain, err := centres.Predict(team, m.Coefficients, x)
	if err != nil {
		return influence{}, err
	}
	found := influence{linalg.NewRows[float64](len(e.Targets), plan.Sources()), linalg.NewRows[float64](len(e.Targets), plan.Width())}
	order := rand.New(rand.NewPCG(1, 1)).Perm(x.Count)
	scratch, coefficients := make([]cpu.Scratch[float64], team.Size()), cpu.NewCoefficients(m.Coefficients)
	err = team.For(len(sources), func(worker, task int) {
		source := sources[task]
		shuffled := plan.Replacing(x, source, func(i int) []float64 { return x.Row(order[i]) })
		moved := linalg.NewRows[float64](plain.Count, x.Count)
		centres.Evaluate(moved, coefficients, shuffled, &scratch[worker])
		changes := shuffled.PickColumns(read[source]).Transposed()
		linalg.Axpy(changes.Data, -1, x.PickColumns(read[source]).Transposed().Data)
		for t := range e.Targets {
			linalg.Axpy(moved.Row(t), -1, plain.Row(t))
			found.moves.Row(t)[source] = linalg.Dot(moved.Row(t), moved.Row(t)) / float64(x.Count)
			for k, share := range attribute(moved.Row(t), changes.Clone()) {
				found.shares.Row(t)[read[source][k]] = share
			}
		}
	})
	found.extend(sources, rest, read, slopes)
	return found, err
}

// mostShuffled bounds the sources that are measured, since each costs a prediction on all the columns.
const mostShuffled = 128

// steepest returns the sources that have columns, split into so many with the largest slopes and the rest.
func steepest(read [][]int, slopes []float64, most int) (first, rest []int) {
	sources := slices.DeleteFunc(linalg.Count(len(read)), func(source int) bool { return read[source] == nil })
	slope := func(source int) float64 { return floats.Sum(linalg.Pick(slopes, read[source])) }
	slices.SortStableFunc(sources, func(a, b int) int { return cmp.Compare(slope(b), slope(a)) })
	count := min(most, len(sources))
	return sources[:count], sources[count:]
}

// extend gives the rest of the sources the move for each unit of slope that the flatter half of the measured ones have.
func (in influence) extend(measured, rest []int, read [][]int, slopes []float64) {
	flatter := measured[len(measured)/2:]
	unit := floats.Sum(linalg.Pick(slopes, slices.Concat(linalg.Pick(read, flatter)...)))
	for t := range in.moves.Count {
		moves := in.moves.Row(t)
		perSlope := floats.Sum(linalg.Pick(moves, flatter)) / unit
		for _, source := range rest {
			own := floats.Sum(linalg.Pick(slopes, read[source]))
			moves[source] = perSlope * own
			for _, column := range read[source] {
				in.shares.Row(t)[column] = slopes[column] / own
			}
		}
	}
}

// byInput returns a target's moves, with that of the features of several inputs shared among those.
func (in influence) byInput(plan *features.Plan, target int) []float64 {
	moves := slices.Clone(in.moves.Row(target))
	moves, mixed := moves[:len(plan.Inputs)], moves[len(plan.Inputs)]
	for i, f := range plan.Features {
		if blend := plan.Blend(f); blend != nil {
			linalg.Axpy(moves, mixed*in.shares.Row(target)[features.Column(i)], blend)
		}
	}
	return moves
}

// columnsRead lists, for each source, the columns of its features that have a slope.
func columnsRead(plan *features.Plan, slopes []float64) [][]int {
	read := make([][]int, plan.Sources())
	for i, f := range plan.Features {
		if source := plan.SourceOf(f); source >= 0 && slopes[features.Column(i)] > 0 {
			read[source] = append(read[source], features.Column(i))
		}
	}
	return read
}

// attribute shares a move among the changes of some columns, and overwrites both. A kernel may lean on
// many averages that add up to one reading, so the fewest columns that explain the move get it, one by
// one. What no line explains is shared evenly.
func attribute(move []float64, changes rows) []float64 {
	const mostPicked = 3
	shares, total := make([]float64, changes.Count), linalg.Dot(move, move)
	for range min(mostPicked, changes.Count-1) {
		explained := make([]float64, changes.Count)
		for k := range explained {
			along := linalg.Dot(changes.Row(k), move)
			if share := along * along / linalg.Dot(changes.Row(k), changes.Row(k)) / total; share <= 1 && shares[k] == 0 {
				explained[k] = share
			}
		}
		best := floats.MaxIdx(explained)
		if explained[best] == 0 {
			break
		}
		shares[best] = explained[best]
		picked := slices.Clone(changes.Row(best))
		remove := func(v []float64) { linalg.Axpy(v, -linalg.Dot(v, picked)/linalg.Dot(picked, picked), picked) }
		remove(move)
		for k := range changes.Count {
			remove(changes.Row(k))
		}
	}
	floats.AddConst(max(0, 1-floats.Sum(shares))/float64(len(shares)), shares)
	return shares
}
