package labels

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/note"
)

// Sums is a [Store] of each member's normal equations on its centres, with a sample of the labels for
// the drift. The equations have every label at its full weight: doubted ones come off when they are solved.
type Sums struct {
	Sample *Set
	// Extremes are the highest and lowest of the labels that the sample lacks, or nil. A slip that
	// matters among so many labels is one of them.
	Extremes *Set
	Summed   Totals
	Normal   [][]float64 // for each member, see [solve.Sums.Totals]
	Thinning int         // see [sampler]
	// Orthonormal says that the equations are in the basis of [solve.Sums.Orthonormalise].
	Orthonormal bool
}

// EmptySums returns the sums over no rows, which may be added to others in any order.
func EmptySums(members int) *Sums {
	return &Sums{Sample: new(Set), Normal: make([][]float64, members), Orthonormal: true}
}

// Summed returns the sums over a set, for members that have centres, with the given totals.
func Summed(set *Set, totals Totals, p Problem) (Store, error) {
	empty := &Sums{Sample: new(Set), Normal: make([][]float64, len(p.Equations))}
	intake, err := empty.Open(p)
	if err != nil {
		return nil, err
	}
	if err := intake.Add(set.chunk()); err != nil {
		return nil, err
	}
	return intake.Close(totals, 1)
}

// Set returns the sample.
func (s *Sums) Set() *Set { return s.Sample }

// Whole is false.
func (s *Sums) Whole() bool { return false }

// Totals implements [Store].
func (s *Sums) Totals() Totals { return s.Summed }

// Suspects returns the sample and the extremes.
func (s *Sums) Suspects() *Set {
	if s.Extremes == nil {
		return s.Sample.doubting(nil)
	}
	var all Chunk
	all.appendAll(s.Sample.withoutBounds().chunk())
	all.appendAll(s.Extremes.chunk())
	return all.set(all.sorted(byTime))
}

// Doubting implements [Store].
func (s *Sums) Doubting(slips []Slip) Store { return s.doubting(slips) }

func (s *Sums) doubting(slips []Slip) *Sums {
	doubting := *s
	doubting.Sample = s.Sample.doubting(slips)
	return &doubting
}

// Keeping implements [Store].
func (s *Sums) Keeping(k Selection) Store { return s.keeping(k) }

func (s *Sums) keeping(k Selection) *Sums {
	kept := *s
	kept.Sample = s.Sample.keeping(k)
	if s.Extremes != nil {
		kept.Extremes = s.Extremes.keeping(k)
	}
	if k.Members != nil {
		kept.Normal = linalg.Pick(s.Normal, k.Members)
	}
	if k.Targets != nil {
		kept.Normal = slices.Clone(kept.Normal)
		for i, normal := range kept.Normal {
			kept.Normal[i] = ofTargets(normal, s.Sample.Y.Count, k.Targets)
		}
	}
	return &kept
}

// ofTargets keeps some of the right-hand sides of normal equations that have so many.
func ofTargets(normal []float64, sides int, targets []int) []float64 {
	centres := 0
	for solve.TotalsLength(centres, sides) < len(normal) {
		centres++
	}
	gram := solve.TotalsLength(centres, 0)
	kept := slices.Clone(normal[:gram])
	for _, t := range targets {
		kept = append(kept, normal[gram+t*centres:][:centres]...)
	}
	return kept
}

// Plus returns the sums over the rows of both, the other's being moved onto this one's clock.
func (s *Sums) Plus(other *Sums, move features.Move, policy Policy) (*Sums, error) {
	if !slices.EqualFunc(s.Normal, other.Normal, func(a, b []float64) bool { return len(a) == len(b) }) {
		return nil, note.Fail(note.Mismatch, "the summaries have different centres")
	}
	sum := &Sums{Summed: s.Summed.Plus(other.Summed, 1), Orthonormal: s.Orthonormal}
	for i, normal := range s.Normal {
		sum.Normal = append(sum.Normal, slices.Clone(normal))
		linalg.Axpy(sum.Normal[i], 1, other.Normal[i])
	}
	kept := newSampler(policy, max(s.Thinning, other.Thinning))
	kept.resume(s, unmoved)
	kept.resume(other, move)
	kept.into(sum)
	return sum, nil
}

func unmoved(p features.Place) features.Place { return p }

// Open implements [Store].
func (s *Sums) Open(p Problem) (Intake, error) {
	running, err := s.resume(p)
	if err != nil {
		return nil, err
	}
	kept := newSampler(p.Policy, s.Thinning)
	kept.resume(s, unmoved)
	return &sumsIntake{running, kept}, nil
}

type sumsIntake struct {
	*summing
	kept *sampler
}

func (in *sumsIntake) Add(c Chunk) error {
	c, err := c.settled(in.Settle)
	if err != nil {
		return err
	}
	in.kept.add(c)
	return in.add(c)
}

func (in *sumsIntake) Close(added Totals, unit float64) (Store, error) {
	defer in.close()
	sums, err := in.sums()
	if err != nil {
		return nil, err
	}
	sums.Summed = sums.Summed.Plus(added, unit)
	in.kept.into(sums)
	return sums, nil
}

// Solve implements [Store].
func (s *Sums) Solve(p Problem) (*Solved, error) {
	running, err := s.resume(p)
	if err != nil {
		return nil, err
	}
	return running.solve(s)
}
