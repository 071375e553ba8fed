package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// pivotBlock is how many pivots are taken at once: whole panels on every instruction set.
const pivotBlock = 96

// A lowRank is K ≈ FFᵀ, exact on the pivots' rows.
type lowRank[T linalg.Float] struct {
	f        *linalg.Matrix[T]
	pivots   []int
	residual []float64 // the diagonal of K − FFᵀ
}

// pivoted is the randomly pivoted Cholesky factorisation of Chen, Epperly, Tropp and Webber: pivots
// are drawn in proportion to the residual diagonal. It stops at the given rank, or once no residual
// exceeds floor, so rows that nearly coincide are never both pivots.
func pivoted[T linalg.Float](team parallel.Team, k *cpu.Kernel[T], x rows, rank int, floor float64, random *rand.Rand) (*lowRank[T], error) {
	n, points := x.Count, k.Pack(nil, x)
	f := linalg.New[T](linalg.Full, n, (rank+pivotBlock-1)/pivotBlock*pivotBlock)
	l := &lowRank[T]{f: f.Columns(0, 0), residual: make([]float64, n)}
	for i := range n {
		l.residual[i] = points.Diagonal(i)
	}
	for at := 0; at < f.Cols && floats.Max(l.residual) > floor; at += pivotBlock {
		candidates := draw(random, l.residual, floor, pivotBlock*3/2)
		schur, proposed := linalg.New[T](linalg.Full, len(candidates), len(candidates)), k.Pack(nil, x.Pick(candidates))
		if err := l.schur(team, schur, proposed, proposed, l.rowsOf(candidates), candidates); err != nil {
			return nil, err
		}
		kept, factor := acceptPivots(schur, min(pivotBlock, rank-len(l.pivots)), floor)
		chosen := linalg.Pick(candidates, kept)
		if len(chosen) == 0 {
			break
		}
		block := f.Columns(at, at+pivotBlock).Corner(n, len(chosen))
		if err := l.schur(team, block, points, k.Pack(nil, x.Pick(chosen)), l.f, chosen); err != nil {
			return nil, err
		}
		if err := linalg.SolveRight(team, block, factor); err != nil {
			return nil, err
		}
		l.f, l.pivots = f.Columns(0, at+pivotBlock), append(l.pivots, chosen...)
		if err := team.For(block.Panels(), func(_, p int) { l.explain(block, p) }); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// draw returns up to count distinct indices, with chances in proportion to the weights above floor.
func draw(random *rand.Rand, weights []float64, floor float64, count int) []int {
	cumulative, total := make([]float64, len(weights)), 0.0
	for i, w := range weights {
		if w > floor {
			total += w
		}
		cumulative[i] = total
	}
	var drawn []int
	for try := 0; try < 8*count && len(drawn) < count; try++ {
		if i := sort.SearchFloat64s(cumulative, (1-random.Float64())*total); !slices.Contains(drawn, i) {
			drawn = append(drawn, i)
		}
	}
	return drawn
}

func (l *lowRank[T]) rowsOf(which []int) *linalg.Matrix[T] {
	picked, row := linalg.New[T](linalg.Full, len(which), l.f.Cols), make([]T, l.f.Cols)
	for i := 0; i < len(which) && len(row) > 0; i++ {
		l.f.Row(row, which[i], 0)
		picked.SetRow(i, row)
	}
	return picked
}

// schur sets dst to K − FFᵀ between the points a, whose rows of F are given, and the points b.
func (l *lowRank[T]) schur(team parallel.Team, dst *linalg.Matrix[T], a, b *cpu.Points[T], ofA *linalg.Matrix[T], rowsOfB []int) error {
	if err := a.Fill(team, dst, b); err != nil {
		return err
	}
	return linalg.Product(team, dst, -1, ofA, l.rowsOf(rowsOfB))
}

// acceptPivots factorises the candidates' residual matrix greedily. The next pivot is the one that
// explains most of the others, which an outlying row does not, unless it is too small to be stable.
func acceptPivots[T linalg.Float](schur *linalg.Matrix[T], most int, floor float64) (kept []int, factor *linalg.Matrix[T]) {
	n := schur.Rows
	left, columns, diagonal := linalg.NewRows[T](n, n), linalg.NewRows[T](most, n), make([]float64, n)
	for i := range n {
		schur.Row(left.Row(i), i, 0)
		diagonal[i] = float64(left.Row(i)[i])
	}
	for len(kept) < most && floats.Max(diagonal) > floor {
		pivot, best := floats.MaxIdx(diagonal), 0.0
		least := max(floor, 0.05*diagonal[pivot])
		for i, own := range diagonal {
			if gain := float64(linalg.Dot(left.Row(i), left.Row(i)))/own - 0.9*own; own > least && gain > best {
				pivot, best = i, gain
			}
		}
		column := columns.Row(len(kept))
		linalg.Axpy(column, T(1/math.Sqrt(diagonal[pivot])), left.Row(pivot))
		for i, v := range column {
			linalg.Axpy(left.Row(i), -v, column)
			diagonal[i] -= float64(v * v)
		}
		kept, diagonal[pivot] = append(kept, pivot), 0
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

// explain takes the squares of a new block's rows off the residual diagonal.
func (l *lowRank[T]) explain(block *linalg.Matrix[T], p int) {
	h := linalg.Height[T]()
	residual := l.residual[p*h : min((p+1)*h, len(l.residual))]
	for j := range block.Cols {
		for i, v := range block.Panel(p, j, j+1)[:len(residual)] {
			residual[i] -= float64(v * v)
		}
	}
}
