package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	for _, p := range parts {
		if err := p.start(s); err != nil {
			return nil, inFile(p.name, err)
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
	if f.fits && found.seen.rows <= int64(batchRows(len(found.seen.columns))) { // so that no scan need copy
		f.held = []*Batch{concatenated(f.held)}
	}
	if found.times.backward.count == 0 || f.plan.KeepOrder {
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
	return inBatches(ctx, func(piece func(*Batch) error) error {
		switch {
		case f.fits:
			for _, b := range f.held {
				if err := piece(b); err != nil {
					return err
				}
			}
			return nil
		case f.sorted != nil:
			return f.sorted.scan(ctx, piece)
		}
		return f.reread(ctx, nil, func(d decoded) error { return piece(d.batch) })
	}, yield)
}

func (f *File) reread(ctx context.Context, keep []bool, yield func(decoded) error) error {
	var rows int64
	err := f.plan.read(ctx, keep, f.plan.newTimeline(), func(d decoded) error {
		rows += int64(d.batch.Len)
		return yield(d)
	})
	if err == nil && rows != f.profile.Rows {
		return fmt.Errorf("%s changed while it was being read; work on a copy", listed(f.plan.files, 3))
	}
	return err
}

func (f *File) transcribe(keep []bool) *transcript {
	t := f.plan.transcript()
	t.scan, t.shuffled, t.newestFirst = f.Scan, f.order != nil, f.newestFirst
	if !slices.Contains(keep, true) {
		return t
	}
	t.scan = func(ctx context.Context, yield func(*Batch) error) error {
		return inBatches(ctx, func(piece func(*Batch) error) error {
			read := func(each func(*Batch) error) error {
				return f.reread(ctx, keep, func(d decoded) error {
					t.asides = append(t.asides, d.seen.asides...)
					return each(d.batch)
				})
			}
			if f.order == nil {
				return read(piece)
			}
			return reordered(ctx, f.order, t.memory, read, piece)
		}, yield)
	}
	return t
}

// Close releases the files, and any temporary copy.
func (f *File) Close() error {
	closeParts(f.plan.parts)
	f.sorted.close()
	return nil
}
