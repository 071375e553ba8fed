package theory

import (
	"errors"
	"math"

	"github.com/mercer/mercer/note"
)

// maxLabels is where the search for a number of labels gives up.
const maxLabels = 1e100

// LabelsFor returns the bound at the number of labels, 3 or more, at which it falls to
// the given error. It ignores q.Labels.
func (q Query) LabelsFor(target float64) (Bound, error) {
	if err := positive("the error to reach", target); err != nil {
		return Bound{}, err
	}
	var enough Bound             // at the fewest labels known to suffice
	tooFew := fewestLabels - 1.0 // the most known not to
	try := func(labels float64) error {
		q.Labels = labels
		b, err := q.Bound()
		switch {
		case err != nil && !errors.Is(err, errOverflow):
			return err
		case err != nil || b.Value > target:
			tooFew = labels
		default:
			enough = b
		}
		return nil
	}

	// Logarithms make a bound rise before it falls, so climb to it rather than bisect the whole range.
	for labels := float64(fewestLabels); enough.Labels == 0; labels *= 10 {
		if labels > maxLabels {
			return Bound{}, note.Fail(note.Unsolvable, "{theorem} stays above an error of {error} for any number of labels up to {most}",
				q.Theorem, target, maxLabels)
		}
		if err := try(labels); err != nil {
			return Bound{}, err
		}
	}
	for enough.Labels-tooFew > max(1, rounding*tooFew) {
		if err := try(math.Floor((tooFew + enough.Labels) / 2)); err != nil {
			return Bound{}, err
		}
	}
	return enough, nil
}
