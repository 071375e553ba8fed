package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/decode"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/infer"
	"github.com/mercer/mercer/table/internal/inmemory"
	"github.com/mercer/mercer/table/internal/long"
	"github.com/mercer/mercer/table/internal/profile"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/timeline"
)

// guess reads a long table like a model's by that one's own times, and not by those of its pivot.
func guess(files recognise.Files, s *settings.Parsed) (*infer.Plan, error) {
	if !long.IsLike(frame.Naming(files[0].Names), s.Like) {
		return infer.Guess(files, s)
	}
	like, asLong := *s.Like, *s
	like.Time, like.DateOrder = like.Pivot.Time, like.Pivot.DateOrder
	like.Columns = slices.DeleteFunc(slices.Clone(like.Columns), func(c frame.Column) bool { return !c.IsGroup })
	asLong.Like = &like
	return infer.Guess(files, &asLong)
}

// asLong describes what a plan has seen, for the search for a long table.
func asLong(plan *infer.Plan, seen *tally.Tally, times *timeline.Timeline) long.Table {
	t := long.Table{Schema: &plan.Schema, File: plan.Files[0], Words: make([][]string, len(seen.Columns))}
	for j, column := range plan.Schema.Columns {
		t.Constant = append(t.Constant, seen.Columns[j].Range.Width() == 0)
		for _, w := range seen.Columns[j].Words {
			if column.Type.HoldsStrings() && w.Meaning != sense.Absent {
				t.Words[j] = append(t.Words[j], w.Cell)
			}
		}
	}
	t.Overlaps = timeline.OftenRepeats(times.Repeated, seen.Rows) || times.Backward.Count > 0 && times.Forward > 0
	return t
}

// foresee returns the columns of a long table if its first rows settle them and the order of its dates,
// which spares a survey of all.
func foresee(plan *infer.Plan, s *settings.Parsed) *frame.Pivot {
	mayBeLong := len(s.Pivot) > 1 || s.Like != nil && s.Like.Pivot != nil || s.Like == nil && len(s.Targets) > 0 && !frame.Has(&plan.Schema, s.Targets[0])
	if s.Log != nil || !mayBeLong || len(plan.Parts) > 1 && !plan.FixedOrder {
		return nil
	}
	head, err := plan.TallyHead()
	if err != nil || len(head.Dates) > 0 && !plan.FixedOrder { // the survey meets any error again
		return nil
	}
	return long.Foresee(asLong(plan, head, &timeline.Timeline{}), s)
}

// settingsOfWide are those for the text that a pivoter writes, of which the first column is the time.
func settingsOfWide(s *settings.Parsed, p *long.Pivoter) *settings.Parsed {
	wide := *s
	wide.Time, wide.Pivot = p.Header().Names[:1], []string{settings.None}
	if s.Like != nil && len(s.Like.Time) == 1 && s.Like.Time[0].Column == wide.Time[0] && s.Like.Pivot != nil {
		wide.Time = nil // the model's, which needs no row to show it
	}
	wide.Charset, wide.HeaderLine, wide.DateOrder = nil, settings.FindHeader, ""
	wide.Missing = nil
	for _, code := range s.Missing {
		wide.Missing = append(wide.Missing, strings.TrimPrefix(code, p.Values+"="))
	}
	return &wide
}

// pivot replaces a long table with its wide one.
func (f *File) pivot(ctx context.Context, layout *frame.Pivot, s *settings.Parsed) error {
	plan := f.plan
	p, err := long.New(layout, &plan.Schema, s, plan.Files[0], f.files.DerivedDelimiter())
	if err != nil {
		return err
	}
	seen := tally.New(len(plan.Schema.Columns))
	scan := func(yield func(*frame.Batch) error) error {
		times := plan.NewTimeline()
		times.Mend = false // each tag starts again
		err := plan.TimesOnly().Read(ctx, p.Keep, times, func(piece decode.Piece) error {
			seen.Add(piece.Seen)
			return yield(piece.Batch)
		})
		return cmp.Or(err, plan.CheckTimes(seen))
	}
	var size int64
	for _, file := range f.files {
		size += file.Size()
	}
	text := spool.New(min(s.Share(), long.MostHeld))
	if err := p.Whole(ctx, scan, text, tableformat.UnpackedLimit(size)); err != nil {
		return errors.Join(err, text.Close())
	}
	notes := append(profile.OfLong(plan, seen), p.Notes()...)
	s = settingsOfWide(s, p)
	wide, err := f.files.Derive(ctx, p.Header(), text, s)
	f.files.Close()
	*f = File{files: recognise.Files{wide}, replaced: f.files}
	if err != nil {
		return err
	}
	if err := f.settle(ctx, s); err != nil {
		return err
	}
	f.plan.Schema.Pivot, f.plan.Schema.Logged = new(p.Pivot), plan.Schema.Logged
	// Its series follow each other, which is no fault of the file's.
	f.notes = slices.Concat(notes, slices.DeleteFunc(f.notes, func(n note.Note) bool { return n.Kind == note.RowsSorted }))
	f.profile.Backward = 0
	return nil
}

// A pivoted stream is the wide table of a long one.
type pivoted struct {
	*live
	source *live
	rows   *long.Live
}

// pivoted returns the stream, or its wide table if its first rows show it to be long.
func (l *live) pivoted(s *settings.Parsed) (Stream, error) {
	head, err := l.plan.TallyHead()
	if err != nil {
		return nil, err
	}
	layout, err := long.Find(asLong(l.plan, head, l.times), s)
	switch {
	case err != nil || layout == nil:
		return l, cmp.Or(err, l.plan.UnknownCode)
	case s.Like == nil:
		return nil, note.Fail(note.BadData, "{file}: only a model can say which tags are to come in a long table; save it to a file", l.input.Name)
	}
	p, err := long.New(layout, &l.plan.Schema, s, l.input.Name, recognise.Files{l.input.File}.DerivedDelimiter())
	if err != nil {
		return nil, err
	}
	bare := l.plan.TimesOnly()
	l.times.Mend = false
	rows := p.Live(func() (*frame.Batch, error) {
		piece, err := l.next(bare, p.Keep)
		if err == nil {
			l.times.Follow(piece.Batch)
		}
		return piece.Batch, err
	})
	if l.input.IsLenient() {
		rows.SetAside = l.input.SetAside
	}
	s = settingsOfWide(s, p)
	input, err := l.input.Derive(p.Header(), rows, s)
	if err != nil {
		return nil, err
	}
	wide, err := newLive(l.ended, input, s)
	if err != nil {
		return nil, err
	}
	wide.plan.Schema.Pivot = new(p.Pivot)
	return pivoted{wide, l, rows}, wide.plan.UnknownCode
}

func (p pivoted) Close() error { return p.source.Close() }

func (p pivoted) Notes() note.List {
	return slices.Concat(profile.OfLong(p.source.plan, p.source.seen), p.source.input.AsideNotes(), p.rows.Notes(), p.live.Notes())
}

// Late reads the labels that have come after their rows, if there are any.
func (p pivoted) Late(ctx context.Context) (*inmemory.Table, error) {
	text := p.rows.TakeLate()
	if text == nil {
		return nil, nil
	}
	s := *p.plan.Settings
	s.Stdin, s.Separator, s.HeaderLine, s.Missing = bytes.NewReader(text), p.input.Delimiter, 1, nil
	file, err := Open(ctx, []string{"-"}, &s)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return inmemory.Collect(ctx, file)
}
