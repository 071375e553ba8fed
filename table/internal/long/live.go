package long

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
)

// A Live reader gives the wide text of readings that arrive in time order. A row comes once no
// reading can still belong to it.
type Live struct {
	*Pivoter
	// SetAside, if it is set, is told of a reading that is late or far in the future, which is then left out.
	SetAside func(error)

	next    func() (*frame.Batch, error)
	awaited []bool // the tags that a row waits for: all but labels that the model had from another file
	horizon int64  // the latest time so far
	last    int64  // of a row
	text    []byte
	err     error

	guard    sync.Mutex // of what follows
	late     []byte     // the rows of labels that came after their own row
	lateRows int
}

// mostLate bounds the memory of late labels that nobody takes.
const mostLate = 1 << 20

// Live returns a reader of the batches that next gives until it fails. The pivoter must have a model.
func (p *Pivoter) Live(next func() (*frame.Batch, error)) *Live {
	p.setPause()
	l := &Live{Pivoter: p, next: next, horizon: math.MinInt64, last: math.MinInt64}
	model := p.settings.Like
	for _, name := range p.tags {
		l.awaited = append(l.awaited, !model.Columns[max(0, frame.Index(model, name))].Joined)
	}
	return l
}

func (l *Live) Read(p []byte) (int, error) {
	for len(l.text) == 0 {
		if l.err != nil {
			return 0, l.err
		}
		b, err := l.next()
		if err == nil {
			err = l.gather(b, func(s *series, t *tag, start, row int) error {
				switch {
				case l.SetAside != nil && l.horizon > math.MinInt64 && timeparse.IsFarAhead(t.queue[start:].time(), l.horizon):
					t.takeBack(start)
					l.SetAside(note.Fail(note.BadData, "{place}: the time of {tag:quoted} is far in the future; check its year", b.Where(row), t.name))
				case l.place(s, t, start):
				case l.SetAside != nil:
					l.SetAside(note.Fail(note.BadData, "{place}: the time of {tag:quoted} runs backwards", b.Where(row), t.name))
				default:
					return note.Fail(note.BadData, "{place}: the time of {tag:quoted} runs backwards; live input must be in time order, so sort it or name it as a file", b.Where(row), t.name)
				}
				return nil
			})
		}
		if errors.Is(err, io.EOF) {
			l.advance(false)
		}
		l.err = err
	}
	n := copy(p, l.text)
	l.text = l.text[n:]
	return n, nil
}

// place deals with the reading that a tag's queue has from start on, and reports whether it could. One
// that has just missed its row counts from the next on, as happens where tags are sent one by one.
func (l *Live) place(s *series, t *tag, start int) bool {
	at := t.queue[start:].time()
	if at >= l.last && at > s.last {
		t.sort()
		l.horizon = max(l.horizon, at)
		l.advance(true)
		return true
	}
	one := slices.Clone(t.queue[start:])
	t.takeBack(start)
	switch {
	case t.isLabel:
		l.keepLate(s, t, one)
	case at < l.last-int64(l.Step):
		return false
	case at >= t.time || !t.seen:
		s.last = max(s.last, l.last-1) // a new series starts no earlier than the others' last row
		l.use(s, t, one)
	}
	return true
}

// takeBack drops the reading that the tag's queue has from start on.
func (t *tag) takeBack(start int) {
	t.queue = t.queue[:start]
	t.shuffled = true // which finds the latest time again
	t.sort()
}

// advance appends the rows that are complete, in time order.
func (l *Live) advance(mayGoOn bool) {
	for {
		var first *series
		at := int64(never)
		for _, s := range l.series {
			if row := l.nextRow(s, mayGoOn); row < at {
				first, at = s, row
			}
		}
		if first == nil || mayGoOn && !l.isComplete(first, at) {
			return
		}
		l.text = l.appendRow(l.text, first, at)
		l.last = at
	}
}

func (l *Live) isComplete(s *series, row int64) bool {
	allCame, hasLabels, hasLaterInput := l.Shared, false, false
	for k, t := range s.tags {
		allCame = allCame && (!l.awaited[k] || t != nil && t.next(&l.disk) == row)
		hasLabels = hasLabels || l.awaited[k] && l.isLabel[k]
		hasLaterInput = hasLaterInput || t != nil && !t.isLabel && len(t.queue) > 0 && t.latest > row
	}
	awaitsLabel := hasLabels && !hasLaterInput && l.horizon < row+int64(l.Step)
	return allCame || l.horizon > row && !awaitsLabel
}

// keepLate gives a label a row of its own, beside the stream.
func (l *Live) keepLate(s *series, t *tag, one reading) {
	l.guard.Lock()
	defer l.guard.Unlock()
	if l.codes[one[qualityAt]].isBad {
		return
	}
	l.lateRows++
	if len(l.late) > mostLate {
		return
	}
	l.late = l.appendStart(l.late, s, frame.Moment{Instant: one.time(), Wall: one.time() + one.ahead()})
	for k, other := range s.tags {
		if l.isLabel[k] {
			l.late = append(l.late, l.delimiter)
		}
		if other == t {
			l.late = append(l.late, one.cell()...)
		}
	}
	l.late = append(l.late, '\n')
}

// TakeLate returns, as text with a header, the labels that have come after their rows since it was last
// called, or nil. It may be called during a Read.
func (l *Live) TakeLate() []byte {
	l.guard.Lock()
	defer l.guard.Unlock()
	if len(l.late) == 0 {
		return nil
	}
	names := l.Header().Names
	leading := len(names) - len(l.tags)
	var text []byte
	for j, name := range names {
		if j < leading || l.isLabel[j-leading] {
			text = append(delimited.AppendCell(text, name, l.delimiter), l.delimiter)
		}
	}
	text[len(text)-1] = '\n'
	text = append(text, l.late...)
	l.lateRows -= bytes.Count(l.late, []byte("\n"))
	l.late = nil
	return text
}

// Notes adds the late labels that were not taken.
func (l *Live) Notes() note.List {
	notes := l.Pivoter.Notes()
	if l.lateRows > 0 {
		notes.Add(note.ReadingsUnused, "left out {labels:label} that came after later rows had been answered", l.lateRows)
	}
	return notes
}
