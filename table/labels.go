package table

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
)

// LabelOptions say how [JoinLabels] matches samples to rows.
type LabelOptions struct {
	// Columns names the columns to take from the file of labels.
	Columns []string
	// Group names the column, in both files, that marks separate series.
	Group string
	// Tolerance is how much later than its row a sample may be. 0 is the log's usual step.
	Tolerance time.Duration
	// Delay is how long before its written time each sample was taken.
	Delay time.Duration
	// AllowNone accepts labels of which none finds a row, as when all are for an earlier log.
	AllowNone bool
	// Read says how the file of labels is read.
	Read Options
}

// A Joined is a log with labels from another file. A column that the log lacked comes last.
type Joined struct {
	// Unmatched holds the samples that found no row, in the columns of their file, less the delay.
	Unmatched *Table
	// Notes says in plain words how the labels were read and joined.
	Notes []string

	log     Source
	file    fs.FileInfo
	schema  Schema
	targets []int   // in the schema
	labels  []label // in the order of a scan
	matched int     // samples that found a row
	repeats int     // samples that were sent again and count once
}

// A label is the values for one row.
type label struct {
	position int64
	values   []float64
}

// JoinLabels reads a file of samples and gives each to the last row of the log at or before its
// time. If either file has no times, a column of whole numbers names the rows: by the values of the
// log's column of that name, or else by counting from 1. Differing samples for one row are averaged,
// and replace any value that the log has there.
func JoinLabels(ctx context.Context, log Source, path string, options LabelOptions) (*Joined, error) {
	if len(options.Columns) == 0 {
		return nil, &OptionError{"labels", path, "name the column of labels with --target"}
	}
	file, err := openLabels(ctx, log, path, options)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := newMatching(ctx, log, file, options)
	if err != nil {
		return nil, err
	}
	j := &Joined{log: log, file: file.plan.parts[0].info, schema: *log.Schema(), Notes: file.profile.Notes}
	if err := j.addColumns(file.Schema(), m.columns); err != nil {
		return nil, err
	}
	j.repeats = m.dropRepeats()
	if err := m.match(ctx, log); err != nil {
		return nil, err
	}
	shared := j.collect(m)
	if j.matched == 0 && !options.AllowNone {
		return nil, m.nothingMatched()
	}
	j.report(m, shared)
	return j, nil
}

func openLabels(ctx context.Context, log Source, path string, options LabelOptions) (*File, error) {
	if j := log.Schema().index(options.Group); j >= 0 && log.Schema().Columns[j].Type.HoldsStrings() {
		options.Read.Group = options.Group
	}
	s, err := options.Read.parse()
	if err != nil {
		return nil, err
	}
	s.samples = true
	if f, ok := log.(*File); ok {
		s.during = f.profile
	}
	return open(ctx, []string{path}, s)
}

func (j *Joined) addColumns(from *Schema, columns []int) error {
	j.schema.Columns = slices.Clone(j.schema.Columns)
	for _, k := range columns {
		name := from.Columns[k].Name
		at := j.schema.index(name)
		if at < 0 {
			at, j.schema.Columns = len(j.schema.Columns), append(j.schema.Columns, Column{Name: name, Type: Number, Joined: true})
		}
		if !j.schema.Columns[at].Type.HoldsNumbers() {
			return fmt.Errorf("the log also has a column %q, which does not hold numbers; rename one of them", name)
		}
		j.schema.Columns[at].Type, j.targets = Number, append(j.targets, at)
	}
	return nil
}

