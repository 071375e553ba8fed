package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A matching finds the row of a log for each sample in a file of labels.
type matching struct {
	LabelOptions
	name    string
	schema  *Schema
	all     *Batch
	columns []int // of the labels
	samples []sample
	group   grouping // in the log
	keyOf   keyFunc  // of the log's rows
	byTime  bool
	rule    string // in words
	span    [2]int64
}

// A keyFunc gives the time or the number by which row i is matched.
type keyFunc func(b *Batch, i int) int64

const noKey = math.MinInt64

type sample struct {
	series   string
	key      int64
	row      int32 // in the file of labels
	position int64 // of its row in a scan of the log, or -1
}

func newMatching(ctx context.Context, log Source, file *File, options LabelOptions) (*matching, error) {
	whole, err := Collect(ctx, file)
	if err != nil {
		return nil, err
	}
	m := &matching{LabelOptions: options, name: file.plan.files[0], schema: file.Schema(), all: whole.all}
	if m.columns, err = m.schema.findAll(options.Columns); err != nil {
		return nil, inFile(m.name, err)
	}
	for _, k := range m.columns {
		if !m.schema.Columns[k].Type.HoldsNumbers() {
			return nil, fmt.Errorf("%s: column %q does not hold numbers, so it cannot give labels", m.name, m.schema.Columns[k].Name)
		}
	}
	if m.group, err = findGrouping(log.Schema(), m.Group); err != nil {
		return nil, err
	}
	var keyOf keyFunc
	if m.byTime = log.Schema().HasTime() && m.schema.HasTime(); m.byTime {
		keyOf, err = m.keysByTime(ctx, log, file)
	} else {
		keyOf, err = m.keysByNumber(log, file)
	}
	if err != nil {
		return nil, err
	}
	series, err := findGrouping(m.schema, m.Group)
	if err != nil {
		return nil, inFile(m.name, err)
	}
	for i := range m.all.Len {
		if slices.ContainsFunc(m.columns, func(k int) bool { return !m.all.Columns[k].IsMissing(i) }) {
			m.samples = append(m.samples, sample{series.of(m.all, i), keyOf(m.all, i), int32(i), -1})
		}
	}
	return m, nil
}

// keysByTime compares instants if both files have zones, and otherwise what their clocks showed.
func (m *matching) keysByTime(ctx context.Context, log Source, file *File) (_ keyFunc, err error) {
	if m.Tolerance < 0 {
		return nil, &OptionError{"label-tolerance", m.Tolerance.String(), "it cannot be negative"}
	} else if m.Tolerance == 0 {
		m.Tolerance, err = m.group.usualStep(ctx, log)
	}
	m.keyOf, m.rule = (*Batch).Wall, "each to the last row at or before it, within "+spoken(m.Tolerance)
	if f, isFile := log.(*File); file.plan.hasZone() && (!isFile || f.plan.hasZone()) {
		m.keyOf = func(b *Batch, i int) int64 { return b.Time[i] }
	}
	if m.Delay != 0 {
		m.rule += ", after a delay of " + spoken(m.Delay)
	}
	return func(b *Batch, i int) int64 { return m.keyOf(b, i) - int64(m.Delay) }, err
}

func (m *matching) keysByNumber(log Source, file *File) (keyFunc, error) {
	const problem = "it needs times in both the log and the labels"
	if m.Delay != 0 {
		return nil, &OptionError{"label-delay", m.Delay.String(), problem}
	} else if m.Tolerance != 0 {
		return nil, &OptionError{"label-tolerance", m.Tolerance.String(), problem}
	}
	k := m.keyColumn(log.Schema())
	if k >= 0 {
		name := m.schema.Columns[k].Name
		if j := log.Schema().index(name); j >= 0 {
			m.keyOf, m.rule = numberIn(j), fmt.Sprintf("by the values of %q", name)
			return numberIn(k), nil
		}
	}
	m.keyOf, m.Group, m.group = (*Batch).Row, "", -1
	if k >= 0 {
		first := int64(1)
		if slices.Contains(m.all.Columns[k].Numbers, 0) {
			first = 0
		}
		m.rule = fmt.Sprintf("by the row numbers in %q, counted from %d", m.schema.Columns[k].Name, first)
		return func(b *Batch, i int) int64 { return numberIn(k)(b, i) - first }, nil
	}
	// Blank lines keep a sample's place, except at the end, where they are easily lost.
	start := file.plan.parts[0].dataLine
	f, isFile := log.(*File)
	if sparse := slices.ContainsFunc(m.all.Columns[m.columns[0]].Numbers, math.IsNaN) || file.plan.seen.blankRows.count > 0; !m.schema.HasTime() &&
		isFile && (int64(m.all.Len) == f.profile.Rows || sparse && int64(m.all.Len) < f.profile.Rows) {
		m.rule = "line by line"
		return func(b *Batch, i int) int64 { return b.places[i] - start }, nil
	}
	return nil, fmt.Errorf(`%s: the samples cannot be matched to rows; give both files times, or the labels a column "row" that counts the log's rows from 1`, m.name)
}

