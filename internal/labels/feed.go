package labels

import (
	"cmp"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/parallel"
)

// chunkRows is how many rows enter a store at once: a whole number of the solver's blocks.
const chunkRows = 6144

// A Feed passes a table's rows through a gate, and those that are to be trained on into a store. It
// fills one chunk while the last is taken in.
type Feed struct {
	Columns *Columns
	Gate    *Gate
	Policy  Policy
	Unit    float64 // the user's weight that counts as 1
	Relay   *parallel.Relay
	Into    func(Chunk) error

	filling, spare Chunk
	row            []float64
}

// Take offers the row that the reader is on.
func (f *Feed) Take(r *features.Reader, row features.Row) (Verdict, error) {
	verdict, offer, err := f.Columns.take(f.Gate, f.Policy, r, row)
	trained := verdict == Admitted || verdict == Blank && f.Policy.Blanks
	if err != nil || !trained {
		return verdict, err
	}
	if f.row == nil {
		f.row = make([]float64, r.Plan.Width())
	}
	unknown := f.Columns.features(r, f.row)
	f.filling.Append(f.row, f.Gate.Standard, f.Gate.Costs.Discount(offer.Weight/f.Unit, unknown))
	f.filling.SetSide(f.filling.len()-1, offer.Side(0))
	if f.filling.len() < chunkRows {
		return verdict, nil
	}
	return verdict, f.flush()
}

func (f *Feed) flush() error {
	full := f.filling
	err := f.Relay.Pass(func() error { return f.Into(full) })
	f.filling = Chunk{X: rows{Data: f.spare.X.Data[:0]}, Y: rows{Data: f.spare.Y.Data[:0]}, Weights: f.spare.Weights[:0]}
	f.spare = full
	return err
}

// Close passes on the last rows, unless the scan has failed, and returns the first error.
func (f *Feed) Close(scanned error) error {
	if scanned == nil && f.filling.len() > 0 {
		scanned = f.flush()
	}
	return cmp.Or(f.Relay.Wait(), scanned)
}
