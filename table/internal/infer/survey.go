package infer

import (
	"context"

	"github.com/mercer/mercer/table/internal/decode"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/timeline"
)

// A Survey is the outcome of reading every row by a plan.
type Survey struct {
	Seen    *tally.Tally
	Times   *timeline.Timeline
	Fits    bool           // in memory
	Batches []*frame.Batch // if so

	parts []*tally.Tally
}

// mostRevisions ends a plan's swinging between two readings.
const mostRevisions = 4

// Settle surveys the files until the plan agrees with what is in them. The first survey does
// unless the first rows misled.
func (p *Plan) Settle(ctx context.Context) (*Survey, error) {
	found, err := p.survey(ctx)
	for round := 0; err == nil && round < mostRevisions && p.revise(found); round++ {
		found, err = p.survey(ctx)
	}
	if err != nil {
		return nil, err
	}
	for i, part := range p.Parts {
		if err := p.checkMarks(part, found.parts[i]); err != nil {
			return nil, err
		}
	}
	p.findCodes(found.Seen)
	p.markEmpty(found.Seen)
	for j := range p.Schema.Columns {
		p.Schema.Columns[j].Undetected = found.Seen.Columns[j].Senses[sense.Undetected] > 0
	}
	for _, b := range found.Batches {
		p.BlankCodes(b)
	}
	return found, p.check(found.Seen)
}

// CheckHead is Settle for live input, where the first rows are all that there is to go by.
func (p *Plan) CheckHead() error {
	seen, err := p.TallyHead()
	if err != nil {
		return err
	}
	return p.check(seen)
}

// check refuses what could only be read by guessing.
func (p *Plan) check(seen *tally.Tally) error {
	if err := p.CheckTimes(seen); err != nil {
		return err
	}
	return p.checkNumbers(seen)
}

// revise reports whether the rows must be read again.
func (p *Plan) revise(found *Survey) (changed bool) {
	for i, part := range p.Parts {
		changed = p.reviseMarks(part, found.parts[i]) || changed
	}
	changed = p.reviseTypes(found.Seen) || changed
	// Times that were read in the wrong order say nothing of the mending.
	return p.reviseOrder(found.Seen) || p.reviseMending(found.Times) || changed
}

func (p *Plan) survey(ctx context.Context) (*Survey, error) {
	columns := len(p.Schema.Columns)
	found := &Survey{Seen: tally.New(columns), Times: p.NewTimeline(), Fits: true}
	left := budget{room: p.Settings.Share()}
	for _, part := range p.Parts {
		found.parts = append(found.parts, tally.New(columns))
		left.unread += part.Size()
	}
	clear(p.Crowded)
	p.Memory.Open()
	defer p.Memory.Close()
	err := p.Read(ctx, p.Spelled, found.Times, func(piece decode.Piece) error {
		seen := found.parts[piece.Part]
		seen.Add(piece.Seen)
		for j := range p.Crowded {
			if seen.Columns[j].IsCrowded() {
				p.Crowded[j].Store(true)
			}
		}
		found.Fits = found.Fits && left.spend(piece)
		if found.Fits {
			found.Batches = append(found.Batches, piece.Batch)
		} else {
			found.Batches = nil
			p.Memory.Close()
		}
		return nil
	})
	for _, seen := range found.parts {
		found.Seen.Add(seen)
	}
	return found, err
}

// A budget is the bytes of memory that are left, and those of the files that are yet to fit in it.
type budget struct{ room, unread int64 }

// spend reports whether all rows may still fit. Giving up as soon as that is hopeless spares the memory.
func (b *budget) spend(piece decode.Piece) bool {
	const (
		hope        = 0.5      // later rows may take this share of what these do
		leastLength = 64 << 10 // a shorter piece says little of the rest
	)
	b.room -= piece.Bytes
	b.unread = max(0, b.unread-piece.Length)
	return float64(b.room) >= hope*float64(b.unread)*float64(piece.Bytes)/float64(max(piece.Length, leastLength))
}
