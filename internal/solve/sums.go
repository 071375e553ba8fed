package solve

import (
	"cmp"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// Sums are the normal equations of a fit on fixed centres, which add over rows. With Φ the kernel
// between rows and centres and R the covariance of the noise, they are ΦᵀR⁻¹Φ and ΦᵀR⁻¹y, times Noise.
type Sums struct {
	work    device.Workspace
	count   int // of the centres
	centres device.Points[float64]
	parts   []part // over all rows, and then over those that each fold leaves out
	basis   *basis

	filter    *drift.Filter
	block     device.Block[float64]
	blockRows int
	labels    drift.Memory[float64]
	leftOut   device.Matrix[float64]
	// stretch holds the latest rows for as long as the same folds leave out all of them, so that they are summed once.
	stretch     part
	stretchMask uint64
}

type part struct {
	gram    device.Matrix[float64]
	moments rows
}

// MaxFolds is the most folds that Sums take.
const MaxFolds = 63

// workingMatrices is how many matrices of the centres' size a fit holds, beside one for each fold.
const workingMatrices = 6

// NewSums returns the sums over no rows, for the system's centres and folds. If withDrift, the rows
// must be added in time order. If not, they may come in any order and the drift counts as noise.
// The caller must Close them.
func NewSums(s System, o Options, withDrift bool) (*Sums, error) {
	m := s.Centres.Count
	if err := o.reserve(float64(len(s.Folds)+workingMatrices)*linalg.Bytes[float64](linalg.Lower, m, m), "a fit on %d centres", m); err != nil {
		return nil, err
	}
	var terms drift.Terms
	for i := 0; withDrift && i < len(s.Drift); i++ {
		terms = append(terms, drift.Term{Variance: s.Drift[i].Variance / s.Noise, Scale: s.Drift[i].Scale})
	}
	const fewCentres, mostBlocks = 256, 4 // few centres make little work to share, so they take more rows at once
	work := o.open()
	sums := &Sums{
		work:      work,
		count:     m,
		centres:   work.Double().Points(o.Team, s.bind(s.Kernel, s.Centres), s.Centres),
		filter:    drift.NewFilter(terms),
		block:     work.Double().Block(m, len(terms)),
		blockRows: o.traits().BlockRows * max(1, min(mostBlocks, fewCentres/m)),
		labels:    drift.Memory[float64]{},
		leftOut:   empty[float64](work),
	}
	newPart := func() part {
		return part{work.Double().Matrix(linalg.Lower, m, m), linalg.NewRows[float64](s.Y.Count, linalg.Padded[float64](m))}
	}
	for range s.variants() {
		sums.parts = append(sums.parts, newPart())
	}
	if len(s.Folds) > 0 {
		sums.stretch = newPart()
	}
	if err := work.Err(); err != nil {
		work.Close()
		return nil, err
	}
	sums.block = withSlopes(sums.block, s, work)
	return sums, nil
}

// Close frees what the sums hold on their device.
func (s *Sums) Close() { s.work.Close() }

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
	for lo := 0; lo < x.Count; lo += s.blockRows {
		hi := min(lo+s.blockRows, x.Count)
		steps := s.filter.Over(x.Slice(lo, hi), spreads[lo:hi])
		labels := y.Columns(lo, hi).Transposed()
		drift.Whiten(steps, len(s.filter.Terms), labels, s.labels)
		linalg.Scale(labels.Data, sign)
		features, err := s.block.LoadKernel(team, steps, s.centres, x.Slice(lo, hi))
		if err != nil {
			return err
		}
		if err := s.basis.express(team, features); err != nil {
			return err
		}
		if err := s.addToParts(team, sign, features, labels, masks[lo:hi]); err != nil {
			return err
		}
		team.Report(float64(hi) / float64(x.Count))
	}
	s.endStretch()
	return nil
}

// addToParts takes a block of whitened features, and labels that already have the sign.
func (s *Sums) addToParts(team parallel.Team, sign float64, features device.Matrix[float64], labels rows, masks []uint64) error {
	common := uint64(1)<<(len(s.parts)-1) - 1
	for _, mask := range masks {
		common &= mask
	}
	if common != s.stretchMask {
		s.endStretch()
		s.stretchMask = common
	}
	whole := s.parts[0]
	if common != 0 {
		whole = s.stretch
	}
	if err := whole.add(team, sign, features, labels); err != nil {
		return err
	}
	for f, fold := range s.parts[1:] {
		var out []int
		for i, mask := range masks {
			if (mask&^common)>>f&1 == 1 {
				out = append(out, i)
			}
		}
		if len(out) == 0 {
			continue
		}
		s.leftOut.SetColumns(features, out)
		if err := fold.add(team, sign, s.leftOut, labels.Pick(out)); err != nil {
			return err
		}
	}
	return nil
}

// endStretch adds it to the sums over all rows, and to those of the folds that leave it out.
func (s *Sums) endStretch() {
	if s.stretchMask == 0 {
		return
	}
	variants := s.stretchMask<<1 | 1
	for v, p := range s.parts {
		if variants>>v&1 == 1 {
			p.gram.Add(1, s.stretch.gram)
			linalg.Axpy(p.moments.Data, 1, s.stretch.moments.Data)
		}
	}
	s.stretch.gram.Scale(0)
	clear(s.stretch.moments.Data)
	s.stretchMask = 0
}

func (p part) add(team parallel.Team, sign float64, features device.Matrix[float64], labels rows) error {
	// The long product comes last, so that a device can work on it while the next block is prepared.
	return cmp.Or(features.AddTimes(team, p.moments, labels.Transposed()), p.gram.AddProduct(team, sign, features, features))
}

// Totals are the sums over all rows in a form that can be saved: the rows of the lower triangle,
// and then the moments of the first few right-hand sides.
func (s *Sums) Totals(sides int) ([]float64, error) {
	gram, err := s.parts[0].gram.Host()
	if err != nil {
		return nil, err
	}
	totals := make([]float64, 0, TotalsLength(s.count, sides))
	s.eachTotal(gram, sides, func(place *float64) { totals = append(totals, *place) })
	return totals, nil
}

// TotalsLength is the length of the Totals for so many centres and right-hand sides.
func TotalsLength(centres, sides int) int { return centres*(centres+1)/2 + sides*centres }

// Include adds other sums' Totals.
func (s *Sums) Include(totals []float64) error {
	gram, err := s.parts[0].gram.Host()
	if err != nil {
		return err
	}
	sides := (len(totals) - TotalsLength(s.count, 0)) / s.count
	s.eachTotal(gram, sides, func(place *float64) {
		*place += totals[0]
		totals = totals[1:]
	})
	gram.MirrorDiagonal()
	s.parts[0].gram.Load(gram)
	return s.work.Err()
}

func (s *Sums) eachTotal(gram *linalg.Matrix[float64], sides int, visit func(*float64)) {
	for i := range s.count {
		for j := range i + 1 {
			visit(gram.At(i, j))
		}
	}
	for r := range sides {
		for i := range s.count {
			visit(&s.parts[0].moments.Row(r)[i])
		}
	}
}
