// Package lab makes data whose truth is known, and measures on it how fast the estimators learn.
//
// Its problems live on the circle [0, 1), where the kernel's eigenfunctions are sines and
// cosines, so that smoothness, capacity, mixing and the error of a fit are all known exactly.
// It also simulates a plant, for logs that look like real ones.
package lab

import (
	"math"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/theory"
)

// A Problem is a regression on the circle. Its kernel is 1 + 2·Σ k^(−s)·cos 2πk(x − x′) with
// s = 1/Capacity, its target is f(x) = √2·Σ k^(−rs−½)·cos 2πkx, and its labels are
// y = f(x) + √3·σ·(2U − 1) with U uniform and independent of x.
type Problem struct {
	Process        Process `json:"process"`         // of x
	Smoothness     float64 `json:"smoothness"`      // r in (0, 1]
	Capacity       float64 `json:"capacity"`        // β in [0.1, 0.9]
	Noise          float64 `json:"noise"`           // σ
	DependentNoise bool    `json:"dependent_noise"` // U is a second path of Process, rather than independent from row to row
}

// The streams of a seed. Each replicate of an experiment has its own from replicateStream on.
const (
	plantStream = iota
	labelStream
	replicateStream
	traitStream = math.MaxUint64 // which no replicate reaches
)

// Limits on a problem, set by judgement to keep its series and sums within floating point.
const (
	minCapacity, maxCapacity = 0.1, 0.9
	maxNoise                 = 1e6
)

func (p Problem) check() error {
	switch {
	case !(p.Smoothness > 0 && p.Smoothness <= 1):
		return note.Fail(note.BadOption, "the smoothness is {smoothness}; it must be above 0 and at most 1", p.Smoothness)
	case !(p.Capacity >= minCapacity && p.Capacity <= maxCapacity):
		return note.Fail(note.BadOption, "the capacity is {capacity}; the laboratory's kernels cover {least} to {most}", p.Capacity, minCapacity, maxCapacity)
	case !(p.Noise >= 0 && p.Noise <= maxNoise):
		return note.Fail(note.BadOption, "the noise is {noise}; it must be between 0 and {most}", p.Noise, maxNoise)
	}
	return p.Process.check()
}

func (p Problem) noiseProcess() Process {
	if p.DependentNoise {
		return p.Process
	}
	return Process{Kind: IID}
}

// paths returns the inputs and the noise of one replicate, a value at each call.
func (p Problem) paths(seed, replicate uint64) (input, noise func() float64) {
	stream := replicateStream + 2*replicate
	uniform := p.noiseProcess().path(randomDraws(newRandom(seed, stream+1)))
	return p.Process.path(randomDraws(newRandom(seed, stream))),
		func() float64 { return math.Sqrt(3) * p.Noise * (2*uniform() - 1) }
}

// mixing bounds the coefficients of the pairs (x, y) that a theorem needs: those of x plus those of U.
func (p Problem) mixing(theorem theory.Theorem) (theory.Mixing, error) {
	mixing, mixes := p.Process.alpha(), true
	if theorem == theory.SunWuPhi {
		mixing, mixes = p.Process.phi()
	}
	if !mixes {
		return mixing, note.Fail(note.BadOption, "the {process} process is not φ-mixing, so {theorem} does not cover it; use {other}",
			p.Process.Kind, theorem, theory.SunWuAlpha)
	}
	if p.DependentNoise {
		mixing.A *= 2
		for i := range mixing.Values {
			mixing.Values[i] *= 2
		}
	}
	return mixing, nil
}
