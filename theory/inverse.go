package theory

import (
	"errors"
	"fmt"
	"math"
)

// maxLabels is where the search for a number of labels gives up.
const maxLabels = 1e100

// LabelsFor returns the bound at the number of labels, 3 or more, at which it falls to
// the given error. It ignores q.Labels.
func (q Query) LabelsFor(target float64) (Bound, error) {
	if err := positive("the error to reach", target); err != nil {
		return Bound{}, err
	}
	var enough Bound
	suffices := func(labels float64) (bool, error) {
		q.Labels = labels
		b, err := q.Bound()
		if errors.Is(err, errOverflow) {
			return false, nil
		}
		if err != nil || b.Value > target {
			return false, err
		}
		enough = b
		return true, nil
	}

	// Logarithms make a bound rise before it falls, so climb to it rather than bisect the whole range.
	tooFew := 2.0
	for labels := 3.0; enough.Labels == 0; labels *= 10 {
		if labels > maxLabels {
			return Bound{}, fmt.Errorf("%s stays above an error of %g for any number of labels up to %g",
				q.Theorem, target, maxLabels)
		}
		if ok, err := suffices(labels); err != nil {
			return Bound{}, err
		} else if !ok {
			tooFew = labels
		}
	}
	for enough.Labels-tooFew > max(1, 1e-12*tooFew) {
		middle := math.Floor((tooFew + enough.Labels) / 2)
		if ok, err := suffices(middle); err != nil {
			return Bound{}, err
		} else if !ok {
			tooFew = middle
		}
	}
	return enough, nil
}
