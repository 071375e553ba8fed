package solve

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/kernel"
)

type rows = linalg.Rows[float64]

// A System is (K + D + Noise·W⁻¹)c = y, where K is the kernel's matrix on the rows X, D that of the
// drift and W the diagonal matrix of the weights.
type System struct {
	Kernel  kernel.Kernel
	Drift   drift.Terms
	Names   []string  // of the columns of X
	X       rows      // in time order
	Y       rows      // a row for each right-hand side
	Weights []float64 // positive; nil for ones
	Noise   float64
	Folds   []Fold
	Pool    rows // more rows from which centres may be drawn
	Centres rows // if set, the Nyström solver takes these
}

// A Fold leaves out some rows and predicts some of those. Both lists ascend.
type Fold struct{ Out, Scored []int }

// Scored lists the folds' scored rows, fold after fold.
func Scored(folds []Fold) (all []int) {
	for _, fold := range folds {
		all = append(all, fold.Scored...)
	}
	return all
}

// variants lists what each fit leaves out: nothing, and then each fold's rows.
func (s System) variants() [][]int {
	all := [][]int{nil}
	for _, fold := range s.Folds {
		all = append(all, fold.Out)
	}
	return all
}

// infiniteNoise is as good as infinite, and safe to compute with.
const infiniteNoise = 1e250

// noises returns the variance of each row's own noise, given that of a row of weight 1.
func noises(n int, noise float64, weights []float64) []float64 {
	each := linalg.Filled(n, min(noise, infiniteNoise))
	for i, w := range weights {
		each[i] = min(noise/w, infiniteNoise)
	}
	return each
}

func (s System) noises(extra float64) []float64 { return noises(s.X.Count, s.Noise+extra, s.Weights) }

// without returns the noises with those of some rows infinite, which is the same as leaving them out.
func without(noises []float64, out []int) []float64 {
	noises = slices.Clone(noises)
	for _, i := range out {
		noises[i] = math.Inf(1)
	}
	return noises
}

// bind binds a kernel to the system's columns, with the middle one of some rows as the origin.
func (s System) bind(k kernel.Kernel, x rows) *device.Kernel {
	return device.Bind(k, s.Names, x.Row(x.Count/2))
}

// valueCost estimates the flops that an iteration on so many variants spends on one value of a kernel.
func (s System) valueCost(k *device.Kernel, variants int) float64 {
	const perSystem = 6
	return k.Cost() + perSystem*float64(s.Y.Count*variants-1)
}

// delicateLambda is the λ below which the plain normal equations lose the penalty in rounding.
const delicateLambda = 1e-7

// IsDelicate reports a penalty so small that the plain normal equations lose it in rounding.
func (s System) IsDelicate() bool { return s.Noise < delicateLambda*float64(s.X.Count) }

// IsPrimal reports whether the kernel is linear in fewer columns than there are rows. Unit vectors
// as centres then give the full solution, and stay accurate as the penalty vanishes.
func (s System) IsPrimal() bool {
	return s.Kernel.Kind == kernel.KindLinear && s.X.Count > len(s.primalColumns()) && len(s.Folds) <= MaxFolds
}

func (s System) primalColumns() (columns []int) {
	isRead := word.Set(s.Kernel.Columns)
	for j, name := range s.Names {
		if isRead[name] {
			columns = append(columns, j)
		}
	}
	return columns
}
