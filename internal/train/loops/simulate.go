package loops

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
)

// A state is a loop on its way through a run.
type state struct {
	*features.Loop
	variables []float64
}

func newState(l *features.Loop) state { return state{l, make([]float64, l.Variables())} }

// recall takes the labels before a step for the loop's own values.
func (s state) recall(run Run, step int) {
	for lag := 1; lag <= s.Order; lag++ {
		s.variables[lag] = run.Y[step-lag]
	}
}

// drive prepares the variables of a step.
func (s state) drive(run Run, step int) {
	row := run.Drives.Row(step)
	for k, column := range s.Drives {
		s.variables[1+s.Order+k] = row[column]
	}
	s.Prepare(s.variables)
}

// advance returns the value at a step, and moves on.
func (s state) advance(run Run, step int) float64 {
	s.drive(run, step)
	value := s.Next(s.variables)
	s.Push(s.variables, value)
	return value
}

// Simulate returns a loop's values on a run. The first are the labels that start it.
func Simulate(l *features.Loop, run Run) []float64 {
	s, values := newState(l), slices.Clone(run.Y)
	s.recall(run, Order)
	for step := Order; step < len(values); step++ {
		values[step] = s.advance(run, step)
	}
	return values
}

// meanSquare is that of a loop's misses when it runs by itself.
func meanSquare(l *features.Loop, runs []Run) float64 {
	var squares, count float64
	for _, run := range runs {
		for step, value := range Simulate(l, run) {
			squares += (value - run.Y[step]) * (value - run.Y[step])
		}
		count += float64(len(run.Y) - Order)
	}
	return squares / count
}

// memoryOf returns the steps after which a loop has forgotten its start, or 0 if it may never do so. It
// follows the runs' drives from the loop's lowest, middle and highest value until those agree.
func memoryOf(l *features.Loop, runs []Run) int {
	const agreed, mostSteps = 1e-6, 4096
	const safety = 3 // twice the steps reach rounding, and other drives may take longer
	var states []state
	for _, start := range []float64{l.Low, 0, l.High} {
		s := newState(l)
		for lag := 1; lag <= l.Order; lag++ {
			s.variables[lag] = start
		}
		states = append(states, s)
	}
	calm := 0 // the steps for which they have agreed
	for steps, next := 0, 0; steps < mostSteps; next = (next + 1) % len(runs) {
		for step := range runs[next].Y {
			low, middle, high := states[0].advance(runs[next], step), states[1].advance(runs[next], step), states[2].advance(runs[next], step)
			steps++
			calm++
			if !(math.Abs(low-middle)+math.Abs(high-middle) < agreed) || middle == l.Low || middle == l.High {
				calm = 0
			}
			if calm > l.Order {
				return safety * steps
			}
		}
	}
	return 0
}
