package join

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/read"
	"github.com/mercer/mercer/table/internal/settings"
)

// readings lists the ways to read a file of labels, to be tried until the file has what one names.
// What a model remembers may be absent from it, and so may a pivot that was meant for the log.
func readings(log *frame.Schema, options Options) []settings.Options {
	given := options.Read
	given.Sheet = cmp.Or(options.LabelSheet, given.Sheet)
	if len(options.LabelTime) > 0 {
		given.Time = options.LabelTime
	}
	var offered frame.Sampling
	if options.Like != nil {
		offered = options.Like.Sampling
	}
	isLogLong := log.Pivot != nil || options.Like != nil && options.Like.Pivot != nil
	if isLogLong && len(given.Pivot) > 0 {
		offered.Pivot, given.Pivot = strings.Join(given.Pivot, ","), nil
	}
	all := []settings.Options{given}
	offer := func(value string, isGiven bool, set func(*settings.Options)) {
		if value == "" || isGiven {
			return
		}
		with := slices.Clone(all)
		for i := range with {
			set(&with[i])
		}
		all = append(with, all...)
	}
	offer(offered.Pivot, len(given.Pivot) > 0, func(o *settings.Options) { o.Pivot = []string{offered.Pivot} })
	offer(offered.Time, len(given.Time) > 0, func(o *settings.Options) { o.Time = []string{offered.Time} })
	offer(offered.Sheet, given.Sheet != "", func(o *settings.Options) { o.Sheet = offered.Sheet })
	return all
}

// A replay keeps what it reads, so that piped labels can be read again in another way.
type replay struct {
	from io.Reader
	kept []byte
	at   int
}

func (r *replay) Read(p []byte) (n int, err error) {
	if r.at < len(r.kept) {
		n = copy(p, r.kept[r.at:])
	} else {
		n, err = r.from.Read(p)
		r.kept = append(r.kept, p[:n]...)
	}
	r.at += n
	return n, err
}

// samplingOf is what a model remembers of how its labels were read and joined.
func samplingOf(given settings.Options, options Options) frame.Sampling {
	return frame.Sampling{
		Delay: options.Delay, Tolerance: options.Tolerance, Span: options.Span,
		Time: strings.Join(given.Time, ","), Sheet: given.Sheet, Pivot: strings.Join(given.Pivot, ","),
	}
}

// settingsFor reads the group as the log does, and the dates so that they fall within the log.
func settingsFor(log frame.Source, given settings.Options, options Options) (*settings.Parsed, error) {
	if j := frame.Index(log.Schema(), options.Group); j >= 0 && log.Schema().Columns[j].Type.HoldsStrings() {
		given.Group = options.Group
	}
	given.Targets = slices.Clone(options.Columns)
	for _, name := range options.Columns {
		if plain, found := strings.CutSuffix(name, labSuffix); found {
			given.Targets = append(given.Targets, plain)
		}
	}
	s, err := settings.Parse(given)
	if err != nil {
		return nil, err
	}
	s.Log = log.Schema()
	if options.Like != nil && options.Like.HasTime() { // so that the same column is chosen as for the fit
		s.Log = options.Like
	}
	if f, ok := log.(*read.File); ok && f.Profile().Start != nil {
		s.During = &settings.Period{Start: f.Profile().Start.UnixNano(), End: f.Profile().End.UnixNano()}
	}
	return s, nil
}

// takeKey returns the column that was named as the time if the log's rows have it as a number, or
// have no time. The file is then read without one.
func takeKey(log *frame.Schema, s *settings.Parsed) string {
	if len(s.Time) != 1 || s.Time[0] == settings.None {
		return ""
	}
	key := s.Time[0]
	if j := frame.Index(log, key); log.HasTime() && (j < 0 || log.Columns[j].Type != frame.Number) {
		return ""
	}
	s.Time = []string{settings.None}
	return key
}

// asLabelOptions turns the options that a message names for a log into those for a file of labels.
var asLabelOptions = strings.NewReplacer("{@Time", "{@LabelTime", "{@Sheet", "{@LabelSheet")

// ofLabels does that to an error of reading.
func ofLabels(err error) error {
	if option, ok := errors.AsType[*frame.OptionError](err); ok && (option.Option == "Time" || option.Option == "Sheet") {
		return &frame.OptionError{Option: "Label" + option.Option, Value: option.Value, Problem: option.Problem}
	}
	if cell, ok := errors.AsType[*frame.CellError](err); ok {
		cell.Remedy.Template = asLabelOptions.Replace(cell.Remedy.Template)
	} else if plain, ok := errors.AsType[*note.Error](err); ok && asLabelOptions.Replace(plain.Template) != plain.Template {
		plain.Template = asLabelOptions.Replace(plain.Template)
	}
	return err
}
