package tune

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A quadratic is the negative log posterior near some values of the shifts.
type quadratic struct {
	at       []shift
	loss     float64
	gradient []float64
	hessian  curvature // the information, without the prior's
}

// expand returns as much of the quadratic as is wanted: the loss alone, or all of it.
func (t *Tuner) expand(team parallel.Team, p *Process, names []string, blocks []Block, wanted depth) (quadratic, error) {
	params := append(slices.Clip(p.params), p.noise)
	q := quadratic{at: slices.Clone(p.shifts), gradient: make([]float64, len(p.shifts))}
	for i, s := range p.shifts {
		q.loss += s.value * s.value / (2 * s.width * s.width)
		q.gradient[i] = s.value / (s.width * s.width)
	}
	var mixed linalg.Rows[float64] // the information by shift, and by parameter or row
	if rows := rowsOf(blocks); wanted == toInformation && p.isWide(rows) {
		wanted, mixed = toRoot, linalg.NewRows[float64](len(p.shifts), rows)
	} else if wanted == toInformation {
		mixed = linalg.NewRows[float64](len(p.shifts), len(params))
	}
	done := 0
	for _, b := range blocks {
		e, err := t.evidence(team, p, names, b, wanted)
		if err != nil {
			return q, err
		}
		q.loss += e.Loss
		if wanted == toLoss {
			continue
		}
		e.Gradient[len(p.params)] *= 1 - leastNoise/p.Noise()
		for i, param := range params {
			for _, s := range param.Shifts {
				q.gradient[s] += e.Gradient[i]
			}
		}
		if wanted == toRoot {
			addByShift(mixed.Columns(done, done+len(b.Y)), params, e.Root)
		} else {
			addByShift(mixed, params, e.Information)
		}
		done += len(b.Y)
	}
	switch wanted {
	case toRoot:
		q.hessian = factored{mixed}
	case toInformation:
		hessian := linalg.NewRows[float64](len(p.shifts), len(p.shifts))
		addByShift(hessian, params, mixed.Transposed())
		q.hessian = dense{hessian}
	}
	return q, nil
}

func rowsOf(blocks []Block) (rows int) {
	for _, b := range blocks {
		rows += len(b.Y)
	}
	return rows
}

// addByShift adds each parameter's row to those of its shifts.
func addByShift(dst linalg.Rows[float64], params []Param, byParam linalg.Rows[float64]) {
	for i, param := range params {
		for _, s := range param.Shifts {
			linalg.Axpy(dst.Row(s), 1, byParam.Row(i))
		}
	}
}

// step returns the minimum of the quadratic with its curvature raised by damping, and the gain that
// the quadratic promises there.
func (q quadratic) step(team parallel.Team, damping float64) (step []float64, gain float64, err error) {
	raise := make([]float64, len(q.at))
	for i, s := range q.at {
		raise[i] = (1+damping)/(s.width*s.width) + damping
	}
	if step, err = q.hessian.solve(team, raise, q.gradient); err != nil {
		return nil, 0, err
	}
	linalg.Scale(step, -1/max(1, max(slices.Max(step), -slices.Min(step))/longestStep))
	gain = -q.hessian.along(step) / 2
	for i, s := range q.at {
		gain -= step[i] * (q.gradient[i] + step[i]/(s.width*s.width)/2)
	}
	return step, gain, nil
}

// longestStep bounds how far a logarithm moves at once.
const longestStep = 2

// Maximise moves the parameters towards the posterior's mode, by so many steps of Fisher scoring with
// Levenberg and Marquardt's damping. The covariance also has a constant term of 1.
//
// Unlike a quasi-Newton method, scoring does not magnify rounding from step to step. So float32
// serves. The blocks must be standardised.
func (t *Tuner) Maximise(team parallel.Team, p *Process, names []string, blocks []Block, steps int) error {
	blocks = coarsened(blocks)
	best, err := t.expand(team, p, names, blocks, toInformation)
	if err != nil {
		p.Loss = math.Inf(1)
		return failure(team, err) // otherwise the prior's centre stands
	}
	const (
		slack     = 0.2     // a change of the loss that could be rounding
		leastGain = 1e-4    // for each row, that is worth a step
		caution   = 4       // the factor on the damping after a step that fails
		boldness  = 1.0 / 3 // the least factor on it after one that succeeds
	)
	rows := float64(rowsOf(blocks))
	for taken, damping := 1, 1.0; taken <= steps && team.Err() == nil; taken++ {
		step, gain, err := best.step(team, damping)
		if err == nil && gain < leastGain*rows {
			break
		}
		next := quadratic{loss: math.Inf(1)}
		if err == nil {
			for i, s := range best.at {
				p.shifts[i].value = s.value + step[i]
			}
			wanted := toInformation
			if taken == steps {
				wanted = toLoss
			}
			next, err = t.expand(team, p, names, blocks, wanted)
		}
		if err := failure(team, err); err != nil {
			return err
		}
		if err != nil || !(next.loss < best.loss+slack) {
			damping = caution*damping + 1
			continue
		}
		// The share of its promise that the step kept, by the trapezoid rule: gradients round less than losses.
		kept := max(0, slack-(linalg.Dot(step, best.gradient)+linalg.Dot(step, next.gradient))/2) / (gain + slack)
		excess := 2*kept - 1
		best = next
		damping *= max(boldness, 1-excess*excess*excess)
	}
	p.shifts = best.at
	p.Loss = best.loss
	return team.Err()
}

// failure returns what must end a tuning. An indefinite matrix only rules out some parameters.
func failure(team parallel.Team, err error) error {
	if errors.Is(err, linalg.ErrIndefinite) {
		err = nil
	}
	return cmp.Or(team.Err(), err)
}
