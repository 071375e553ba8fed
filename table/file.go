package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/tableformat"
)

// A File is a [Source] that reads one file, or several as one log. If they are small it holds
// their values. If not, it reads them again for each scan, or their sorted copy on disk.
type File struct {
	plan    *plan
	profile *Profile
	order   order // nil if the rows are yielded as they come
	fits    bool
	held    []*Batch // if the rows fit
	sorted  *sorter  // if they are too many and out of order

	newestFirst bool
	mended      bool // some times are not those that were written
}

// Open reads the files once through, to settle how they are to be read. The path "-" is the
// standard input. The format of each file is found from its content. The caller must call Close.
func Open(ctx context.Context, paths []string, options Options) (*File, error) {
	s, err := options.parse()
	if err != nil {
		return nil, err
	}
	return open(ctx, paths, s)
}

func open(ctx context.Context, paths []string, s *settings) (*File, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file to read")
	}
	var parts []*part
	for _, path := range paths {
		p := &part{}
		parts = append(parts, p)
		if err := p.open(ctx, path, s); err != nil {
			closeParts(parts)
			return nil, err
		}
	}
	return openParts(ctx, parts, s)
}

func openParts(ctx context.Context, parts []*part, s *settings) (_ *File, err error) {
	f := &File{}
	defer func() {
		if err != nil {
			closeParts(parts)
			f.sorted.close()
		}
	}()
	for number, p := range parts {
		if err := p.start(ctx, s); err != nil {
			return nil, inFile(p.name, err)
		}
		if number > 0 && p.columnar != nil { // many files would hold many blocks
			p.columnar.Release()
		}
	}
	if f.plan, err = newPlan(parts, s); err != nil {
		return nil, err
	}
	found, err := f.plan.settle(ctx)
	if err != nil {
		return nil, err
	}
	sortedTimes, err := f.arrange(ctx, found)
	if err != nil {
		return nil, err
	}
	f.profile = f.plan.describe(found.seen, found.times, sortedTimes)
	return f, nil
}

func closeParts(parts []*part) {
	for _, p := range parts {
		p.close()
	}
}

// arrange keeps the rows if they fit and sorts them if they need it. It returns their times as
// Scan will yield them.
func (f *File) arrange(ctx context.Context, found *survey) (*timeline, error) {
	for _, b := range found.batches {
		blankCodes(b, f.Schema())
	}
	f.held, f.fits = found.batches, found.fits
	f.mended = found.times.midnights.count+found.times.fallbacks.count > 0
	if f.fits && found.seen.rows <= int64(batchRows(len(found.seen.columns))) { // so that no scan need copy
		f.held = []*Batch{concatenated(f.held)}
	}
	if found.times.backward.count == 0 {
		return found.times, nil
	}
	f.newestFirst = found.times.newestFirst()
	f.order = byTime(f.newestFirst)
	if found.fits {
		f.held, found.batches = []*Batch{sorted(concatenated(f.held), f.order)}, nil
	} else {
		f.sorted = newSorter(f.order, share(f.plan.MaxMemory))
		if err := f.plan.read(ctx, nil, f.plan.newTimeline(), func(d decoded) error { return f.sorted.add(d.batch) }); err != nil {
			return nil, err
		}
	}
	times := &timeline{}
	return times, f.Scan(ctx, func(b *Batch) error {
		times.follow(b)
		return nil
	})
}

// Schema describes the columns.
func (f *File) Schema() *Schema { return &f.plan.schema }

// Profile describes the content, and how it was read.
func (f *File) Profile() *Profile { return f.profile }

// Scan yields the rows in time order.
func (f *File) Scan(ctx context.Context, yield func(*Batch) error) error {
	return inBatches(ctx, func(piece func(*Batch) error) error { return f.pieces(ctx, nil, piece) }, yield)
}

// pieces yields batches of any size. Of the cells that are held as written, they have those that keep marks.
func (f *File) pieces(ctx context.Context, keep []bool, yield func(*Batch) error) error {
	if f.sorted != nil {
		return f.sorted.scan(ctx, yield)
	} else if !f.fits {
		return f.reread(ctx, nil, func(d decoded) error { return yield(d.batch) })
	}
	for _, b := range f.held {
		b = b.Slice(0, b.Len)
		for j := range b.Columns {
			if keep == nil || !keep[j] {
				b.Columns[j].written = nil
			}
		}
		if err := yield(b); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) reread(ctx context.Context, keep []bool, yield func(decoded) error) error {
	var rows int64
	err := f.plan.read(ctx, keep, f.plan.newTimeline(), func(d decoded) error {
		rows += int64(d.batch.Len)
		return yield(d)
	})
	if err == nil && rows != f.profile.Rows {
		return fmt.Errorf("%s changed while it was being read; work on a copy", phrase.List(f.plan.files, 3))
	}
	return err
}

func (f *File) transcribe(asked request) *transcript {
	t := f.plan.transcript()
	t.shuffled, t.newestFirst = f.order != nil, f.newestFirst
	keep, mustRead := make([]bool, len(t.columns)), false
	for j, copied := range asked.columns {
		keep[j] = copied && !f.valuesSuffice(j, t.columns[j].stored, asked.toText)
		isHeld := f.fits && f.plan.spelled != nil && f.plan.spelled[j] && f.plan.seen.untimed.count == 0
		mustRead = mustRead || keep[j] && !isHeld
	}
	t.scan = func(ctx context.Context, yield func(*Batch) error) error {
		read := func(each func(*Batch) error) error {
			return f.reread(ctx, keep, func(d decoded) error {
				t.asides = append(t.asides, d.seen.asides...)
				return each(d.batch)
			})
		}
		scan := func(piece func(*Batch) error) error {
			switch {
			case !mustRead:
				return f.pieces(ctx, keep, piece)
			case f.order == nil:
				return read(piece)
			}
			return reordered(ctx, f.order, t.memory, read, piece)
		}
		if asked.columns == nil {
			return inBatches(ctx, scan, yield)
		}
		return inBatchesOf(ctx, 512, scan, yield) // what is written does not depend on where batches end
	}
	return t
}

// valuesSuffice reports whether column j comes out the same if it is written from its values, and
// not from its cells. Text that goes to text never does, as it has its own spelling.
func (f *File) valuesSuffice(j int, stored tableformat.Kind, toText bool) bool {
	p := f.plan
	column, c := &p.schema.Columns[j], &p.seen.columns[j]
	switch {
	case len(p.parts) > 1 || toText && p.parts[0].columnar == nil || p.seen.untimed.count > 0 || c.respelled:
		return false
	case column.Type == Time:
		return len(p.schema.Time) == 1 && p.schema.HasCalendar() && stored.IsTime() && !f.mended
	case column.Type.HoldsStrings():
		return c.senses[senseAbsent] == 0
	}
	return len(c.words) == 0 && !slices.ContainsFunc(column.Missing, func(code float64) bool { return c.codes[code] > 0 })
}

// Close releases the files, and any temporary copy.
func (f *File) Close() error {
	closeParts(f.plan.parts)
	f.sorted.close()
	return nil
}
