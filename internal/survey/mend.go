package survey

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/table"
)

// A search looks for one kind of fault, and sets the tallies' repairs. It reports whether they change any of the log's rows.
type search func(*Survey, *job.Job) (found bool, err error)

// searches are in the order in which each fault would hide the next.
var searches = []search{(*Survey).findShutdowns, (*Survey).findTotals, (*Survey).findSteps, (*Survey).findWild, (*Survey).findStuck}

// mended returns the survey of the log as a reader repairs it. It reads the log again for each kind of fault that it has.
func (s *Survey) mended(j *job.Job) (*Survey, error) {
	numeric := s.numeric()
	if err := j.Team.For(len(numeric), func(_, c int) { numeric[c].sort() }); err != nil { // which most searches need
		return nil, err
	}
	for _, find := range searches {
		found, err := find(s, j)
		if err == nil && found {
			s, err = read(j, s.Data, s.Roles, s)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Survey) findStuck(*job.Job) (found bool, _ error) {
	if !s.dependence().carriesBlanks() {
		return false, nil
	}
	for _, t := range s.candidates {
		limit, inLog := t.stuckAfter()
		t.stuckLimit = limit
		found = found || inLog
	}
	return found, nil
}

// numeric returns the candidates that hold numbers.
func (s *Survey) numeric() []*tally {
	return slices.DeleteFunc(slices.Clone(s.candidates), func(t *tally) bool { return t.Type != table.Number })
}

// repairing returns a decoder whose inputs are the numeric candidates, as they are repaired so far, and then some others.
func (s *Survey) repairing(others ...features.Input) (*features.Decoder, error) {
	p, carries := s.plan.Clone(), s.dependence().carriesBlanks()
	for _, t := range s.numeric() {
		input := features.Input{Name: t.Name, Repair: t.repair, StuckAfter: t.stuckLimit}
		if carries {
			input.StaleAfter = t.staleAfter
		}
		p.Inputs = append(p.Inputs, input)
	}
	p.Inputs = append(p.Inputs, others...)
	return features.NewDecoder(p, new(features.Memory), s.Data.Schema(), s.Roles.Exclude)
}

// follow takes over the repairs of an earlier survey of the same table.
func (s *Survey) follow(earlier *Survey) (err error) {
	for c, t := range earlier.candidates {
		s.candidates[c].repair = t.repair
		s.candidates[c].stuckLimit = t.stuckLimit
	}
	s.mender, err = earlier.repairing()
	return err
}

// repaired returns a batch with its readings repaired. Failed ones are blank, and so are the labels of a shutdown.
func (s *Survey) repaired(b *table.Batch) *table.Batch {
	if s.mender == nil {
		return b
	}
	mended := *b
	mended.Columns = slices.Clone(b.Columns)
	changed := slices.Clone(s.mender.InputColumns)
	for _, target := range s.Targets {
		changed = append(changed, target.Column)
	}
	for _, j := range changed {
		mended.Columns[j].Numbers = slices.Clone(b.Columns[j].Numbers)
	}
	next := s.mender.Rows(b)
	for i := range b.Len {
		before := s.mender.Shutdown
		s.mender.Advance(next())
		for k, x := range s.mender.Readings() {
			mended.Columns[changed[k]].Numbers[i] = x
		}
		if s.mender.Shutdown == before {
			continue
		}
		for _, j := range changed {
			mended.Columns[j].Numbers[i] = math.NaN()
		}
	}
	return &mended
}

// shutdown is the number of rows in any.
func (s *Survey) shutdown() int64 {
	if s.mender == nil {
		return 0
	}
	return s.mender.Shutdown
}
