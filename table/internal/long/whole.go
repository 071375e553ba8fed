package long

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
)

const (
	// MostHeld is the bytes that waiting readings, and each spool, may take. More would save no time.
	MostHeld = 32 << 20
	// writeSize is how much text is written at once.
	writeSize = 256 << 10
)

// Whole takes all rows of a table, in any order, and writes the wide one. The tags wait on disk,
// each in its own sorted blocks, so that memory does not grow with the rows. It may write limit bytes.
func (p *Pivoter) Whole(ctx context.Context, scan frame.Scan, w io.Writer, limit int64) error {
	memory := min(MostHeld, p.settings.Share())
	p.disk.Spool = spool.New(memory)
	defer p.disk.Close()
	err := scan(func(b *frame.Batch) error {
		err := p.gather(b, nil)
		if p.waiting > memory/2 { // the queues have room to spare
			p.eachTag(func(_ *series, t *tag) { t.spill(&p.disk) })
			p.waiting = 0
		}
		return cmp.Or(err, p.disk.err)
	})
	if err != nil {
		return err
	}
	if p.readings == 0 {
		return note.Fail(note.BadData, "{file}: column {column:quoted} names no tag that can be used", p.file, p.Names[0])
	}
	p.eachTag(func(_ *series, t *tag) {
		t.spill(&p.disk)
		t.seal()
	})
	if p.settings.Like == nil {
		p.settle()
	}
	p.chooseColumns()
	p.setPause()
	if err := p.write(ctx, w, limit); err != nil {
		return err
	}
	return p.checkConflicts()
}

func (p *Pivoter) eachTag(visit func(*series, *tag)) {
	for _, s := range p.series {
		for _, t := range s.tags {
			if t != nil {
				visit(s, t)
			}
		}
	}
}

// settle finds what a model would have said: the code of good quality, and the clock.
func (p *Pivoter) settle() {
	counts := map[string]int64{}
	for _, c := range p.codes {
		counts[c.cell] += c.count
	}
	p.Good = GoodCode(counts)
	for k := range p.codes {
		p.codes[k].isBad = IsBad(p.codes[k].cell, p.Good)
	}
	var paces []pace
	inputs := 0
	most := min(mostFirst, max(fewestFirst, firstReadings/max(1, len(p.tags)*len(p.series))))
	p.eachTag(func(s *series, t *tag) {
		if !t.isLabel {
			one := paceOf(t.readings, &p.disk, most)
			one.name, one.series = t.name, s
			paces = append(paces, one)
			inputs++
		}
	})
	slices.SortFunc(paces, func(a, b pace) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.series.name, b.series.name))
	})
	setClock(&p.Pivot, paces, inputs)
	p.eachTag(func(_ *series, t *tag) { t.hold = p.holdOf(t.name) })
}

// chooseColumns orders the series and the tags by name, labels last, so that the order of the rows
// cannot matter. A model's tag without readings is dropped, unless it may just not have changed.
func (p *Pivoter) chooseColumns() {
	present := map[string]bool{}
	hasInputs := false
	p.eachTag(func(_ *series, t *tag) {
		present[t.name] = true
		hasInputs = hasInputs || !t.isLabel
	})
	order := slices.DeleteFunc(frame.Count(make([]int32, len(p.tags)), 0), func(k int32) bool {
		mayBeUnchanged := hasInputs && !p.isLabel[k] && p.Step > 0 && p.holdOf(p.tags[k]) == never
		return !present[p.tags[k]] && !mayBeUnchanged
	})
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(strings.Compare(strconv.FormatBool(p.isLabel[a]), strconv.FormatBool(p.isLabel[b])), strings.Compare(p.tags[a], p.tags[b]))
	})
	slices.SortFunc(p.series, func(a, b *series) int { return strings.Compare(a.name, b.name) })
	for _, s := range p.series {
		s.tags = frame.Pick(append(s.tags, make([]*tag, len(p.tags)-len(s.tags))...), order)
	}
	p.tags, p.isLabel = frame.Pick(p.tags, order), frame.Pick(p.isLabel, order)
}

// write gives one series after another.
func (p *Pivoter) write(ctx context.Context, w io.Writer, limit int64) error {
	var text []byte
	flush := func() error {
		limit -= int64(len(text))
		if limit < 0 {
			return note.Fail(note.BadData, "{file}: its {tags:tag} hardly overlap in time, so the wide table would be far larger; export those of one plant and period",
				p.file, len(p.tags))
		}
		_, err := w.Write(text)
		text = text[:0]
		return cmp.Or(err, p.disk.err, ctx.Err())
	}
	for _, s := range p.series {
		for at := p.nextRow(s, false); at != never; at = p.nextRow(s, false) {
			text = p.appendRow(text, s, at)
			if len(text) < writeSize {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
		s.tags = nil
	}
	return flush()
}

// readingsPerConflict is passed where each tag is read twice or more at every time.
const readingsPerConflict = 3

// checkConflicts refuses tags that are each several, which another column would tell apart.
func (p *Pivoter) checkConflicts() error {
	spare := p.spare()
	if spare == nil || readingsPerConflict*p.conflicts < p.readings {
		return nil
	}
	return note.Fail(note.BadData, "{file}: {readings:reading} differ from another of the same {names} and time; "+
		"if one of {columns} tells them apart, pass it as {@Group}, or as a further column of names in {@Pivot=NAMES,NAMES,VALUES}",
		p.file, p.conflicts, listed(p.Names), listed(spare))
}
