package views

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

const (
	// Directions are looked for among at least leastMixed channels, and on at most mostMixRows rows.
	leastMixed, mostMixRows = 12, 1000
	// At most mostDirections are kept, and one for every rowsPerDirection rows and channelsPerDirection channels.
	mostDirections, rowsPerDirection, channelsPerDirection = 20, 3, 2
	// They serve if they hold leastHeld of the channels' variance. To replace many channels they must hold all
	// but noise, since a target may hang on the little that is one sensor's own.
	leastHeld, leastToReplace = 0.95, 0.995
	// Parts of a spectrum may be nothing but noise. Those are scaled down before the second test.
	leastHeldInSpectra = 0.5
	// A direction with a smaller spread than this, beside the first's, is rounding.
	leastDirection = 1e-6
	// A direction is squashed only far out, since a target is often all but linear in it.
	directionSquash = 30
	directionPrefix = "@direction "
)

// addDirections gives the plan the principal directions of the channels, each scaled to the spread 1,
// if a few of them hold nearly all. x has a row for each channel, and is overwritten.
func (b *Bank) addDirections(team parallel.Team, x linalg.Rows[float64]) error {
	count := min(mostDirections, x.Length/rowsPerDirection, x.Count/channelsPerDirection)
	if x.Count < leastMixed || count < 2 {
		return nil
	}
	means := make([]float64, x.Count)
	for c := range means {
		means[c] = stat.Mean(x.Row(c), nil)
		floats.AddConst(-means[c], x.Row(c))
	}
	directions, sizes, err := principal(team, x, count)
	holds := func(share float64) bool { return linalg.Dot(sizes, sizes) > share*linalg.Dot(x.Data, x.Data) }
	first := leastHeld
	if b.mayBeSpectra() {
		first = leastHeldInSpectra
	}
	if err != nil || !holds(first) {
		return err
	}
	// Scaled alike, a channel that is mostly noise would count as much as a clean one.
	noises := noisesOf(x, directions)
	for c, noise := range noises {
		linalg.Scale(x.Row(c), 1/noise)
	}
	directions, sizes, err = principal(team, x, count)
	if err != nil || x.Count > mostRemembered && !holds(leastToReplace) {
		return err
	}
	least := max(leastDirection*sizes[0], noiseEdge(x, sizes))
	for k, size := range sizes {
		if size > least {
			weights := directions.Row(k)
			floats.Div(weights, noises)
			f := features.Feature{Kind: features.Mix, Weights: weights, Centre: linalg.Dot(weights, means), Scale: math.Sqrt(float64(x.Length)) / size, Squash: directionSquash}
			b.add(fmt.Sprint(directionPrefix, k+1), f)
		}
	}
	return nil
}

// noiseEdge is a little more than the largest singular value, σ(√rows + √columns), that white noise gives
// (Marchenko and Pastur 1967). σ is what the first few leave of x.
func noiseEdge(x linalg.Rows[float64], sizes []float64) float64 {
	const margin = 1.1
	left := max(0, linalg.Dot(x.Data, x.Data)-linalg.Dot(sizes, sizes))
	noise := math.Sqrt(left / float64((x.Count-len(sizes))*(x.Length-len(sizes))))
	return margin * noise * (math.Sqrt(float64(x.Count)) + math.Sqrt(float64(x.Length)))
}

// principal returns x's first left singular vectors and values, by subspace iteration. It starts from
// columns of x, so that it needs no chance and follows the signs of the rows.
func principal(team parallel.Team, x linalg.Rows[float64], count int) (directions linalg.Rows[float64], sizes []float64, err error) {
	const spare, rounds = 8, 2 // which bring the last direction that is kept near enough
	packed, transposed := linalg.Pack(x), new(linalg.Matrix[float64])
	err = transposed.Transpose(team, packed)
	basis := orthonormal(x.PickColumns(linalg.Spread(x.Length, min(count+spare, x.Count))).Transposed())
	var scores linalg.Rows[float64]
	for round := 0; err == nil; round++ {
		if scores, err = linalg.Products(team, linalg.Pack(basis), transposed); err != nil || round == rounds {
			break
		}
		basis, err = linalg.Products(team, linalg.Pack(orthonormal(scores)), packed)
		basis = orthonormal(basis)
	}
	var small mat.SVD
	if err != nil || !small.Factorize(mat.NewDense(scores.Count, scores.Length, scores.Data), mat.SVDThinU) {
		return directions, nil, err
	}
	var turn mat.Dense
	small.UTo(&turn)
	directions = linalg.NewRows[float64](count, x.Count)
	for k := range count {
		for j := range basis.Count {
			linalg.Axpy(directions.Row(k), turn.At(j, k), basis.Row(j))
		}
	}
	return directions, small.Values(nil)[:count], nil
}

// orthonormal makes some rows so, by Gram and Schmidt's method twice over. A row that the others span becomes 0.
func orthonormal(rows linalg.Rows[float64]) linalg.Rows[float64] {
	const spanned = 1e-24 // of its square
	for i := range rows.Count {
		row := rows.Row(i)
		before := linalg.Dot(row, row)
		for j := range 2 * i {
			linalg.Axpy(row, -linalg.Dot(row, rows.Row(j%i)), rows.Row(j%i))
		}
		if left := linalg.Dot(row, row); left > spanned*before {
			linalg.Scale(row, 1/math.Sqrt(left))
		} else {
			clear(row)
		}
	}
	return rows
}

// noisesOf returns how much some directions leave of each channel, beside the median channel's 1.
func noisesOf(x, directions linalg.Rows[float64]) []float64 {
	const leastNoise = 0.3 // since a direction may have been made for one channel alone
	rounding := leastDirection * math.Sqrt(float64(x.Length))
	scores := linalg.NewRows[float64](directions.Count, x.Length)
	for k := range directions.Count {
		for c, weight := range directions.Row(k) {
			linalg.Axpy(scores.Row(k), weight, x.Row(c))
		}
	}
	noises := make([]float64, x.Count)
	for c := range noises {
		left := slices.Clone(x.Row(c))
		for k := range directions.Count {
			linalg.Axpy(left, -directions.Row(k)[c], scores.Row(k))
		}
		noises[c] = floats.Norm(left, 2)
	}
	median := slices.Sorted(slices.Values(noises))[len(noises)/2]
	for c, noise := range noises {
		noises[c] = max(leastNoise, (noise+rounding)/(median+rounding))
	}
	return noises
}
