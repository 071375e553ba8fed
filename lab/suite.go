package lab

import "github.com/mercer/mercer/theory"

// regimes are a smoothness below, at and above ½, where the theorems change form.
var regimes = []float64{0.25, 0.5, 1}

const (
	// usualCapacity is that of the kernel which a chain solves, and so the quickest to run.
	usualCapacity = 0.5
	// These are a moderate noise and a moderate memory, by judgement.
	usualNoise, usualMemory = 0.5, 0.8
)

func standardProblem(process Process, smoothness, capacity float64) Problem {
	// Renewal noise is correlated at every lag, which would put the exact risk out of reach.
	dependent := process.Kind != IID && process.Kind != Renewal
	return Problem{Process: process, Smoothness: smoothness, Capacity: capacity, Noise: usualNoise, DependentNoise: dependent}
}

// Theorems returns experiments that cover each theorem and corollary of both papers in each of its regimes.
func Theorems() []Experiment {
	iid := Process{Kind: IID}
	sticky := Process{Sticky, usualMemory}
	ar1 := Process{AR1, usualMemory}
	var suite []Experiment
	add := func(theorem theory.Theorem, process Process, capacity float64, pool *Pool, smoothness ...float64) {
		for _, r := range smoothness {
			suite = append(suite, Experiment{Problem: standardProblem(process, r, capacity), Theorem: theorem, Unlabelled: pool})
		}
	}
	add(theory.SunWuIID, iid, usualCapacity, nil, regimes...)
	add(theory.SunWuPhi, sticky, usualCapacity, nil, regimes...)
	add(theory.SunWuPhi, Process{Window, 8}, usualCapacity, nil, regimes...)
	add(theory.SunWuAlpha, ar1, usualCapacity, nil, regimes...)
	for _, t := range []float64{0.5, 1, 2} {
		add(theory.SunWuAlpha, Process{Renewal, t}, usualCapacity, nil, regimes...)
	}
	add(theory.TongNg, iid, usualCapacity, nil, regimes...)
	add(theory.TongNg, ar1, usualCapacity, nil, regimes...)
	add(theory.TongNg, sticky, 0.25, nil, regimes...)
	add(theory.TongNg, sticky, 2.0/3, nil, regimes...)
	add(theory.TongNgGeneral, iid, usualCapacity, &Pool{}, 0.25)
	add(theory.TongNgGeneral, iid, usualCapacity, &Pool{1, 1.25}, 0.25)
	add(theory.TongNgGeneral, iid, usualCapacity, &Pool{4, 1}, regimes...)
	add(theory.TongNgGeneral, Process{Renewal, 2}, usualCapacity, &Pool{}, 0.5)
	return suite
}

// Contest returns experiments that set Semi and Residual against Ridge, each at its best λ.
// Residual also runs without unlabelled rows, to show how much of its gain is owed to them.
func Contest() []Experiment {
	var suite []Experiment
	for _, process := range []Process{{Kind: IID}, {Sticky, usualMemory}} {
		for _, r := range append([]float64{0.1}, regimes...) {
			add := func(method Method, pool Pool) {
				suite = append(suite, Experiment{
					Problem: standardProblem(process, r, usualCapacity), Theorem: theory.TongNgGeneral,
					Method: method, Unlabelled: &pool, Tuned: true, Labels: []int{100, 400, 1600}, Replicates: 16,
				})
			}
			add(Semi, Pool{20, 1})
			add(Residual, Pool{20, 1})
			add(Residual, Pool{})
		}
	}
	return suite
}
