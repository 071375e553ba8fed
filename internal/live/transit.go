package live

import (
	"cmp"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

// dispatch sends a located sample to the lab, from which it is back after a turnaround.
func (s *Stream) dispatch(sample model.Sample, turnaround model.Turnaround) {
	sample.Wait = turnaround.Rows
	sample.Due = sample.To + float64(turnaround.Duration)/s.content.Plan.Step
	s.transit = append(s.transit, sample)
}

// isInTransit reports whether a label of the same row and target is still in the lab.
func (s *Stream) isInTransit(sample model.Sample) bool {
	return slices.ContainsFunc(s.transit, func(other model.Sample) bool { return other.Row == sample.Row && other.Target == sample.Target })
}

// isEarly reports a sample whose rows may be still to come.
func (s *Stream) isEarly(sample model.Sample) bool {
	return sample.Series >= 0 && sample.To > s.reader.Memory.Series[sample.Series].End()+sameTime
}

func byDue(a, b model.Sample) int {
	return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.Series, b.Series), cmp.Compare(a.Target, b.Target))
}

// await keeps an early sample until its rows have come. Of too many, the latest go.
func (s *Stream) await(sample model.Sample) {
	const mostEarly = 1 << 16
	sample.Row = -1
	k, repeated := slices.BinarySearchFunc(s.early, sample, byDue)
	if repeated {
		s.early[k] = sample
		return
	}
	s.early = slices.Insert(s.early, k, sample)
	s.early = s.early[:min(len(s.early), mostEarly)]
}

// release takes the labels that are known by the time of a row that is about to enter.
func (s *Stream) release(row features.Place) {
	waiting := s.transit[:0]
	for _, sample := range s.transit {
		own := sample.Series == row.Series
		if own && sample.Wait > 0 {
			sample.Wait--
		}
		isBack := sample.Wait == 0 && (sample.Due == sample.To || row.Time >= sample.Due-sameTime)
		// A series that has ended has no more rows to wait for.
		hasEnded := sample.Wait > 0 && !own && s.journal.next()-sample.Row > int64(len(s.begun))*int64(sample.Wait+s.content.Turnaround.Rows)+endedRows
		if isBack || hasEnded {
			s.offer(sample)
		} else {
			waiting = append(waiting, sample)
		}
	}
	s.transit = waiting
	for k := 0; k < len(s.early) && s.early[k].To < row.Time; k++ {
		if sample := s.early[k]; sample.Series == row.Series {
			s.early = slices.Delete(s.early, k, k+1)
			k--
			s.offerUnlocated(sample)
		}
	}
}

// endedRows is how many rows of other series may pass, beyond their usual share, before a series counts as ended.
const endedRows = 256

// offer takes a located sample, or says why it cannot.
func (s *Stream) offer(sample model.Sample) {
	sample.Wait, sample.Due = 0, 0
	sample, err := s.examine(sample)
	if err != nil {
		s.lose(sample, err)
		return
	}
	s.take(sample)
}

func (s *Stream) offerUnlocated(sample model.Sample) {
	sample, err := s.locate(sample, 0)
	if err != nil {
		s.lose(sample, err)
		return
	}
	s.offer(sample)
}

func (s *Stream) lose(sample model.Sample, cause error) {
	place := features.Place{Time: sample.To, Series: sample.Series}
	s.report(place, note.New(note.LostLabels, "The lab value {value} of {target} went unused: {cause}.", sample.Value, s.fit.targets[sample.Target].Name, cause))
}
