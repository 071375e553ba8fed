package write

import (
	"context"
	"math"
	"slices"

	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sorting"
	"github.com/mercer/mercer/table/internal/transcript"
)

// rows yields what is to be written. It is computed in time order, and put back into the input's.
func (a *Annotation) rows(ctx context.Context, t *transcript.Transcript, yield func(*frame.Batch) error) error {
	computed := func(each func(*frame.Batch) error) error {
		ranks := ranker{from: t}
		return t.Scan(ctx, func(b *frame.Batch) error {
			columns, err := a.columns(b)
			if err != nil {
				return err
			}
			out := &frame.Batch{Len: b.Len, Time: b.Time, Columns: columns}
			*frame.OriginOf(out) = ranks.next(b)
			if a.OmitBlank {
				t.Asides = nil
				out = withNumbers(out, len(a.Keep))
			}
			return each(out)
		})
	}
	place := func(b *frame.Batch) error { return a.interleave(t, b, yield) }
	var err error
	if t.Shuffled {
		err = sorting.Reordered(ctx, sorting.ByInput(), t.Memory, computed, place)
	} else {
		err = computed(place)
	}
	if err != nil {
		return err
	}
	return place(&frame.Batch{})
}

// withNumbers returns the rows that have one in a column.
func withNumbers(b *frame.Batch, column int) *frame.Batch {
	kept := slices.DeleteFunc(frame.Count(make([]int32, b.Len), 0), func(i int32) bool { return math.IsNaN(b.Columns[column].Numbers[i]) })
	if len(kept) == b.Len {
		return b
	}
	return frame.Take(b, kept)
}

// A ranker gives rows their ranks for [sorting.ByInput]. An inserted row has no position in the
// input, so it takes that of the next in time of its series, and a place before or after that row.
type ranker struct {
	from  *transcript.Transcript
	count frame.Place
	last  int64
}

func (r *ranker) next(b *frame.Batch) frame.Origin {
	in := frame.OriginOf(b)
	out := frame.Origin{Walls: in.Walls, Rows: make([]int64, b.Len), Places: make([]frame.Place, b.Len)}
	for i := range b.Len {
		r.count++
		switch {
		case b.Row(i) >= 0:
			out.Rows[i] = b.Row(i)
			if in.Places != nil {
				out.Places[i] = in.Places[i]
			}
		case r.from.NewestFirst:
			out.Rows[i] = ^in.Rows[i]
			out.Places[i] = math.MaxInt64 - r.count
		case r.from.Shuffled:
			out.Rows[i] = ^in.Rows[i]
			out.Places[i] = math.MinInt64 + r.count
		default:
			out.Rows[i] = r.last
		}
		r.last = out.Rows[i]
	}
	return out
}

// interleave yields the batch with the asides that belong among its rows, or if it is empty with
// all that are left.
func (a *Annotation) interleave(t *transcript.Transcript, b *frame.Batch, yield func(*frame.Batch) error) error {
	for len(t.Asides) > 0 {
		next := t.Asides[0]
		above, _ := slices.BinarySearch(frame.OriginOf(b).Rows, next.Before)
		if above == b.Len && b.Len > 0 {
			break
		}
		for _, piece := range []*frame.Batch{b.Slice(0, above), a.asRow(next)} {
			if err := yield(piece); err != nil {
				return err
			}
		}
		b = b.Slice(above, b.Len)
		t.Asides = t.Asides[1:]
	}
	return yield(b)
}

// asRow leaves the computed cells blank.
func (a *Annotation) asRow(aside frame.Aside) *frame.Batch {
	row := &frame.Batch{Len: 1, Columns: make([]frame.Values, len(a.Keep)+len(a.Add))}
	for k := range row.Columns {
		cell := ""
		if k < len(a.Keep) && a.Keep[k] < len(aside.Written) {
			cell = aside.Written[a.Keep[k]]
		}
		frame.SetWritten(&row.Columns[k], []string{cell})
	}
	return row
}
