package solve

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// pivotBlock is how many pivots are taken at once: whole panels on every instruction set.
const pivotBlock = 96

// A lowRank is K ≈ FFᵀ, exact on the pivots' rows.
type lowRank[T linalg.Float] struct {
	f        device.Matrix[T]
	pivots   []int
	residual []float64 // the diagonal of K − FFᵀ
}

// pivoted is the randomly pivoted Cholesky factorisation of Chen, Epperly, Tropp and Webber: pivots
// are drawn in proportion to the residual diagonal. It stops at the given rank, or once no residual
// exceeds floor, so rows that nearly coincide are never both pivots. Only the first rows, so many as are eligible, may be pivots.
func pivoted[T linalg.Float](team parallel.Team, w device.Workspace, k *device.Kernel, x rows, eligible, rank int, floor float64, random *rand.Rand) (*lowRank[T], error) {
	const proposals = pivotBlock * 3 / 2 // so that a block is filled although some are refused
	algebra := device.At[T](w)
	points := algebra.Points(team, k, x)
	room := (rank + pivotBlock - 1) / pivotBlock * pivotBlock
	f := algebra.Matrix(linalg.Full, x.Count, room)
	l := &lowRank[T]{f: f.Columns(0, 0), residual: device.Diagonal[T](k, x)}
	picked, small := empty[T](w), empty[T](w)
	// schur sets dst to K − FFᵀ between the points a, whose rows of F are given, and the points b, whose rows are picked.
	schur := func(dst, ofA device.Matrix[T], a, b device.Points[T]) error {
		return cmp.Or(a.Fill(team, dst, b), dst.AddProduct(team, -1, ofA, picked))
	}
	for at := 0; at < room && floats.Max(l.residual[:eligible]) > floor; at += pivotBlock {
		candidates := draw(random, l.residual[:eligible], floor, proposals)
		proposed := algebra.Points(team, k, x.Pick(candidates))
		picked.SetRows(l.f, candidates)
		small.Reshape(linalg.Full, len(candidates), len(candidates))
		if err := schur(small, picked, proposed, proposed); err != nil {
			return nil, err
		}
		left, err := small.Host()
		if err != nil {
			return nil, err
		}
		kept, factor := acceptPivots(left, min(pivotBlock, rank-len(l.pivots)), floor)
		if len(kept) == 0 {
			break
		}
		chosen := linalg.Pick(candidates, kept)
		picked.SetRows(l.f, chosen)
		block := f.Columns(at, len(chosen))
		if err := schur(block, l.f, points, algebra.Points(team, k, x.Pick(chosen))); err != nil {
			return nil, err
		}
		small.Load(factor)
		if err := cmp.Or(small.SolveRows(team, block), block.SubtractSquares(team, l.residual)); err != nil {
			return nil, err
		}
		l.f = f.Columns(0, at+pivotBlock)
		l.pivots = append(l.pivots, chosen...)
	}
	return l, w.Err()
}

// draw returns up to count distinct indices, with chances in proportion to the weights above floor.
func draw(random *rand.Rand, weights []float64, floor float64, count int) []int {
	const triesEach = 8 // a few rows can have nearly all the weight
	cumulative := make([]float64, len(weights))
	var total float64
	for i, w := range weights {
		if w > floor {
			total += w
		}
		cumulative[i] = total
	}
	var drawn []int
	for try := 0; try < triesEach*count && len(drawn) < count; try++ {
		if i := sort.SearchFloat64s(cumulative, (1-random.Float64())*total); !slices.Contains(drawn, i) {
			drawn = append(drawn, i)
		}
	}
	return drawn
}

// acceptPivots factorises the candidates' residual matrix greedily. The next pivot is the one that
// explains most of the others, which an outlying row does not, unless it is too small to be stable.
func acceptPivots[T linalg.Float](schur *linalg.Matrix[T], most int, floor float64) (kept []int, factor *linalg.Matrix[T]) {
	const stableShare = 0.05 // of the largest residual
	const ownDiscount = 0.9  // of what a pivot explains of itself
	n := schur.Rows
	left := linalg.NewRows[T](n, n)
	columns := linalg.NewRows[T](most, n)
	diagonal := make([]float64, n)
	for i := range n {
		schur.Row(left.Row(i), i, 0)
		diagonal[i] = float64(left.Row(i)[i])
	}
	for len(kept) < most && floats.Max(diagonal) > floor {
		pivot, best := floats.MaxIdx(diagonal), 0.0
		least := max(floor, stableShare*diagonal[pivot])
		for i, own := range diagonal {
			if !(own > least) {
				continue
			}
			if gain := float64(linalg.Dot(left.Row(i), left.Row(i)))/own - ownDiscount*own; gain > best {
				pivot, best = i, gain
			}
		}
		column := columns.Row(len(kept))
		linalg.Axpy(column, T(1/math.Sqrt(diagonal[pivot])), left.Row(pivot))
		for i, v := range column {
			linalg.Axpy(left.Row(i), -v, column)
			diagonal[i] -= float64(v * v)
		}
		kept = append(kept, pivot)
		diagonal[pivot] = 0
	}
	factor = linalg.New[T](linalg.Lower, len(kept), len(kept))
	for i := range linalg.Padded[T](len(kept)) {
		*factor.At(i, i) = 1
		for j := 0; j <= i && i < len(kept); j++ {
			*factor.At(i, j) = columns.Row(j)[kept[i]]
		}
	}
	return kept, factor
}
