// Package tune chooses a kernel's parameters: by held-out error on a grid, or by marginal likelihood.
package tune

import "math"

// A Point is a place on a grid of lengthscales by penalties.
type Point struct{ Lengthscale, Lambda int }

// A Loss returns the held-out error of each target at a point.
type Loss func(Point) ([]float64, error)

// Search returns, for each target, a point that none of its neighbours beats. It takes the losses
// on ever larger samples of the rows: it scans the grid on the first, and descends on each from the
// last one's best. Targets share their evaluations.
func Search(size Point, targets int, losses []Loss) ([]Point, error) {
	best := make([]Point, targets)
	for level, loss := range losses {
		known := map[Point][]float64{}
		for target := range best {
			at := func(p Point) (float64, error) {
				if p.Lengthscale < 0 || p.Lambda < 0 || p.Lengthscale >= size.Lengthscale || p.Lambda >= size.Lambda {
					return math.Inf(1), nil
				}
				if known[p] == nil {
					var err error
					if known[p], err = loss(p); err != nil {
						return 0, err
					}
				}
				return known[p][target], nil
			}
			var err error
			if level == 0 {
				best[target], err = scan(size, at)
			}
			if err == nil {
				best[target], err = descend(best[target], at)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return best, nil
}

// scanned is the most values of each parameter that a scan tries.
const scanned = 10

// scan tries a coarse grid. Ties go to the smoother fit.
func scan(size Point, loss func(Point) (float64, error)) (best Point, err error) {
	least := math.Inf(1)
	for l := size.Lengthscale - 1; l >= 0; l -= (size.Lengthscale + scanned - 1) / scanned {
		for p := size.Lambda - 1; p >= 0; p -= (size.Lambda + scanned - 1) / scanned {
			value, err := loss(Point{l, p})
			if err != nil {
				return best, err
			}
			if value < least*(1-gain) {
				best, least = Point{l, p}, value
			}
		}
	}
	return best, nil
}

// gain is the least relative improvement that is worth a step. It is above float32's noise.
const gain = 5e-4

// descend takes the first step that gains. A longer lengthscale goes with a smaller penalty, so it
// also steps along that valley.
func descend(at Point, loss func(Point) (float64, error)) (Point, error) {
	steps := []Point{{0, -1}, {0, 1}, {-1, 0}, {1, 0}, {1, -1}, {-1, 1}, {1, -2}, {-1, 2}}
	least, err := loss(at)
	for k := 0; k < len(steps) && err == nil; k++ {
		next := Point{at.Lengthscale + steps[k].Lengthscale, at.Lambda + steps[k].Lambda}
		var value float64
		value, err = loss(next)
		if value < least*(1-gain) {
			at, least = next, value
			steps[0], steps[k] = steps[k], steps[0] // the same step is the likeliest to gain again
			k = -1
		}
	}
	return at, err
}
