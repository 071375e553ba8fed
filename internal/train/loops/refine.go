package loops

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// refine moves a loop's weights to where it misses least when it runs by itself, by Levenberg and
// Marquardt's method. Noise on the labels biases a draft, and its errors add up from step to step.
func refine(team parallel.Team, l *features.Loop, runs []Run) {
	const (
		mostSteps, leastGain      = 25, 0.003 // a share of the squared error
		firstDamping, mostDamping = 1e-4, 1e3
		caution, boldness         = 8, 0.1 // the factors on the damping after a step that fails, and one that succeeds
	)
	least, damping, slow := meanSquare(l, runs), firstDamping, 0
	for range mostSteps {
		normal, err := newSweep(team, linearised(l, runs))
		if err != nil || least < leastSquare {
			return
		}
		for ; damping < mostDamping; damping *= caution {
			next := stepped(*l, normal.damped(damping))
			if square := meanSquare(&next, runs); square < least {
				slow++
				if square < (1-leastGain)*least {
					slow = 0
				}
				*l, least = next, square
				break
			}
		}
		if damping >= mostDamping || slow > 2 {
			return
		}
		damping *= boldness
	}
}

// grow gives a loop, with the weight 0, the spare term that promises to cut its misses most when it runs
// by itself. It reports whether any does.
func grow(team parallel.Team, l *features.Loop, runs []Run, spare []features.Term) bool {
	const leastGain = 0.1 // a share of the squared error, well above what misses that persist give by chance
	if len(spare) == 0 {
		return false
	}
	wider := *l
	wider.Terms = slices.Concat(l.Terms, spare)
	normal, err := newSweep(team, linearised(&wider, runs))
	if err != nil {
		return false
	}
	normal.takeFirst(len(l.Terms))
	best := normal.best()
	if !(normal.gain(best) > leastGain*normal.left()) {
		return false
	}
	l.Terms = append(l.Terms, features.Term{Factors: wider.Terms[best].Factors})
	return true
}

func stepped(l features.Loop, normal sweep) features.Loop {
	taken := normal.takeFirst(len(l.Terms))
	l.Terms = slices.Clone(l.Terms)
	for _, k := range taken {
		l.Terms[k].Weight += normal.weight(k)
	}
	return l
}

// linearised returns a row for each step: the slope of the loop's value s by each weight, and last its miss.
//
//	∂s(t)/∂w = that term's product + Σₖ ∂s(t)/∂s(t−k) · ∂s(t−k)/∂w
func linearised(l *features.Loop, runs []Run) (design linalg.Rows[float64]) {
	s, count := newState(l), len(l.Terms)
	row, byVariable := make([]float64, count+1), make([]float64, l.Variables())
	for _, run := range runs {
		s.recall(run, Order)
		for step := Order; step < len(run.Y); step++ {
			s.drive(run, step)
			value := l.Next(s.variables)
			s.differentiate(row, byVariable)
			for lag := 1; lag <= min(l.Order, step-Order); lag++ {
				slope := byVariable[lag]
				if s.variables[l.Bounded(lag)] == s.variables[lag] {
					slope += byVariable[l.Bounded(lag)]
				}
				linalg.Axpy(row[:count], slope, design.Row(design.Count - lag)[:count])
			}
			if value == l.Low || value == l.High {
				clear(row)
			}
			row[count] = run.Y[step] - value
			design.Append(row)
			l.Push(s.variables, value)
		}
	}
	return design
}

// differentiate sets the slopes of the next value by each weight and by each variable.
func (s state) differentiate(byWeight, byVariable []float64) {
	clear(byVariable)
	for k, t := range s.Terms {
		a, b, c := s.variables[t.Factors[0]], s.variables[t.Factors[1]], s.variables[t.Factors[2]]
		byWeight[k] = a * b * c
		byVariable[t.Factors[0]] += t.Weight * b * c
		byVariable[t.Factors[1]] += t.Weight * a * c
		byVariable[t.Factors[2]] += t.Weight * a * b
	}
}
