package solve

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
)

// maxCentres is the most centres taken unless more are asked for.
const maxCentres = 3072

// ChooseCentres draws up to count centres from the rows and the pool, by randomly pivoted Cholesky.
// It returns fewer where the rest would all but coincide with them.
func ChooseCentres(s System, o Options, count int) (linalg.Rows[float64], error) {
	centres, _, err := chooseCentres(s, o, count, 0)
	return centres, err
}

// chooseCentres also returns the kernel's variance that the centres leave unexplained, on average over
// so many witnesses: rows that had no part in the choice.
func chooseCentres(s System, o Options, count, witnesses int) (centres rows, unexplained float64, err error) {
	work := o.open()
	defer work.Close()
	candidates, low, err := spanningRows(s, o, work, count, witnesses)
	if err != nil {
		return rows{}, 0, err
	}
	if len(low.pivots) == 0 {
		return candidates.Slice(0, 1), 0, nil
	}
	left := low.residual[candidates.Count:]
	return candidates.Pick(low.pivots), floats.Sum(left) / float64(max(1, len(left))), nil
}

// candidateRows returns those among which count centres are chosen. Many centres are an even sample:
// a choice among more would favour outlying rows, where there is little to fit.
func candidateRows(s System, memory float64, count int) (candidates rows) {
	const most, perCentre = 2000, 3
	const bytesEach = 16 // for an element of their factor, in half of the memory
	wanted := max(count, min(most, perCentre*count, int(memory/float64(bytesEach*(count+pivotBlock)))))
	for _, i := range linalg.Spread(s.Pool.Count, max(wanted/2, wanted-s.X.Count)) {
		candidates.Append(s.Pool.Row(i))
	}
	for _, i := range linalg.Spread(s.X.Count, wanted-candidates.Count) {
		candidates.Append(s.X.Row(i))
	}
	return candidates
}

// coinciding is the share of the kernel's peak below which a row's residual adds nothing to the centres.
const coinciding = 1e-10

// spanningRows factorises the candidates, followed by so many witnesses drawn from the rows.
func spanningRows(s System, o Options, w device.Workspace, count, witnesses int) (candidates rows, low *lowRank[float64], err error) {
	candidates = candidateRows(s, o.room(), count)
	count = min(count, candidates.Count)
	if err := o.reserve(linalg.Bytes[float64](linalg.Full, candidates.Count, count), "choosing %d centres", count); err != nil {
		return rows{}, nil, err
	}
	k := device.Bind(s.Kernel, s.Names, candidates.Row(0))
	top, err := peak(k, candidates)
	if err != nil {
		return rows{}, nil, err
	}
	floor := coinciding * top
	if s.IsDelicate() { // a smaller penalty lets finer detail count
		floor /= 1000
	}
	all, random := candidates.Clone(), o.random(forWitnesses)
	for range witnesses {
		all.Append(s.X.Row(random.IntN(s.X.Count)))
	}
	low, err = pivoted[float64](o.Team, w, k, all, candidates.Count, count, floor, o.random(forCentres))
	return candidates, low, err
}

// firstCentres returns twice the effective dimension Σ μ/(μ+λ), as far as the first pivots show it.
// The mean square of a column of their factor stands for an eigenvalue μ.
func firstCentres(s System, o Options) (int, error) {
	const firstPivots, leastCentres = 4 * pivotBlock, 2 * pivotBlock
	work := o.open()
	defer work.Close()
	_, low, err := spanningRows(s, o, work, firstPivots, 0)
	if err != nil {
		return 0, err
	}
	f, err := low.f.Host()
	if err != nil {
		return 0, err
	}
	lambda := (s.Noise + s.Drift.Variance()) / float64(s.X.Count)
	var dimension float64
	for j := range f.Cols {
		var mu float64
		for p := range f.Panels() {
			mu += square(f.Panel(p, j, j+1)) / float64(f.Rows)
		}
		dimension += mu / (mu + lambda)
	}
	count := leastCentres
	for float64(count) < 2*dimension {
		count *= 2
	}
	return count, nil
}

// mostCentres is how many the memory and the options allow, with so many folds.
func (o Options) mostCentres(folds int) int {
	const triangleBytes = 4 // for each squared centre
	most := min(maxCentres, int(math.Sqrt(o.room()/float64(triangleBytes*(folds+workingMatrices+1)))))
	if o.MostCentres > 0 {
		return min(most, o.MostCentres)
	}
	return most
}
