package features

import (
	"errors"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

// A Tail holds the last raw rows of a log, from which the features of a late label can be rebuilt.
// The nil Tail, of a log without times or order, stays empty.
type Tail struct {
	Stamps []Stamp
	Inputs linalg.Rows[float64]
	Cut    bool // earlier rows were dropped
}

// A tail takes about a megabyte of a model's file, within limits on its rows.
const (
	tailValues    = 1 << 17
	stampValues   = 4
	leastTailRows = 1024
	mostTailRows  = 1 << 14
)

func (t *Tail) length() int {
	return min(mostTailRows, max(leastTailRows, tailValues/(stampValues+t.Inputs.Length)))
}

// NewTail returns an empty tail, or nil if the plan's rows cannot be found by their times.
func NewTail(p *Plan) *Tail {
	if !p.Timed || p.Independent {
		return nil
	}
	return new(Tail)
}

// Len is the number of rows.
func (t *Tail) Len() int {
	if t == nil {
		return 0
	}
	return len(t.Stamps)
}

// At returns a row, the oldest being 0.
func (t *Tail) At(i int) Raw { return Raw{t.Stamps[i], t.Inputs.Row(i)} }

// Place returns that of a row.
func (t *Tail) Place(i int) Place { return t.Stamps[i].Place }

// Clone returns a tail that can be changed without changing t.
func (t *Tail) Clone() *Tail {
	if t == nil {
		return nil
	}
	return &Tail{slices.Clone(t.Stamps), t.Inputs.Pick(linalg.Count(t.Len())), t.Cut}
}

// Add appends a row. It trims only now and then, since that moves all the rest.
func (t *Tail) Add(raw *Raw) {
	if t == nil {
		return
	}
	t.Stamps = append(t.Stamps, raw.Stamp)
	t.Inputs.Append(raw.Inputs)
	if t.Len() >= 2*t.length() {
		t.Trim()
	}
}

// Trim drops the rows beyond the tail's length.
func (t *Tail) Trim() {
	if t == nil || t.Len() <= t.length() {
		return
	}
	extra := t.Len() - t.length()
	t.Stamps = slices.Delete(t.Stamps, 0, extra)
	t.Inputs.Data = slices.Delete(t.Inputs.Data, 0, extra*t.Inputs.Length)
	t.Inputs.Count -= extra
	t.Cut = true
}

// Later returns whichever of two tails ends later, the other's rows being moved first.
func (t *Tail) Later(other *Tail, move Move) *Tail {
	if t == nil || other.Len() == 0 {
		return t
	}
	moved := other.Clone()
	reaches := t.Len() == 0
	for i := range moved.Stamps {
		moved.Stamps[i].Place = move(moved.Place(i))
		reaches = reaches || moved.Place(i).Time >= t.Place(t.Len()-1).Time
	}
	if reaches {
		return moved
	}
	return t
}

// Check reports a tail, read from a file, that does not belong to the plan and the memory.
func (t *Tail) Check(p *Plan, m *Memory) error {
	for i := range t.Len() {
		if t.Inputs.Length != len(p.Inputs) || !m.Has(t.Place(i).Series) {
			return errors.New("the last rows do not fit the model's inputs")
		}
	}
	return nil
}