// keyColumn returns the column of whole numbers that names the rows, or -1.
func (m *matching) keyColumn(log *Schema) int {
	var candidates []int
	for k, column := range m.schema.Columns {
		j := log.index(column.Name)
		isWhole := !slices.ContainsFunc(m.all.Columns[k].Numbers, func(x float64) bool { return math.Abs(x-math.Trunc(x)) > 0 })
		if column.Type == Number && isWhole && !slices.Contains(m.columns, k) && k != m.schema.index(m.Group) && (j < 0 || log.Columns[j].Type == Number) {
			candidates = append(candidates, k)
		}
	}
	for _, fits := range []func(name string) bool{
		func(name string) bool { return log.index(name) >= 0 },
		func(name string) bool {
			return slices.Contains([]string{"row", "rownumber", "rowno", "rownum", "rowindex", "index", "idx", "c1"},
				strings.NewReplacer(" ", "", "_", "", ".", "").Replace(strings.ToLower(name)))
		},
		func(string) bool { return len(candidates) == 1 && !log.HasTime() && !m.schema.HasTime() },
	} {
		if at := slices.IndexFunc(candidates, func(k int) bool { return fits(m.schema.Columns[k].Name) }); at >= 0 {
			return candidates[at]
		}
	}
	return -1
}

func numberIn(j int) keyFunc {
	return func(b *Batch, i int) int64 {
		if x := b.Columns[j].Numbers[i]; math.Abs(x) < 1<<62 && x == math.Trunc(x) {
			return int64(x)
		}
		return noKey
	}
}

// dropRepeats sorts the samples, and counts those that were there twice.
func (m *matching) dropRepeats() int {
	compare := func(a, b sample) int {
		order := cmp.Or(strings.Compare(a.series, b.series), cmp.Compare(a.key, b.key))
		for _, k := range m.columns {
			order = cmp.Or(order, cmp.Compare(m.all.Columns[k].Numbers[a.row], m.all.Columns[k].Numbers[b.row]))
		}
		return order
	}
	slices.SortStableFunc(m.samples, compare)
	before := len(m.samples)
	m.samples = slices.CompactFunc(m.samples, func(a, b sample) bool { return compare(a, b) == 0 })
	return before - len(m.samples)
}

// match lets each row claim the samples from its key up to the tolerance. A later row takes them
// from an earlier one, so each ends with the last row at or before it.
func (m *matching) match(ctx context.Context, log Source) error {
	bySeries := map[string][]sample{}
	for lo, hi := 0, 1; hi <= len(m.samples); hi++ {
		if hi == len(m.samples) || m.samples[hi].series != m.samples[lo].series {
			bySeries[m.samples[lo].series], lo = m.samples[lo:hi], hi
		}
	}
	var position int64
	m.span = [2]int64{math.MaxInt64, math.MinInt64}
	return log.Scan(ctx, func(b *Batch) error {
		for i := range b.Len {
			key, samples := m.keyOf(b, i), bySeries[m.group.of(b, i)]
			at, _ := slices.BinarySearchFunc(samples, key, func(s sample, key int64) int { return cmp.Compare(s.key, key) })
			for ; key != noKey && at < len(samples) && samples[at].key-key <= int64(m.Tolerance); at++ {
				samples[at].position = position
			}
			m.span, position = [2]int64{min(m.span[0], key), max(m.span[1], key)}, position+1
		}
		return nil
	})
}

func (m *matching) nothingMatched() error {
	if len(m.samples) == 0 {
		return fmt.Errorf("%s has no value in %q", m.name, m.Columns)
	}
	if !m.byTime {
		return fmt.Errorf("%s: no sample finds a row %s; are these the labels of this log?", m.name, m.rule)
	}
	spelled := func(at int64) string { return time.Unix(0, at).UTC().Format(time.DateTime) }
	return fmt.Errorf("%s: no sample finds a row within %s: the log runs from %s to %s, and the first sample is at %s; check the dates, or pass --label-tolerance or --label-delay",
		m.name, spoken(m.Tolerance), spelled(m.span[0]), spelled(m.span[1]), spelled(m.samples[0].key))
}
