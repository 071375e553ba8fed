package table

import "context"

// A survey is the outcome of reading every row by a plan.
type survey struct {
	seen    *tally
	parts   []*tally
	times   *timeline
	batches []*Batch // if all fit in memory
	fits    bool
}

// settle surveys the files until the plan agrees with what is in them. The first survey does
// unless the first rows misled.
func (p *plan) settle(ctx context.Context) (*survey, error) {
	for round := 0; ; round++ {
		found, err := p.survey(ctx)
		if err != nil {
			return nil, err
		}
		changed := false
		if round < 4 {
			for i, part := range p.parts {
				changed = p.reviseMarks(part, found.parts[i]) || changed
			}
			changed = p.reviseTypes(found.seen) || changed
			changed = p.reviseOrder(found.seen) || p.reviseMending(found.times) || changed
		}
		if changed {
			continue
		}
		for i, part := range p.parts {
			if err := p.checkMarks(part, found.parts[i]); err != nil {
				return nil, err
			}
		}
		p.seen = found.seen
		p.findCodes(found.seen)
		p.markEmpty(found.seen)
		return found, p.check(found.seen)
	}
}

// markEmpty finds the columns that hold nothing but codes.
func (p *plan) markEmpty(seen *tally) {
	for j := range p.schema.Columns {
		column := &p.schema.Columns[j]
		if _, n := seen.columns[j].values(column); n == 0 && column.Type == Number && !p.fixedType[j] {
			column.Type = Empty
		}
	}
}

func (p *plan) survey(ctx context.Context) (*survey, error) {
	columns := len(p.schema.Columns)
	found := &survey{seen: newTally(columns), times: p.newTimeline(), fits: true}
	for range p.parts {
		found.parts = append(found.parts, newTally(columns))
	}
	room, unread := share(p.MaxMemory), int64(0)
	for _, part := range p.parts {
		unread += part.content.Size()
	}
	clear(p.crowded)
	p.memory.Open()
	defer p.memory.Close()
	err := p.read(ctx, p.spelled, found.times, func(d decoded) error {
		found.parts[d.part].add(d.seen)
		for j := range p.crowded {
			if len(found.parts[d.part].columns[j].words) == mostWords {
				p.crowded[j].Store(true)
			}
		}
		room, unread = room-d.bytes, max(0, unread-d.length)
		// Giving up as soon as it is clearly hopeless spares the memory.
		if !found.fits || float64(room) < 0.5*float64(unread)*float64(d.bytes)/float64(max(d.length, 64<<10)) {
			found.batches, found.fits = nil, false
			p.memory.Close()
		} else {
			found.batches = append(found.batches, d.batch)
		}
		return nil
	})
	for _, seen := range found.parts {
		found.seen.add(seen)
	}
	return found, err
}
