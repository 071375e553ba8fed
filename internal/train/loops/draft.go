package loops

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

const (
	mostLinear, mostProducts = 16, 6 // terms
	// Products are of the latest few values, and of the drives that explain most.
	multipliedValues, multipliedDrives = 3, 2
)

// draft returns a linear loop, and any products that it may take on. It returns none if no drive helps. Its
// terms are those that best predict each label from the labels before it, which is a linear problem.
func draft(team parallel.Team, l features.Loop, runs []Run, multiplies bool) (_ *features.Loop, spare []features.Term) {
	l.Terms = choose(team, &l, runs)
	var drives []int
	for _, t := range l.Terms {
		if t.Factors[0] > l.Order {
			drives = append(drives, t.Factors[0])
		}
	}
	if drives == nil {
		return nil, nil
	}
	if multiplies {
		values := linalg.Count(1 + min(l.Order, multipliedValues))[1:]
		spare = products(&l, slices.Concat(values, drives[:min(len(drives), multipliedDrives)]))
	}
	return &l, spare
}

// products lists those of two and of three of some free variables, within their bounds.
func products(l *features.Loop, variables []int) (terms []features.Term) {
	for i, a := range variables {
		for j, b := range variables[i:] {
			terms = append(terms, features.Term{Factors: [3]int{l.Bounded(a), l.Bounded(b)}})
			for _, c := range variables[i+j:] {
				terms = append(terms, features.Term{Factors: [3]int{l.Bounded(a), l.Bounded(b), l.Bounded(c)}})
			}
		}
	}
	return terms
}

// choose takes the constant and the last value, and then the best free variable while it gains more than
// chance would, by Schwarz's criterion. It returns their terms, with least-squares weights.
func choose(team parallel.Team, l *features.Loop, runs []Run) (chosen []features.Term) {
	const forced = 2
	var design linalg.Rows[float64]
	s, row := newState(l), make([]float64, l.Free()+1)
	for _, run := range runs {
		for step := Order; step < len(run.Y); step++ {
			s.recall(run, step)
			s.drive(run, step)
			copy(row, s.variables)
			row[l.Free()] = run.Y[step]
			design.Append(row)
		}
	}
	g, err := newSweep(team, design)
	if err != nil { // the team has it too
		return nil
	}
	n := float64(design.Count)
	taken := g.takeFirst(forced)
	for len(taken) < mostLinear {
		best := g.best()
		if !(n*g.gain(best) > math.Log(n*float64(l.Free()))*(g.left()+n*leastSquare)) {
			break
		}
		g.take(best)
		taken = append(taken, best)
	}
	for _, k := range taken {
		chosen = append(chosen, features.Term{Weight: g.weight(k), Factors: [3]int{k}})
	}
	return chosen
}

// trimmed returns a loop with only the values and drives that its terms read.
func trimmed(whole *features.Loop) *features.Loop {
	terms := whole.Terms
	free := func(v int) int {
		if v >= whole.Free() {
			return v - whole.Free() + 1
		}
		return v
	}
	l := features.Loop{Order: 1, Bounds: [][2]float64{whole.Bounds[0]}, Low: whole.Low, High: whole.High}
	for _, t := range terms {
		for _, v := range t.Factors {
			if drive := free(v) - whole.Order - 1; drive < 0 {
				l.Order = max(l.Order, free(v))
			} else if !slices.Contains(l.Drives, drive) {
				l.Drives = append(l.Drives, drive)
				l.Bounds = append(l.Bounds, whole.Bounds[1+drive])
			}
		}
	}
	for _, t := range terms {
		for i, v := range t.Factors {
			t.Factors[i] = free(v)
			if drive := free(v) - whole.Order - 1; drive >= 0 {
				t.Factors[i] = 1 + l.Order + slices.Index(l.Drives, drive)
			}
			if v >= whole.Free() {
				t.Factors[i] = l.Bounded(t.Factors[i])
			}
		}
		l.Terms = append(l.Terms, t)
	}
	return &l
}
