package solve

import (
	"fmt"
	"math"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
)

// A trial is a solution on some centres, with what its held-out rows say of it.
type trial struct {
	*Solution
	count        int     // of the centres that were asked for
	squaredError float64 // the mean over all folds
	bestFold     float64 // the least of the folds' RMSEs, over the size of the labels
	unexplained  float64 // the kernel's variance that the centres do not reach
}

// An ending says why the centres stopped growing.
type ending int

const (
	enough   ending = iota // more would gain little
	limited                // by size, while they still gained
	hopeless               // they fall so far short that the full solution is the better buy
)

// growCentres doubles the centres until that gains too little on held-out rows.
// If it may, it gives up once the full solution is the better buy.
func growCentres(s System, o Options, mayGiveUp bool) (trial, ending, error) {
	first, err := firstCentres(s, o)
	if err != nil {
		return trial{}, 0, err
	}
	s = s.withFold()
	n, most := s.X.Count, o.mostCentres(len(s.Folds))
	var before trial
	for count := max(1, min(first, most)/2); ; count *= 2 {
		now, err := tryCentres(s, o, count)
		if err != nil {
			return trial{}, 0, err
		}
		compared := before.Solution != nil
		ranOut := now.Centres.Count < count*3/4 // a few are always refused
		switch {
		case ranOut || now.Centres.Count >= n:
			now.Reason = fmt.Sprintf("%s centres span the rows", phrase.Whole(int64(now.Centres.Count)))
			return now, enough, nil
		case compared && mayGiveUp && now.isHopeless(before, o, n):
			return now, hopeless, nil
		case compared && now.gain(before) < now.leastGain(before, o, n):
			least := 100 * now.leastGain(before, o, n)
			now.Reason = fmt.Sprintf("doubling the centres to %s gained under %.2g%% on held-out rows", phrase.Whole(int64(count)), least)
			return now, enough, nil
		case 2*count > most:
			now.Reason = fmt.Sprintf("size limits the centres to %s, and more might gain", phrase.Whole(int64(count)))
			return now, limited, nil
		}
		before = now
	}
}

// withFold gives a system without folds one of its last tenth.
func (s System) withFold() System {
	if n := s.X.Count; len(s.Folds) == 0 && n >= 10 {
		last := linalg.Count(n)[n-n/10:]
		s.Folds = []Fold{{last, last}}
	}
	return s
}

// witnessRows is how many rows show the variance that the centres leave unexplained.
const witnessRows = 256

func tryCentres(s System, o Options, count int) (t trial, err error) {
	witnesses := 0
	if o.Averaged { // no other system looks at the shortfall
		witnesses = witnessRows
	}
	t.count = count
	if s.Centres, t.unexplained, err = chooseCentres(s, o, count, witnesses); err != nil {
		return trial{}, err
	}
	if t.Solution, err = onCentres(s, o); err != nil {
		return trial{}, err
	}
	all := t.HeldOut.Clone()
	subtractFrom(all, s.Y.PickColumns(Scored(s.Folds)))
	misses := all.Row(0)
	t.squaredError = meanSquare(misses)
	least := t.squaredError
	for _, fold := range s.Folds {
		if n := len(fold.Scored); n > 0 {
			least = min(least, meanSquare(misses[:n]))
			misses = misses[n:]
		}
	}
	t.bestFold = shortOf(least, meanSquare(s.Y.Row(0)))
	return t, nil
}

func meanSquare(values []float64) float64 { return square(values) / float64(len(values)) }

// gain is the share of the held-out RMSE that the last doubling removed.
func (t trial) gain(before trial) float64 { return 1 - math.Sqrt(t.squaredError/before.squaredError) }

// leastGain returns the gain that the last doubling must have to call for another, on so many rows.
// Each costs three or four times the one before and gains about half as much, so an Averaged system asks for more and more.
func (t trial) leastGain(before trial, o Options, rows int) float64 {
	const least, centresPerLeast = 0.01, 256
	const leastOnMany, littleLeft = 0.05, 0.1 // where the sums are nearly all of a fit's time, and the shortfall is little
	if !o.Averaged {
		return least
	}
	gain := least * max(1, float64(t.count)/centresPerLeast)
	if rows > alwaysNystrom && t.shortfall(before) < littleLeft {
		return max(gain, leastOnMany)
	}
	return gain
}

// isHopeless reports a shortfall for which the full solution of so many rows is worth its time.
// That time grows faster than the centres' does, so more rows must gain more.
func (t trial) isHopeless(before trial, o Options, rows int) bool {
	const share, atRows = 0.1, 10_000
	// A smooth target can gain much from its first centres and nothing after. So where the full solution
	// is dear, one more doubling must confirm a large gain.
	const confirming = maxCentres / 2
	if rows > alwaysExact && t.count < confirming && t.gain(before) >= t.leastGain(before, o, rows) {
		return false
	}
	return t.shortfall(before) > share*math.Sqrt(float64(rows)/atRows)
}

// shortfall estimates the share of the squared error that the full solution would remove:
//
//	yield × unexplained / squaredError
//
// The yield is the squared error that the last doubling removed, for each unit of variance that it explained.
// A rough target can gain little from each doubling and much in all, so the yield has a floor.
func (t trial) shortfall(before trial) float64 {
	const leastYield = 0.15
	yield := leastYield
	if explained := before.unexplained - t.unexplained; explained > 0 {
		yield = min(1, max(leastYield, (before.squaredError-t.squaredError)/explained))
	}
	return yield * t.unexplained / t.squaredError
}

// tolerance returns the relative residual at which a full solution is as good as exact, beside the errors of this one.
func (t trial) tolerance() float64 {
	const share, loosest = 0.05, 0.01
	return min(loosest, max(solutionTolerance, share*t.bestFold))
}
