// Package join gives the samples of a file of labels to the rows of a log.
package join

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/measured"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/settings"
)

// Options say how samples are matched to rows.
type Options struct {
	// Columns names the columns to take from the file of labels.
	Columns []string
	// Group names the column, in both files, that marks separate series.
	Group string
	// Tolerance is how much later than its row a sample may be. 0 is the log's usual step.
	Tolerance time.Duration
	// Delay is how long before its written time each sample was taken.
	Delay time.Duration
	// Span says that each sample is the mean over so long from its time. Columns for its start and end overrule it.
	Span time.Duration
	// LabelTime names the columns that say when, or at which depth or row, each sample was taken.
	LabelTime []string
	// LabelSheet is the name of the workbook's sheet, or its number from 1.
	LabelSheet string
	// Like is a model's schema. The time, sheet and pivot of its labels apply where the file has them.
	Like *frame.Schema
	// AllowNone accepts labels of which none finds a row, as when all are for an earlier log.
	AllowNone bool
	// Read says how the file of labels is read.
	Read settings.Options
}

// Labels reads a file of samples and joins them to the log.
func Labels(ctx context.Context, log frame.Source, path string, options Options) (*Joined, error) {
	if len(options.Columns) == 0 {
		return nil, frame.BadOption("Labels", path, "name the column of labels with {@Targets}")
	}
	if options.Group == "" { // a time alone would not say which of several rows is meant
		var err error
		if options.Group, err = measured.SeriesColumn(ctx, log, options.Columns); err != nil {
			return nil, err
		}
	}
	lab, err := readSheet(ctx, log, path, options)
	if err != nil {
		return nil, ofLabels(err)
	}
	defer lab.file.Close()
	by, err := chooseRule(ctx, log, lab, options)
	if err != nil {
		return nil, err
	}
	samples, err := lab.samples(ctx, log, by)
	if err != nil {
		return nil, err
	}
	j := &Joined{log: log, by: by, file: identity(path, lab, options), schema: *log.Schema()}
	j.schema.Sampling = lab.sampling
	if by.isDaily {
		j.schema.Sampling.Span, j.schema.Sampling.Daily = day, true
	}
	distinct := lab.dropRepeats(samples)
	logged, err := j.match(ctx, distinct)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(options.Read.Pivot, []string{settings.None}) {
		if err := lab.checkMixed(samples, distinct, by); err != nil {
			return nil, err
		}
	}
	byRow := slices.Clone(distinct)
	counts := j.collect(lab, byRow)
	if options.Like == nil {
		if err := j.nameApart(ctx, lab); err != nil {
			return nil, err
		}
	}
	if err := j.addColumns(lab); err != nil {
		return nil, err
	}
	j.Unmatched = lab.without(byRow, j.schema.Sampling)
	counts.repeats = len(samples) - len(distinct)
	if counts.matched == 0 && !options.AllowNone {
		return nil, nothingMatched(lab, by, distinct, logged, options)
	}
	j.report(lab, by, counts)
	return j, nil
}

type counts struct {
	matched int // samples that found a row
	repeats int // samples that were sent again and count once
	means   int // samples that are composites
	shared  int // rows with several samples
}

func (j *Joined) report(lab *sheet, by *rule, n counts) {
	add := func(kind note.Kind, template string, values ...any) {
		j.OwnNotes = append(j.OwnNotes, note.New(kind, template, values...))
	}
	for _, said := range slices.Concat(lab.file.Notes(), lab.notes) {
		said.Template = asLabelOptions.Replace(said.Template)
		j.OwnNotes = append(j.OwnNotes, said)
	}
	add(note.SamplesJoined, "joined {samples:sample} from {file} to the log, {rule}", n.matched, lab.name, by.words)
	if by.isDaily {
		add(note.CompositeLabels, "the samples have dates alone, so each stands for the mean of its day; {@Delay=-8h} would put them at 08:00")
	} else if n.means > 0 {
		add(note.CompositeLabels, "composites, each the mean of the rows in its span: {samples:sample}", n.means)
	}
	if lab.servesAll(by) {
		add(note.SharedLabels, "{file} has no column {group:quoted}, so each sample serves every series", lab.name, by.group)
	}
	if left := j.Unmatched.All(); left.Len > 0 {
		add(note.SamplesUnmatched, "{samples:sample} found no row (first at {place})", left.Len, left.Where(0))
	}
	if n.repeats > 0 {
		add(note.SamplesRepeated, "{samples:sample} sent again counted once", n.repeats)
	}
	if n.shared > 0 {
		add(note.SamplesAveraged, "{rows:row} took the mean of several samples", n.shared)
	}
	own := j.log.Schema().Columns
	for _, at := range j.targets {
		if at < len(own) && own[at].Type == frame.Number {
			add(note.OwnValuesKept, "the log has its own values of {column:quoted}, which stand where no sample replaces them", own[at].Name)
		}
	}
}

func nothingMatched(lab *sheet, by *rule, samples []sample, logged span, options Options) error {
	if len(samples) == 0 {
		return note.Fail(note.BadData, "{file} has no value in {columns}", lab.name, fmt.Sprintf("%q", options.Columns))
	}
	if !by.isTime {
		return note.Fail(note.BadData, "{file}: no sample finds a row {rule}; are these the labels of this log?", lab.name, by.words)
	}
	spelled := func(at int64) string { return time.Unix(0, at).UTC().Format(time.DateTime) }
	return note.Fail(note.BadData, "{file}: no sample finds a row within {tolerance}: the log runs from {start} to {end}, "+
		"and the first sample is at {first}; check the dates, or pass {@LabelTime}, {@Tolerance}, {@Delay} or {@Span}",
		lab.name, phrase.Duration(by.tolerance), spelled(logged.first), spelled(logged.last), spelled(samples[0].key))
}

// identity returns the file of labels, which may be behind the standard input, or nil.
func identity(path string, lab *sheet, options Options) fs.FileInfo {
	if path == "-" {
		return recognise.Identity(cmp.Or[io.Reader](options.Read.Stdin, os.Stdin))
	}
	return lab.file.First().Info
}
