package labels

import (
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

// A Store keeps the admitted labels of targets that share their rows: as rows ([Held]), or as the
// normal equations of each member ([Sums]). It never changes; its methods return other stores.
type Store interface {
	// Set returns the rows that it holds, and Whole whether those are all of them.
	Set() *Set
	Whole() bool
	Totals() Totals
	// Suspects returns the labels among which to look for slips, at their full weights.
	Suspects() *Set
	// Doubting gives those labels almost no weight, and all others their own.
	Doubting([]Slip) Store
	Keeping(Selection) Store
	// Open starts to take more rows.
	Open(Problem) (Intake, error)
	Solve(Problem) (*Solved, error)
}

// Replacing returns the store with other values or weights for the rows that it holds. Sums that have
// been made keep their own.
func Replacing(store Store, set *Set) Store {
	switch s := store.(type) {
	case *Held:
		return NewHeld(set, s.totals)
	case unsummed:
		sums := *s.Sums
		sums.Sample = set
		s.Sums = &sums
		return s
	}
	return store
}

// An Intake adds rows to a copy of a store.
type Intake interface {
	Add(Chunk) error
	// Close returns the new store, given the totals of the added rows in a unit of weight.
	Close(added Totals, unit float64) (Store, error)
}

// A Selection is the targets, members and columns of features to keep. Nil is all.
type Selection struct{ Targets, Members, Columns []int }

// An Equation is how one member is fitted to labels.
type Equation interface {
	// System returns the member's on a set's rows, with the penalty that suits the totals.
	System(*Set, Totals) solve.System
	// Sides returns the right-hand sides for the labels y, a row for each target, on rows with those [solve.Masks].
	Sides(y linalg.Rows[float64], masks []uint64) linalg.Rows[float64]
}

// A Problem is what a store is to be solved for.
type Problem struct {
	solve.Options
	Policy    Policy
	Targets   int
	Equations []Equation   // one for each member
	Settle    Settler      // for bounds that are to enter sums
	Folds     []solve.Fold // over the rows of the store's Set
}

// Solved is a solution for each equation.
type Solved struct {
	Solutions []*solve.Solution
	Store     Store
	// Totals are those that the penalties were set by.
	Totals Totals
	// Blanked, where rows beyond the Set were read, is the weight of the labels that each fold leaves
	// out, and Wild counts the labels that were refused.
	Blanked []float64
	Wild    int64
}
