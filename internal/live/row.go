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

// A rowReader turns rows that come one at a time into raw ones, without allocating.
type rowReader struct {
	*features.Decoder
	continues bool
	columns   []table.Column // of a Row
	places    []int          // of those in the batch
	batch     table.Batch    // of one row, for the exclusion to test
	raw       features.Raw
	latest    []float64 // the time of each series' last row
}

func newRowReader(c model.Content, decoder *features.Decoder, continues bool) *rowReader {
	r := &rowReader{Decoder: decoder, continues: continues}
	r.raw.Inputs = make([]float64, len(c.Plan.Inputs))
	r.batch = table.Batch{Len: 1, Time: make([]int64, 1), Columns: make([]table.Values, len(c.Schema.Columns))}
	for j, column := range c.Schema.Columns {
		if column.Type.HoldsStrings() {
			r.batch.Columns[j].Strings = make([]string, 1)
		} else {
			r.batch.Columns[j].Numbers = []float64{math.NaN()}
		}
		if column.Type != table.Time && !c.IsUnread(column.Name) && j != decoder.GroupColumn {
			r.columns = append(r.columns, column)
			r.places = append(r.places, j)
		}
	}
	return r
}

// read returns a raw row that lasts until the next.
func (r *rowReader) read(row Row) (*features.Raw, error) {
	if err := r.loadValues(row); err != nil {
		return nil, err
	}
	if err := r.loadGroup(row.Group); err != nil {
		return nil, err
	}
	if err := r.stamp(row); err != nil {
		return nil, err
	}
	for j, place := range r.InputColumns {
		if column := &r.batch.Columns[place]; column.Strings != nil {
			r.raw.Inputs[j] = r.Level(j, column.Strings[0])
		} else {
			r.raw.Inputs[j] = column.Numbers[0]
		}
	}
	return &r.raw, nil
}

// loadValues checks a row's and copies them into the batch, with the log's missing-value codes as blanks.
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
	switch j := r.GroupColumn; {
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

// stamp places the loaded row in time.
func (r *rowReader) stamp(row Row) error {
	timed := r.Plan.Timed && !row.Time.IsZero()
	if r.Plan.Timed && !timed && !r.continues {
		return note.Fail(note.BadData, "the row has no time; give it one, or set {@Continues} if the rows follow the training log step by step")
	}
	if timed && !inNanoseconds(row.Time) {
		return note.Fail(note.BadData, "the row's time, {time}, is beyond the years that can be held", row.Time.Format(time.DateTime))
	}
	series := r.SeriesOf(row.Group)
	for len(r.latest) <= series {
		r.latest = append(r.latest, math.Inf(-1))
	}
	switch {
	case !timed:
		r.batch.SetTime(0, time.Unix(0, 0).UTC())
		r.raw.Stamp = r.StampNext(series, r.isExcluded())
	case r.Plan.Steps(row.Time.UnixNano()) < r.latest[series] && !r.Plan.Independent:
		return note.Fail(note.BadData, "the time runs backwards, to {time}; a stream's rows must be in time order", row.Time.Format(time.DateTime))
	default:
		r.batch.SetTime(0, row.Time)
		r.raw.Stamp = r.Stamp(series, r.batch.Time[0], r.batch.Wall(0), r.isExcluded())
	}
	r.latest[series] = r.raw.Time
	return nil
}

func (r *rowReader) isExcluded() bool { return r.Exclusion != nil && r.Exclusion.Has(&r.batch, 0) }

// inNanoseconds reports whether a time is near enough to 1970 for an int64 to hold it in those.
func inNanoseconds(t time.Time) bool {
	const mostSeconds = 9e9
	return t.Unix() > -mostSeconds && t.Unix() < mostSeconds
}
