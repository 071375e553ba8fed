package live

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A Row is the root package's, which describes it.
type Row struct {
	Time    time.Time
	Group   string
	Numbers []float64
	Words   []string
}

// A rowReader turns the rows of batches into raw ones, one at a time and without allocating. A [Row] goes
// through a batch of its own.
type rowReader struct {
	*features.Decoder
	schema *table.Schema // of the batches
	raw    features.Raw  // the last row that was read
	flags  features.Flags

	own     table.Schema
	batch   table.Batch
	hasTime bool           // the row in that batch has one
	group   int            // the group's column in that batch, or −1
	name    string         // the group of that row
	columns []table.Column // of a Row
	places  []int          // of those in the batch
}

func newRowReader(c model.Content) rowReader {
	r := rowReader{own: c.Schema, group: -1}
	r.raw.Inputs = make([]float64, len(c.Plan.Inputs))
	r.batch = table.Batch{Len: 1, Time: make([]int64, 1), Columns: make([]table.Values, len(c.Schema.Columns))}
	for j, column := range c.Schema.Columns {
		if column.Type.HoldsStrings() {
			r.batch.Columns[j].Strings = make([]string, 1)
		} else {
			r.batch.Columns[j].Numbers = []float64{math.NaN()} // an exclusion may test a target, which then stays blank
		}
		switch {
		case c.Plan.Group != "" && column.Name == c.Plan.Group:
			r.group = j
		case column.Type != table.Time && !c.IsUnread(column.Name):
			r.columns = append(r.columns, column)
			r.places = append(r.places, j)
		}
	}
	return r
}

// bind finds a model's columns in a schema. It keeps the counts so far.
func (r *rowReader) bind(c model.Content, schema *table.Schema, exclude []string) error {
	decoder, err := features.NewDecoder(c.Plan, c.Memory, schema, slices.Concat(c.Plan.Exclude, exclude))
	if err != nil {
		return err
	}
	decoder.BlankCodes(&c.Schema)
	if r.Decoder != nil {
		decoder.Counts = r.Counts
	}
	r.Decoder, r.schema = decoder, schema
	return nil
}

// load checks a row, and returns it as a batch that lasts until the next.
func (r *rowReader) load(row Row, continues bool) (*table.Batch, error) {
	if err := r.loadValues(row); err != nil {
		return nil, err
	}
	if err := r.loadGroup(row.Group); err != nil {
		return nil, err
	}
	timed := r.Plan.Timed && !row.Time.IsZero()
	switch {
	case r.Plan.Timed && !timed && !continues:
		return nil, note.Fail(note.BadData, "the row has no time; give it one, or set {@Continues} if the rows follow the training log step by step")
	case timed && !inNanoseconds(row.Time):
		return nil, note.Fail(note.BadData, "the row's time, {time}, is beyond the years that can be held", row.Time.Format(time.DateTime))
	case timed:
		r.batch.SetTime(0, row.Time)
	default:
		r.batch.SetTime(0, time.Unix(0, 0).UTC()) // for an exclusion to test
	}
	r.hasTime = timed
	return &r.batch, nil
}

// loadValues copies a row's values into the batch, with the log's missing-value codes as blanks.
func (r *rowReader) loadValues(row Row) error {
	if len(row.Numbers) != len(r.columns) {
		return note.Fail(note.BadData, "the row has {numbers:number} where the stream has {columns:column}", len(row.Numbers), len(r.columns))
	}
	for j, x := range row.Numbers {
		column, to := &r.columns[j], &r.batch.Columns[r.places[j]]
		switch {
		case to.Strings != nil && len(row.Words) != len(r.columns):
			return note.Fail(note.BadData, "column {column:quoted} is a category, so the row needs Words, one for each column", column.Name)
		case to.Strings != nil:
			to.Strings[0] = row.Words[j]
		case math.IsInf(x, 0):
			return note.Fail(note.BadData, "column {column:quoted} is infinite; use NaN for a blank", column.Name)
		case slices.Contains(column.Missing, x):
			to.Numbers[0] = math.NaN()
		default:
			to.Numbers[0] = x
		}
	}
	return nil
}

func (r *rowReader) loadGroup(group string) error {
	r.name = group
	switch j := r.group; {
	case j < 0 && group != "":
		return note.Fail(note.BadData, "the row has the group {group:quoted}, but the model was fitted without groups", group)
	case j < 0:
	case r.batch.Columns[j].Strings != nil:
		r.batch.Columns[j].Strings[0] = group
	case r.Exclusion != nil && slices.Contains(r.Exclusion.Columns(), j):
		number, err := strconv.ParseFloat(group, 64)
		if err != nil {
			number = math.NaN()
		}
		r.batch.Columns[j].Numbers[0] = number
	}
	return nil
}

func (r *rowReader) isTimed(b *table.Batch) bool {
	if b == &r.batch {
		return r.hasTime
	}
	return r.Plan.Timed && b.Time != nil
}

func (r *rowReader) groupOf(b *table.Batch, i int) string {
	switch {
	case b == &r.batch:
		return r.name
	case r.GroupColumn < 0:
		return ""
	}
	return b.Columns[r.GroupColumn].Word(i)
}

// peek returns the place that a row would take. A new group has the series −1.
func (r *rowReader) peek(b *table.Batch, i int) features.Place {
	place := features.Place{Series: r.Find(r.groupOf(b, i))}
	switch {
	case r.isTimed(b):
		place.Time = r.Plan.StepsAt(b.Time[i], b.Wall(i), r.schema.Zoned)
	case place.Series >= 0:
		place.Time = r.Memory.Series[place.Series].Next
	}
	return place
}

// inputs returns a row's inputs, which last until the next call.
func (r *rowReader) inputs(b *table.Batch, i int) []float64 {
	r.Inputs(r.raw.Inputs, b, i)
	return r.raw.Inputs
}

// read stamps a row as its series' next, and returns a raw one that lasts until the next.
func (r *rowReader) read(b *table.Batch, i int) *features.Raw {
	series, excluded := r.SeriesOf(r.groupOf(b, i)), r.Exclusion.Has(b, i)
	if r.isTimed(b) {
		r.raw.Stamp = r.Stamp(series, b.Time[i], b.Wall(i), excluded)
	} else {
		r.raw.Stamp = r.StampNext(series, excluded)
	}
	r.inputs(b, i)
	return &r.raw
}

// inNanoseconds reports whether a time is near enough to 1970 for an int64 to hold it in nanoseconds.
func inNanoseconds(t time.Time) bool {
	const mostSeconds = 9e9
	return t.Unix() > -mostSeconds && t.Unix() < mostSeconds
}
