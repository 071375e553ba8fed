package solve

import (
	"fmt"
	"math"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
)

// maxCentres is the most centres taken unless more are asked for.
const maxCentres = 3072

// ChooseCentres draws up to count centres from the rows and the pool, by randomly pivoted Cholesky.
// It returns fewer where the rest would all but coincide with them.
func ChooseCentres(s System, o Options, count int) (linalg.Rows[float64], error) {
	work := o.open()
	defer work.Close()
	candidates, low, err := spanningRows(s, o, work, count)
	if err != nil {
		return rows{}, err
	}
	if len(low.pivots) == 0 {
		return candidates.Slice(0, 1), nil
	}
	return candidates.Pick(low.pivots), nil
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

func spanningRows(s System, o Options, w device.Workspace, count int) (candidates rows, low *lowRank[float64], err error) {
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
	low, err = pivoted[float64](o.Team, w, k, candidates, count, floor, o.random(forCentres))
	return candidates, low, err
}

// firstCentres returns twice the effective dimension Σ μ/(μ+λ), as far as the first pivots show it.
// The mean square of a column of their factor stands for an eigenvalue μ.
func firstCentres(s System, o Options) (int, error) {
	const firstPivots, leastCentres = 4 * pivotBlock, 2 * pivotBlock
	work := o.open()
	defer work.Close()
	_, low, err := spanningRows(s, o, work, firstPivots)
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

// withFold gives a system without folds one of its last tenth.
func (s System) withFold() System {
	if n := s.X.Count; len(s.Folds) == 0 && n >= 10 {
		last := linalg.Count(n)[n-n/10:]
		s.Folds = []Fold{{last, last}}
	}
	return s
}

// leastGain returns the share of the held-out error that a doubling to so many centres must remove to call for another.
// Each costs three or four times the one before and gains about half as much, so an Averaged system asks for more and more.
func (o Options) leastGain(count int) float64 {
	const least, centresPerLeast = 0.01, 256
	if o.Averaged {
		return least * max(1, float64(count)/centresPerLeast)
	}
	return least
}

// growCentres doubles the centres until that gains too little on held-out rows, and reports whether
// it came to that before size stopped it.
func growCentres(s System, o Options) (solution *Solution, enough bool, err error) {
	first, err := firstCentres(s, o)
	if err != nil {
		return nil, false, err
	}
	trial := s.withFold()
	most := o.mostCentres(len(trial.Folds))
	truth := s.Y.PickColumns(Scored(trial.Folds))
	before := math.Inf(1)
	for count := max(1, min(first, most)/2); ; count *= 2 {
		trial.Centres, err = ChooseCentres(s, o, count)
		if err != nil {
			return nil, false, err
		}
		solution, err = onCentres(trial, o)
		if err != nil {
			return nil, false, err
		}
		misses := solution.HeldOut.Clone()
		subtractFrom(misses, truth)
		now := relative(misses.Slice(0, 1), truth.Slice(0, 1))
		gain := 1 - now/before
		ranOut := trial.Centres.Count < count*3/4 // a few are always refused
		switch {
		case ranOut || trial.Centres.Count >= s.X.Count:
			solution.Reason = fmt.Sprintf("%d centres span the rows", trial.Centres.Count)
			return solution, true, nil
		case gain < o.leastGain(count):
			solution.Reason = fmt.Sprintf("doubling the centres to %d gained under %.2g%% on held-out rows", count, 100*o.leastGain(count))
			return solution, true, nil
		case 2*count > most:
			solution.Reason = fmt.Sprintf("size limits the centres to %d, and more might gain", count)
			return solution, false, nil
		}
		before = now
	}
}
