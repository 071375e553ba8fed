package lab

import "github.com/mercer/mercer/theory"

// regimes are a smoothness below, at and above ½, where the theorems change form.
var regimes = []float64{0.25, 0.5, 1}

func standardProblem(process Process, smoothness, capacity float64) Problem {
	// Renewal noise is correlated at every lag, which would put the exact risk out of reach.
	dependent := process.Kind != IID && process.Kind != Renewal
	return Problem{Process: process, Smoothness: smoothness, Capacity: capacity, Noise: 0.5, DependentNoise: dependent}
}

// Theorems returns experiments that cover each theorem and corollary of both papers in each of its regimes.
func Theorems() []Experiment {
	iid, sticky, ar1 := Process{Kind: IID}, Process{Sticky, 0.8}, Process{AR1, 0.8}
	var suite []Experiment
	add := func(theorem theory.Theorem, process Process, capacity float64, pool *Pool, smoothness ...float64) {
		for _, r := range smoothness {
			suite = append(suite, Experiment{Problem: standardProblem(process, r, capacity), Theorem: theorem, Unlabelled: pool})
		}
	}
	add(theory.SunWuIID, iid, 0.5, nil, regimes...)
	add(theory.SunWuPhi, sticky, 0.5, nil, regimes...)
	add(theory.SunWuPhi, Process{Window, 8}, 0.5, nil, regimes...)
	add(theory.SunWuAlpha, ar1, 0.5, nil, regimes...)
	for _, t := range []float64{0.5, 1, 2} {
		add(theory.SunWuAlpha, Process{Renewal, t}, 0.5, nil, regimes...)
	}
	add(theory.TongNg, iid, 0.5, nil, regimes...)
	add(theory.TongNg, ar1, 0.5, nil, regimes...)
	add(theory.TongNg, sticky, 0.25, nil, regimes...)
	add(theory.TongNg, sticky, 2.0/3, nil, regimes...)
	add(theory.TongNgGeneral, iid, 0.5, &Pool{}, 0.25)
	add(theory.TongNgGeneral, iid, 0.5, &Pool{1, 1.25}, 0.25)
	add(theory.TongNgGeneral, iid, 0.5, &Pool{4, 1}, regimes...)
	add(theory.TongNgGeneral, Process{Renewal, 2}, 0.5, &Pool{}, 0.5)
	return suite
}

// Contest returns experiments that set Semi and Residual against Ridge, each at its best λ.
// Residual also runs without unlabelled rows, to show how much of its gain is owed to them.
func Contest() []Experiment {
	var suite []Experiment
	for _, process := range []Process{{Kind: IID}, {Sticky, 0.8}} {
		for _, r := range append([]float64{0.1}, regimes...) {
			add := func(method Method, pool Pool) {
				suite = append(suite, Experiment{
					Problem: standardProblem(process, r, 0.5), Theorem: theory.TongNgGeneral,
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
