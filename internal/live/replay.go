package live

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
)

// A replay makes the features of a journal's rows again, for labels that come after them. Its anchor
// is the memory before the oldest row, and follows that as rows leave.
type replay struct {
	reader *features.Reader // whose memory is pointed at the copy of a series that is being advanced
	anchor *features.Memory
}

// A cursor is a copy of one series' memory on its way through the journal. Labels mostly come in order, so it seldom starts again.
type cursor struct {
	series *features.Series // nil until it is needed
	next   int64            // the number of the row that it stands before
}

func newReplay(plan *features.Plan, anchor *features.Memory) replay {
	return replay{features.NewReader(plan, &features.Memory{Series: slices.Clone(anchor.Series)}), anchor}
}

// know adds the series that a memory has gained.
func (r replay) know(memory *features.Memory) {
	for _, s := range memory.Series[len(r.anchor.Series):] {
		added := &features.Series{Name: s.Name}
		r.anchor.Series = append(r.anchor.Series, added)
		r.reader.Memory.Series = append(r.reader.Memory.Series, added)
	}
}

func (r replay) advance(series *features.Series, raw features.Raw) features.Flags {
	r.reader.Memory.Series[raw.Series] = series
	return r.reader.Advance(&raw)
}

// makeRoom takes the oldest row of a full journal into the anchor.
func (r replay) makeRoom(j *journal) {
	if !j.isFull() {
		return
	}
	if raw := j.raw(0); raw.Series >= 0 {
		r.advance(r.anchor.Series[raw.Series], raw)
	}
	j.dropOldest()
}

// visit puts the reader on each of a series' rows from first to last, which are places in the journal.
func (r replay) visit(j *journal, c *cursor, series, first, last int, each func(features.Flags)) {
	if c.series == nil || c.next < j.first || j.index(c.next) > first {
		*c = cursor{cloneSeries(r.anchor.Series[series]), j.first}
	}
	for i := j.index(c.next); i <= last; i++ {
		if j.Place(i).Series != series {
			continue
		}
		flags := r.advance(c.series, j.raw(i))
		if i >= first {
			each(flags)
		}
	}
	c.next = j.first + int64(last) + 1
}

func cloneSeries(s *features.Series) *features.Series {
	return (&features.Memory{Series: []*features.Series{s}}).Clone().Series[0]
}

// latestRows takes so many of a journal's last rows through a plan, from an empty memory, and visits each that is not excluded.
func latestRows(j *journal, count int, plan *features.Plan, memory *features.Memory, each func(*features.Reader, features.Raw)) {
	reader := features.NewReader(plan, memory.Cleared(0))
	for i := max(0, j.Len()-count); i < j.Len(); i++ {
		if raw := j.raw(i); raw.Series >= 0 && reader.Advance(&raw)&features.Excluded == 0 {
			each(reader, raw)
		}
	}
}
