// Package read makes sources of files and of live input. It takes them through the steps in turn:
// recognise, infer, decode, sort and describe.
package read

import (
	"context"
	"math"
	"time"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/decode"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/infer"
	"github.com/mercer/mercer/table/internal/long"
	"github.com/mercer/mercer/table/internal/profile"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/sorting"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/timeline"
)

// A File reads one file, or several as one log. If they are small it holds their values. If not,
// it reads them again for each scan, or their sorted copy on disk.
type File struct {
	files   recognise.Files
	plan    *infer.Plan
	seen    *tally.Tally
	filed   *timeline.Timeline // the times as the files have them
	profile *profile.Profile
	notes   note.List

	replaced recognise.Files // that held the long table of which this is the pivot
	layout   *frame.Pivot    // of labels in a long table, which is left as it is

	order  sorting.Order // nil if the rows are yielded as they come
	fits   bool
	held   []*frame.Batch  // if the rows fit
	sorted *sorting.Sorter // if they are too many and out of order
}

// Open reads the files once through, to settle how they are to be read. The caller must call Close.
func Open(ctx context.Context, paths []string, s *settings.Parsed) (*File, error) {
	files, err := recognise.Open(ctx, paths, s)
	if err != nil {
		return nil, err
	}
	return openRecognised(ctx, files, s)
}

func openRecognised(ctx context.Context, files recognise.Files, s *settings.Parsed) (*File, error) {
	f := &File{files: files}
	if err := f.settle(ctx, s); err != nil {
		f.Close()
		return nil, err
	}
	f.profile.Notes = f.notes.Spell(note.InGo)
	return f, nil
}

func (f *File) settle(ctx context.Context, s *settings.Parsed) (err error) {
	if f.plan, err = guess(f.files, s); err != nil {
		return err
	}
	if layout := foresee(f.plan, s); layout != nil {
		return f.pivot(ctx, layout, s)
	}
	found, err := f.plan.Settle(ctx)
	if err != nil {
		return err
	}
	f.seen = found.Seen
	table := asLong(f.plan, found.Seen, found.Times)
	if f.layout, err = long.Find(table, s); err != nil {
		return err
	}
	if f.layout != nil && s.Log == nil {
		return f.pivot(ctx, f.layout, s)
	}
	if f.plan.UnknownCode != nil {
		return f.plan.UnknownCode
	}
	f.filed = found.Times
	f.fits = found.Fits
	f.held = found.Batches
	if f.fits && f.seen.Rows <= int64(frame.BatchRows(len(f.seen.Columns))) { // so that no scan need copy
		f.held = []*frame.Batch{frame.Concat(f.held)}
	}
	yielded := f.filed
	if f.filed.Backward.Count > 0 {
		if yielded, err = f.sort(ctx); err != nil {
			return err
		}
	}
	f.profile, f.notes = profile.Describe(f.plan, f.seen, f.filed, yielded)
	if layout := table.Suspect(s.Group); layout != nil && len(s.Targets)+len(s.Pivot) == 0 && s.Like == nil {
		f.notes.Add(note.Pivoted, "this looks like a long table; {@Pivot} {columns:quoted} shows a column for each tag", layout.Names[0]+","+layout.Values)
	}
	return nil
}

// sort puts the rows in time order, and returns their times as Scan will yield them.
func (f *File) sort(ctx context.Context) (*timeline.Timeline, error) {
	f.order = sorting.ByTime(f.filed.IsNewestFirst())
	if f.fits {
		f.held = []*frame.Batch{frame.Concat(f.held)} // which frees the pieces before the next copy
		f.held[0] = sorting.Sorted(f.order, f.held[0])
	} else {
		f.sorted = sorting.NewSorter(f.order, f.plan.Settings.Share())
		add := func(piece decode.Piece) error { return f.sorted.Add(piece.Batch) }
		if err := f.plan.Read(ctx, nil, f.plan.NewTimeline(), add); err != nil {
			return nil, err
		}
	}
	times := &timeline.Timeline{}
	return times, f.Scan(ctx, func(b *frame.Batch) error {
		times.Follow(b)
		return nil
	})
}

// Schema describes the columns.
func (f *File) Schema() *frame.Schema { return &f.plan.Schema }

// Profile describes the content, and how it was read.
func (f *File) Profile() *profile.Profile { return f.profile }

// Notes says what was skipped, repaired or read as missing.
func (f *File) Notes() note.List { return f.notes }

// First returns the first of the files.
func (f *File) First() *recognise.File { return f.files[0] }

// Layout returns the columns of labels that are a long table, or nil.
func (f *File) Layout() *frame.Pivot { return f.layout }

// FirstCells returns those of column j, cleaned.
func (f *File) FirstCells(j int) [][]byte {
	_, samples := f.plan.FirstRows()
	return samples[j].Cells
}

// HasZone reports whether the times are instants, and not readings of a local clock.
func (f *File) HasZone() bool { return f.plan.HasZone() }

// HasBlankRows reports whether any was skipped.
func (f *File) HasBlankRows() bool { return f.seen.BlankRows.Count > 0 }

// MedianStep is the profile's step.
func (f *File) MedianStep() time.Duration {
	return time.Duration(math.Round(f.profile.Step * float64(time.Second)))
}

// Scan yields the rows in time order.
func (f *File) Scan(ctx context.Context, yield func(*frame.Batch) error) error {
	return frame.InBatches(ctx, func(piece func(*frame.Batch) error) error { return f.ScanPieces(ctx, piece) }, yield)
}

// ScanPieces is Scan with batches of any size, which spares copying them.
func (f *File) ScanPieces(ctx context.Context, yield func(*frame.Batch) error) error {
	return f.pieces(ctx, nil, yield)
}

// pieces is ScanPieces with those of the cells that are held as written that keep marks.
func (f *File) pieces(ctx context.Context, keep []bool, yield func(*frame.Batch) error) error {
	if f.sorted != nil {
		return f.sorted.Scan(ctx, yield)
	}
	if !f.fits {
		return f.reread(ctx, nil, func(piece decode.Piece) error { return yield(piece.Batch) })
	}
	for _, b := range f.held {
		b = b.Slice(0, b.Len)
		for j := range b.Columns {
			if keep == nil || !keep[j] {
				frame.SetWritten(&b.Columns[j], nil)
			}
		}
		if err := yield(b); err != nil {
			return err
		}
	}
	return nil
}

// mostNamed is how many files a message names.
const mostNamed = 3

func (f *File) reread(ctx context.Context, keep []bool, yield func(decode.Piece) error) error {
	var rows int64
	err := f.plan.Read(ctx, keep, f.plan.NewTimeline(), func(piece decode.Piece) error {
		rows += int64(piece.Batch.Len)
		return yield(piece)
	})
	if err == nil && rows != f.seen.Rows {
		return note.Fail(note.BadData, "{files} changed while it was being read; work on a copy", phrase.List(f.plan.Files, mostNamed))
	}
	return err
}

// Close releases the files, and any temporary copy.
func (f *File) Close() {
	f.files.Close()
	f.sorted.Close()
}