// collect averages the samples of each row, and returns how many rows have several.
func (j *Joined) collect(m *matching) (shared int) {
	slices.SortStableFunc(m.samples, func(a, b sample) int { return cmp.Compare(a.position, b.position) })
	var unmatched []int32
	for rest := m.samples; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].position == rest[0].position {
			n++
		}
		same := rest[:n]
		if rest = rest[n:]; same[0].position < 0 {
			for _, s := range same {
				unmatched = append(unmatched, s.row)
			}
			continue
		}
		l, most := label{position: same[0].position}, 0
		for _, k := range m.columns {
			mean, count := meanOf(m.all.Columns[k].Numbers, same)
			l.values, most = append(l.values, mean), max(most, count)
		}
		if j.labels, j.matched = append(j.labels, l), j.matched+n; most > 1 {
			shared++
		}
	}
	slices.Sort(unmatched)
	j.Unmatched = &Table{schema: m.schema, all: m.all.take(unmatched)}
	for i := range j.Unmatched.all.Time {
		if j.Unmatched.all.Time[i] -= int64(m.Delay); j.Unmatched.all.wall != nil {
			j.Unmatched.all.wall[i] -= int64(m.Delay)
		}
	}
	return shared
}

func meanOf(numbers []float64, samples []sample) (mean float64, count int) {
	for _, s := range samples {
		if x := numbers[s.row]; !math.IsNaN(x) {
			count++
			mean += (x - mean) / float64(count)
		}
	}
	if count == 0 {
		return math.NaN(), 0
	}
	return mean, count
}

func (j *Joined) report(m *matching, shared int) {
	n := notes{list: j.Notes}
	n.add("joined %s from %s to the log, %s", phrase.Counted(int64(j.matched), "sample"), m.name, m.rule)
	if left := j.Unmatched.all; left.Len > 0 {
		n.add("%s found no row (first at %s)", phrase.Counted(int64(left.Len), "sample"), left.Where(0))
	}
	if j.repeats > 0 {
		n.add("%s sent again counted once", phrase.Counted(int64(j.repeats), "sample"))
	}
	if shared > 0 {
		n.add("%s took the mean of several samples", phrase.Counted(int64(shared), "row"))
	}
	for _, at := range j.targets {
		if own := j.log.Schema().Columns; at < len(own) && own[at].Type == Number {
			n.add("the log has its own values of %q, which stand where no sample replaces them", own[at].Name)
		}
	}
	j.Notes = n.list
}

// Schema describes the columns.
func (j *Joined) Schema() *Schema { return &j.schema }

// Scan yields the rows in time order.
func (j *Joined) Scan(ctx context.Context, yield func(*Batch) error) error {
	return j.transcribe(request{}).scan(ctx, yield)
}

func (j *Joined) transcribe(asked request) *transcript {
	own := len(j.log.Schema().Columns)
	asked.columns = asked.columns[:min(own, len(asked.columns))]
	t := transcribe(j.log, asked)
	t.columns = append(t.columns, newTranscript(&j.schema).columns[own:]...)
	for _, at := range j.targets {
		t.columns[at].stored = storedKind(Number)
	}
	t.inputs = append(t.inputs, j.file)
	scan := t.scan
	t.scan = func(ctx context.Context, yield func(*Batch) error) error {
		rest, position := j.labels, int64(0)
		return scan(ctx, func(b *Batch) error {
			n, _ := slices.BinarySearchFunc(rest, position+int64(b.Len), func(l label, end int64) int { return cmp.Compare(l.position, end) })
			labelled := j.label(b, rest[:n], position, t.dialect)
			rest, position = rest[n:], position+int64(b.Len)
			return yield(labelled)
		})
	}
	return t
}

// label returns a copy of the batch, which starts at the given position, with the labels in it.
func (j *Joined) label(b *Batch, labels []label, start int64, d dialect) *Batch {
	b = b.Slice(0, b.Len)
	for len(b.Columns) < len(j.schema.Columns) {
		b.Columns = append(b.Columns, Values{Numbers: linalg.Filled(b.Len, math.NaN())})
	}
	for k, at := range j.targets {
		v := &b.Columns[at]
		v.Numbers, v.written = slices.Clone(v.Numbers), slices.Clone(v.written)
		for _, l := range labels {
			if x, i := l.values[k], l.position-start; !math.IsNaN(x) {
				if v.Numbers[i] = x; v.written != nil {
					v.written[i] = string(d.appendNumber(nil, x))
				}
			}
		}
	}
	return b
}
