package solve

import (
	"errors"
	"math"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// rowBlock is how many rows enter a symmetric update at once.
const rowBlock = 768

// A whitened holds, as columns, the features of consecutive rows after a drift filter.
type whitened[T linalg.Float] struct {
	linalg.Matrix[T]
	terms    int
	memories []drift.Memory[T] // one for each panel
}

func newWhitened[T linalg.Float](features, terms int) *whitened[T] {
	w := &whitened[T]{terms: terms}
	w.Reshape(linalg.Full, features, rowBlock)
	for range w.Panels() {
		w.memories = append(w.memories, drift.Memory[T]{})
	}
	return w
}

// load takes the next rows. fill writes a panel's features, in a row of dst for each of them.
func (w *whitened[T]) load(team parallel.Team, steps drift.Steps, fill func(worker, panel int, dst linalg.Rows[T])) error {
	w.Reshape(linalg.Full, w.Rows, len(steps))
	return team.For(w.Panels(), func(worker, panel int) {
		dst := w.PanelRows(panel, 0, len(steps))
		fill(worker, panel, dst)
		drift.Whiten(steps, w.terms, dst, w.memories[panel])
	})
}

// factorRobustly returns the Cholesky factor of a, after raising its diagonal by the least share that
// lets the factorisation succeed.
func factorRobustly[T linalg.Float](team parallel.Team, a *linalg.Matrix[T]) (l *linalg.Matrix[T], share float64, err error) {
	l = linalg.New[T](linalg.Lower, a.Rows, a.Rows)
	for ; share < 1; share = max(10*share, 1e-15) {
		copy(l.Data(), a.Data())
		for i := range a.Rows {
			*l.At(i, i) += T(share) * max(*l.At(i, i), 1e-20)
		}
		if err = linalg.Cholesky(team, l, nil); !errors.Is(err, linalg.ErrIndefinite) {
			return l, share, err
		}
	}
	return nil, 0, errIndefinite
}

// Sums are the normal equations of a fit on fixed centres, which add over rows. With Φ the kernel
// between rows and centres and R the covariance of the noise, they are ΦᵀR⁻¹Φ and ΦᵀR⁻¹y, times Noise.
type Sums struct {
	kernel  *cpu.Kernel[float64]
	centres *cpu.Points[float64]
	parts   []part // over all rows, and then over those that each fold leaves out
	basis   *basis

	filter  *drift.Filter
	block   *whitened[float64]
	labels  drift.Memory[float64]
	queries cpu.Points[float64]
	scratch []cpu.Scratch[float64]
	leftOut linalg.Matrix[float64]
}

type part struct {
	gram    *linalg.Matrix[float64]
	moments rows
}

// MaxFolds is the most folds that Sums take.
const MaxFolds = 63

// NewSums returns the sums over no rows, for the system's centres and folds. If withDrift, the rows
// must be added in time order. If not, they may come in any order and the drift counts as noise.
func NewSums(s System, o Options, withDrift bool) (*Sums, error) {
	m := s.Centres.Count
	if err := o.reserve(float64(len(s.Folds)+5)*linalg.Bytes[float64](linalg.Lower, m, m), "a fit on %d centres", m); err != nil {
		return nil, err
	}
	var terms drift.Terms
	for i := 0; withDrift && i < len(s.Drift); i++ {
		terms = append(terms, drift.Term{Variance: s.Drift[i].Variance / s.Noise, Scale: s.Drift[i].Scale})
	}
	sums := &Sums{
		kernel: cpu.Compile[float64](s.Kernel, s.Names, s.Centres.Row(m/2)), filter: drift.NewFilter(terms),
		block: newWhitened[float64](m, len(terms)), labels: drift.Memory[float64]{}, scratch: make([]cpu.Scratch[float64], o.Team.Size()),
	}
	sums.centres = sums.kernel.Pack(nil, s.Centres)
	for range s.variants() {
		sums.parts = append(sums.parts, part{linalg.New[float64](linalg.Lower, m, m), linalg.NewRows[float64](s.Y.Count, linalg.Padded[float64](m))})
	}
	return sums, nil
}

// Masks returns, for each of n rows, a bit for each fold that leaves it out.
func Masks(folds []Fold, n int) []uint64 {
	masks := make([]uint64, n)
	for f, fold := range folds {
		for _, i := range fold.Out {
			masks[i] |= 1 << f
		}
	}
	return masks
}

// Add takes more rows x, with their right-hand sides y, their weights or nil, and their Masks.
func (s *Sums) Add(team parallel.Team, x, y rows, weights []float64, masks []uint64) error {
	return s.take(team, 1, x, y, weights, masks)
}

// Remove undoes Add for some rows, or for a share of their weights. The sums must be without drift.
func (s *Sums) Remove(team parallel.Team, x, y rows, weights []float64, masks []uint64) error {
	return s.take(team, -1, x, y, weights, masks)
}

func (s *Sums) take(team parallel.Team, sign float64, x, y rows, weights []float64, masks []uint64) error {
	spreads := noises(x.Count, 1, weights)
	size := rowBlock * max(1, min(4, 256/s.centres.Count)) // few centres make little work to share
	for lo := 0; lo < x.Count; lo += size {
		hi := min(lo+size, x.Count)
		steps := s.filter.Over(x.Slice(lo, hi), spreads[lo:hi])
		s.kernel.Embed(&s.queries, x.Slice(lo, hi))
		err := s.block.load(team, steps, func(worker, panel int, dst rows) {
			s.centres.FillPanel(&s.block.Matrix, panel, 0, dst.Count, &s.queries, &s.scratch[worker])
		})
		labels := y.Columns(lo, hi).Transposed()
		drift.Whiten(steps, s.block.terms, labels, s.labels)
		linalg.Scale(labels.Data, sign)
		if err := errors.Join(err, s.basis.express(team, &s.block.Matrix), s.parts[0].add(team, sign, &s.block.Matrix, labels)); err != nil {
			return err
		}
		for f, fold := range s.parts[1:] {
			var out []int
			for i, mask := range masks[lo:hi] {
				if mask>>f&1 == 1 {
					out = append(out, i)
				}
			}
			if len(out) == 0 {
				continue
			}
			s.leftOut.PickColumns(&s.block.Matrix, out)
			if err := fold.add(team, sign, &s.leftOut, labels.Pick(out)); err != nil {
				return err
			}
		}
		team.Report(float64(hi) / float64(x.Count))
	}
	return nil
}

// add takes labels that already have the sign.
func (p part) add(team parallel.Team, sign float64, features *linalg.Matrix[float64], labels rows) error {
	features.AddDots(p.moments, 0, 0, labels.Transposed())
	return linalg.Product(team, p.gram, sign, features, features)
}

// Totals are the sums over all rows in a form that can be saved: the rows of the lower triangle,
// and then the moments of the first few right-hand sides.
func (s *Sums) Totals(sides int) []float64 {
	totals := make([]float64, 0, TotalsLength(s.centres.Count, sides))
	s.eachTotal(sides, func(place *float64) { totals = append(totals, *place) })
	return totals
}

// TotalsLength is the length of the Totals for so many centres and right-hand sides.
func TotalsLength(centres, sides int) int { return centres*(centres+1)/2 + sides*centres }

// Include adds other sums' Totals.
func (s *Sums) Include(totals []float64) {
	m := s.centres.Count
	s.eachTotal((len(totals)-TotalsLength(m, 0))/m, func(place *float64) { *place, totals = *place+totals[0], totals[1:] })
}

func (s *Sums) eachTotal(sides int, visit func(*float64)) {
	all := s.parts[0]
	for i := range all.gram.Rows {
		for j := range i + 1 {
			visit(all.gram.At(i, j))
		}
	}
	for r := range sides {
		for i := range all.gram.Rows {
			visit(&all.moments.Row(r)[i])
		}
	}
}

// factor returns the Cholesky factor of scale·ΦᵀΦ + noise·Kₘₘ over the rows that a variant keeps.
func (s *Sums) factor(team parallel.Team, variant int, scale, noise float64) (*linalg.Matrix[float64], float64, error) {
	h, err := s.penalty(team)
	if err != nil {
		return nil, 0, err
	}
	linalg.Scale(h.Data(), noise)
	linalg.Axpy(h.Data(), scale, s.parts[0].gram.Data())
	if variant > 0 {
		linalg.Axpy(h.Data(), -scale, s.parts[variant].gram.Data())
	}
	l, share, err := factorRobustly(team, h)
	return l, share * math.Abs(*h.At(0, 0)), err
}

// Solve returns the fit to the rows added. The system's own rows, all of those or a sample, serve
// for the drift and the held-out predictions.
func (s *Sums) Solve(system System, o Options) (*Solution, error) {
	noise := system.Noise
	if s.block.terms == 0 {
		noise += system.Drift.Variance()
	}
	solution := &Solution{Solver: Nystrom, Centres: system.Centres}
	c := linalg.NewRows[float64](len(s.parts)*system.Y.Count, s.centres.Count)
	for v, part := range s.parts {
		l, extra, err := s.factor(o.Team, v, 1, noise)
		if err != nil {
			return nil, err
		}
		moments := part.moments.Pick(linalg.Count(system.Y.Count))
		if v > 0 {
			subtractFrom(moments, s.parts[0].moments)
		}
		if err := solveWith(o.Team, l, c.Slice(v*system.Y.Count, (v+1)*system.Y.Count), moments.Columns(0, c.Length)); err != nil {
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
	}
	s.basis.onCentres(c)
	return solution, s.finish(solution, system, o, c)
}

// probe sets the dimension, tr H⁻¹ΦᵀΦ for H = LLᵀ, and draws smooth noise ΦL⁻ᵀz.
func (s *Sums) probe(solution *Solution, system System, o Options, l *linalg.Matrix[float64], scale float64) error {
	m, gram := l.Rows, s.parts[0].gram
	z := signs(o.random(1), 8, linalg.Padded[float64](m))
	for r := range z.Count {
		clear(z.Row(r)[m:])
	}
	linalg.SolveUpper(l, z)
	s.basis.onCentres(z)
	var err error
	if solution.Smoothed, err = s.centres.Predict(o.Team, z, system.X.Slice(0, min(system.X.Count, 4096))); err != nil {
		return err
	}
	inverse := new(linalg.Matrix[float64])
	if err := linalg.Invert(o.Team, inverse, new(linalg.Matrix[float64]), l, linalg.Count(m), m); err != nil {
		return err
	}
	for h, p := linalg.Height[float64](), 0; p < l.Panels(); p++ {
		off := linalg.Dot(inverse.Panel(p, 0, p*h), gram.Panel(p, 0, p*h))
		solution.Dimension += scale * (2*off + linalg.Dot(inverse.Panel(p, p*h, (p+1)*h), gram.Panel(p, p*h, (p+1)*h)))
	}
	solution.Dimension = min(max(solution.Dimension, 0), float64(m))
	return nil
}

// finish takes each variant's coefficients, fits the drift to what they leave, and predicts the folds.
func (s *Sums) finish(solution *Solution, system System, o Options, c rows) (err error) {
	sides, terms := system.Y.Count, len(system.Drift)
	solution.Coefficients = c.Slice(0, sides)
	var fitted rows
	if terms > 0 {
		if fitted, err = s.centres.Predict(o.Team, c, system.X); err != nil {
			return err
		}
	}
	driftOf := func(variant int, out []int) rows {
		steps := drift.NewFilter(system.Drift).Over(system.X, without(system.noises(0), out))
		residuals := fitted.Slice(variant*sides, (variant+1)*sides)
		subtractFrom(residuals, system.Y)
		for r := range sides {
			steps.Lower(terms, residuals.Row(r))
			steps.Upper(terms, residuals.Row(r))
		}
		return residuals
	}
	var timeline *drift.Timeline
	if terms > 0 {
		solution.Drift, timeline = driftOf(0, nil), drift.NewTimeline(system.X)
	}
	solution.HeldOut = linalg.NewRows[float64](sides, len(Scored(system.Folds)))
	at := 0
	for f, fold := range system.Folds {
		x := system.X.Pick(fold.Scored)
		predicted, err := s.centres.Predict(o.Team, c.Slice((f+1)*sides, (f+2)*sides), x)
		if err != nil {
			return err
		}
		var drifts rows
		if terms > 0 {
			drifts = driftOf(f+1, fold.Out)
		}
		for r := range sides {
			dst := solution.HeldOut.Row(r)[at:]
			if copy(dst, predicted.Row(r)); terms > 0 {
				curve := timeline.Curve(system.Drift, drifts.Row(r))
				for i := range x.Count {
					dst[i] += curve.At(timeline.Around(x.Row(i)))
				}
			}
		}
		at += x.Count
	}
	return nil
}
