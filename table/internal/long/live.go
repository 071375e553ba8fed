package long

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
)

// A Live reader gives the wide text of readings that arrive in time order. A row comes once no
// reading can still belong to it.
type Live struct {
	*Pivoter
	next    func() (*frame.Batch, error)
	horizon int64 // the latest time so far
	last    int64 // of a row
	late    int64 // labels
	text    []byte
	err     error
}

// Live returns a reader of the batches that next gives until it fails. The pivoter must have a model.
func (p *Pivoter) Live(next func() (*frame.Batch, error)) *Live {
	p.setPause()
	return &Live{Pivoter: p, next: next, horizon: math.MinInt64, last: math.MinInt64}
}

func (l *Live) Read(p []byte) (int, error) {
	for len(l.text) == 0 {
		if l.err != nil {
			return 0, l.err
		}
		b, err := l.next()
		if err == nil {
			err = l.each(b, func(s *series, t *tag, one reading, i int) error {
				return l.add(s, t, one, func() string { return b.Where(i) })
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

// add lets a reading that has just missed its row count from the next on, as happens where tags are sent one by one.
func (l *Live) add(s *series, t *tag, one reading, where func() string) error {
	one.cell = strings.Clone(one.cell)
	switch missed := one.time < l.last || one.time <= s.last; {
	case !missed:
		t.queue = merged(t.queue, []reading{one})
		l.horizon = max(l.horizon, one.time)
		l.advance(true)
	case t.isLabel:
		l.late++
	case one.time < l.last-int64(l.Step):
		return note.Fail(note.BadData, "{place}: the time of {tag:quoted} runs backwards; live input must be in time order, so sort it or name it as a file", where(), t.name)
	case one.time >= t.current.time || !t.seen:
		l.use(s, t, one)
	}
	return nil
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
	allCame, hasLaterInput := l.Shared, false
	for _, t := range s.tags {
		allCame = allCame && t != nil && t.next(&l.disk) == row
		hasLaterInput = hasLaterInput || t != nil && !t.isLabel && len(t.queue) > 0 && t.queue[len(t.queue)-1].time > row
	}
	awaitsLabel := slices.Contains(l.isLabel, true) && !hasLaterInput && l.horizon < row+int64(l.Step)
	return allCame || l.horizon > row && !awaitsLabel
}

// Notes adds the labels that came too late.
func (l *Live) Notes() note.List {
	notes := l.Pivoter.Notes()
	if l.late > 0 {
		notes.Add(note.ReadingsUnused, "left out {labels:label} that came after later rows had been answered; send those with {@Labels}", l.late)
	}
	return notes
}
