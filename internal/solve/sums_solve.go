package solve

import (
	"math"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// factor returns the Cholesky factor of scale·ΦᵀΦ + noise·Kₘₘ over the rows that a variant keeps, and
// what had to be added to its first element.
func (s *Sums) factor(team parallel.Team, variant int, scale, noise float64) (l device.Matrix[float64], extra float64, err error) {
	h, err := s.penalty(team)
	if err != nil {
		return nil, 0, err
	}
	defer h.Free()
	h.Scale(noise)
	h.Add(scale, s.parts[0].gram)
	if variant > 0 {
		h.Add(-scale, s.parts[variant].gram)
	}
	diagonal, err := h.Diagonal()
	if err != nil {
		return nil, 0, err
	}
	l, share, err := factorRobustly(team, s.work, h)
	return l, share * math.Abs(diagonal[0]), err
}

// Solve returns the fit to the rows added. The system's own rows, all of those or a sample, serve
// for the drift and the held-out predictions.
func (s *Sums) Solve(system System, o Options) (*Solution, error) {
	noise, sides := system.Noise, system.Y.Count
	if len(s.filter.Terms) == 0 {
		noise += system.Drift.Variance()
	}
	solution := &Solution{Solver: Nystrom, Centres: system.Centres}
	c := linalg.NewRows[float64](len(s.parts)*sides, s.count)
	for v, part := range s.parts {
		l, extra, err := s.factor(o.Team, v, 1, noise)
		if err != nil {
			return nil, err
		}
		moments := part.moments.Slice(0, sides).Clone()
		if v > 0 {
			subtractFrom(moments, s.parts[0].moments)
		}
		if err := solveWith(o.Team, l, c.Slice(v*sides, (v+1)*sides), moments.Columns(0, s.count)); err != nil {
			return nil, err
		}
		if v == 0 && system.IsPrimal() {
			solution.ExtraNoise = extra
		}
		if v == 0 && o.Probe {
			if err := s.probe(solution, system, o, l, 1); err != nil {
				return nil, err
			}
		}
		l.Free()
	}
	if err := s.basis.onCentres(c); err != nil {
		return nil, err
	}
	return solution, s.finish(solution, system, o, c)
}

// finish takes each variant's coefficients, predicts the folds, and fits the drift to what they leave.
func (s *Sums) finish(solution *Solution, system System, o Options, c rows) (err error) {
	sides := system.Y.Count
	solution.Coefficients = c.Slice(0, sides)
	solution.HeldOut = linalg.NewRows[float64](sides, len(Scored(system.Folds)))
	var fitted rows // every variant's values on every row, which only a drift needs
	if len(system.Drift) > 0 {
		if fitted, err = s.centres.Predict(o.Team, c, system.X); err != nil {
			return err
		}
	}
	at := 0
	for f, fold := range system.Folds {
		var predicted rows
		lo, hi := (f+1)*sides, (f+2)*sides
		if fitted.Count > 0 {
			predicted = fitted.Slice(lo, hi).PickColumns(fold.Scored)
		} else if predicted, err = s.centres.Predict(o.Team, c.Slice(lo, hi), system.X.Pick(fold.Scored)); err != nil {
			return err
		}
		unpad(solution.HeldOut.Columns(at, at+len(fold.Scored)), predicted)
		at += len(fold.Scored)
	}
	if fitted.Count > 0 {
		solution.addDrift(system, fitted)
	}
	return nil
}

// addDrift fits the drift to what each variant's fitted values leave, and adds it to the held-out
// predictions. It overwrites the fitted values.
func (solution *Solution) addDrift(s System, fitted rows) {
	sides := s.Y.Count
	for v, out := range s.variants() {
		steps := drift.NewFilter(s.Drift).Over(s.X, without(s.noises(0), out))
		residuals := fitted.Slice(v*sides, (v+1)*sides)
		subtractFrom(residuals, s.Y)
		for r := range sides {
			steps.Solve(len(s.Drift), residuals.Row(r))
		}
	}
	solution.Drift = fitted.Slice(0, sides)
	timeline := drift.NewTimeline(s.X)
	at := 0
	for f, fold := range s.Folds {
		for r := range sides {
			curve := timeline.Curve(s.Drift, fitted.Row((f+1)*sides+r))
			for i, row := range fold.Scored {
				solution.HeldOut.Row(r)[at+i] += curve.At(timeline.Around(s.X.Row(row)))
			}
		}
		at += len(fold.Scored)
	}
}
