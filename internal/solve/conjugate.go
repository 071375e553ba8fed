package solve

import (
	"math"

	"github.com/mercer/mercer/internal/linalg"
)

// An operator maps each row of v to a row of dst. Row i belongs to the system which[i].
type operator func(dst, v rows, which []int) error

// An iteration is preconditioned conjugate gradients on several systems in step, so that they
// share the kernel's values.
type iteration struct {
	multiply, precondition operator
	// excess says how many times too large a system's residual r is; z is the preconditioned r.
	excess func(system int, r, z []float64) float64
	// proceed is asked before each step, with the largest excess.
	proceed func(steps int, excess float64) bool
	steps   int
}

// run adds to x until the residuals r, which it keeps up to date, are small enough.
func (it *iteration) run(x, r rows) error {
	active := linalg.Count(x.Count)
	directions := linalg.NewRows[float64](x.Count, x.Length)
	energies := make([]float64, x.Count)
	work := linalg.NewRows[float64](x.Count, x.Length)
	for {
		if err := it.precondition(work.Slice(0, len(active)), r.Pick(active), active); err != nil {
			return err
		}
		var unfinished []int
		var worst float64
		for i, system := range active {
			z, p := work.Row(i), directions.Row(system)
			excess := it.excess(system, r.Row(system), z)
			if excess <= 1 {
				continue
			}
			unfinished = append(unfinished, system)
			worst = max(worst, excess)
			energy := linalg.Dot(r.Row(system), z)
			if energies[system] != 0 {
				linalg.Scale(p, energy/energies[system])
			}
			linalg.Axpy(p, 1, z)
			energies[system] = energy
		}
		active = unfinished
		if len(active) == 0 {
			return nil
		}
		if math.IsNaN(worst) || !it.proceed(it.steps, worst) {
			return errSlow
		}
		if err := it.multiply(work.Slice(0, len(active)), directions.Pick(active), active); err != nil {
			return err
		}
		for i, system := range active {
			length := energies[system] / linalg.Dot(directions.Row(system), work.Row(i))
			linalg.Axpy(x.Row(system), length, directions.Row(system))
			linalg.Axpy(r.Row(system), -length, work.Row(i))
		}
		it.steps++
	}
}

// shortOf returns how many times a squared size exceeds its goal, as a ratio of sizes.
func shortOf(square, goal float64) float64 {
	return math.Sqrt(math.Abs(square) / max(goal, leastSquare))
}

// pace returns the rule that stops an iteration whose rate so far would take it past limit steps.
func pace(o Options, limit float64) func(int, float64) bool {
	const trial = 6    // the first steps, this many times fewer than the limit, are too few to judge
	const grace = 1.3  // the rate tends to rise, and the steps so far would be lost
	var best []float64 // the logarithm of the least excess by each step
	return func(_ int, excess float64) bool {
		steps := len(best)
		best = append(best, math.Log(excess))
		if steps > 0 {
			best[steps] = min(best[steps], best[steps-1])
		}
		o.Team.Report(1 - best[steps]/best[0])
		if float64(steps) < max(1, limit/trial) {
			return limit > 0
		}
		rate := (best[steps/2] - best[steps]) / float64(steps-steps/2)
		return best[steps] < rate*(grace*limit-float64(steps))
	}
}
