package labels

import (
	"github.com/mercer/mercer/internal/solve"
)

// Held is a [Store] that has every row.
type Held struct {
	set    *Set
	totals Totals
}

// NewHeld returns a store of the set. Its totals may count labels that were left out of that.
func NewHeld(set *Set, totals Totals) *Held { return &Held{set, totals} }

// Holding returns a store of just the set.
func Holding(set *Set) *Held { return NewHeld(set, set.Totals()) }

// Set returns every row.
func (h *Held) Set() *Set { return h.set }

// Whole is true.
func (h *Held) Whole() bool { return true }

// Totals implements [Store].
func (h *Held) Totals() Totals { return h.totals }

// Suspects returns every label.
func (h *Held) Suspects() *Set { return h.set.doubting(nil) }

// Doubting implements [Store].
func (h *Held) Doubting(slips []Slip) Store { return &Held{h.set.doubting(slips), h.totals} }

// Keeping implements [Store].
func (h *Held) Keeping(k Selection) Store { return &Held{h.set.keeping(k), h.totals} }

// Open implements [Store].
func (h *Held) Open(Problem) (Intake, error) { return &heldIntake{h.copied()}, nil }

func (h *Held) copied() (c Chunk) {
	c.appendAll(h.set.chunk())
	return c
}

type heldIntake struct{ rows Chunk }

func (in *heldIntake) Add(c Chunk) error {
	in.rows.appendAll(c)
	return nil
}

func (in *heldIntake) Close(Totals, float64) (Store, error) {
	return Holding(in.rows.set(in.rows.sorted(byTime))), nil
}

// sharedFrom is the rows from which one system keeps all threads busy. Smaller ones are solved side by side.
const sharedFrom = 2001

// Solve solves each member on its centres, or else with the solver that suits it.
func (h *Held) Solve(p Problem) (*Solved, error) {
	count := len(p.Equations)
	solved := &Solved{Solutions: make([]*solve.Solution, count), Store: h, Totals: h.set.Totals()}
	together := h.set.Len() < sharedFrom && count > 1
	solveOne := func(i int) (err error) {
		options := p.Options
		options.Team = p.Team.Part(i, count)
		if together {
			options.Team = p.Team.Share(count)
		}
		solved.Solutions[i], err = solve.Solve(p.Equations[i].System(h.set, solved.Totals), options)
		return err
	}
	if together {
		return solved, p.Team.Try(count, solveOne)
	}
	for i := range count {
		if err := solveOne(i); err != nil {
			return nil, err
		}
	}
	return solved, nil
}
