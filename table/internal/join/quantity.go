package join

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/long"
	"github.com/mercer/mercer/table/internal/measured"
)

// labSuffix ends the name of labels where the log has a sensor of their own name.
const labSuffix = "_lab"

// find returns the column of some labels, which it gives that name. In a long table it adds one.
func (s *sheet) find(name string) (int, error) {
	k, err := s.findAs(name)
	if plain, found := strings.CutSuffix(name, labSuffix); err != nil && found {
		if k, err = s.findAs(plain); err == nil {
			s.schema.Columns[k].Name = name
		}
	}
	return k, err
}

func (s *sheet) findAs(name string) (int, error) {
	layout := s.file.Layout()
	if layout == nil {
		return s.schema.Find(name)
	}
	tags := make([]string, s.all.Len)
	for n, column := range layout.Names {
		cells := &s.all.Columns[frame.Index(s.schema, column)]
		for i := range tags {
			tags[i] += strings.Repeat(".", min(n, 1)) + cells.Word(i)
		}
	}
	names := slices.Compact(slices.Sorted(slices.Values(tags)))
	s.notes = s.notes.With(long.Twins(names)...)
	distinct := frame.Naming(names)
	at, err := distinct.Find(name)
	if err != nil {
		return -1, err
	}
	return s.addTag(layout, distinct.Columns[at].Name, tags), nil
}

// addTag adds a column that has the values of one tag, but for those of bad quality.
func (s *sheet) addTag(layout *frame.Pivot, tag string, tags []string) int {
	from := frame.Index(s.schema, layout.Values)
	column, values := s.schema.Columns[from], s.all.Columns[from]
	column.Name = tag
	frame.Own(&values)
	if column.Type.HoldsStrings() { // other tags have words
		values, _ = measured.Parsed(values)
		frame.SetWritten(&values, nil)
		column.Type = frame.Number
	}
	quality := func(int) string { return "" }
	if j := frame.Index(s.schema, layout.Quality); j >= 0 {
		quality = s.all.Columns[j].Word
	}
	counts := map[string]int64{}
	for i := range tags {
		counts[quality(i)]++
	}
	good := long.GoodCode(counts)
	var bad frame.Sighting
	for i := range values.Numbers {
		isBad := tags[i] == tag && long.IsBad(quality(i), good)
		if isBad {
			bad.Add(frame.Sighting{Count: 1, Cell: quality(i)})
		}
		if isBad || tags[i] != tag {
			values.Numbers[i] = math.NaN()
			frame.Qualify(&values, i, 0)
		}
	}
	s.notes.Add(note.Pivoted, "{file} is a long table: the labels are {values:quoted} where {names:quoted} is {tag:quoted}",
		s.name, layout.Values, strings.Join(layout.Names, "."), tag)
	if bad.Count > 0 {
		s.notes = append(s.notes, long.BadNote(bad.Count, layout.Quality, bad.Cell))
	}
	s.schema.Columns = append(s.schema.Columns, column)
	s.all.Columns = append(s.all.Columns, values)
	return len(s.schema.Columns) - 1
}

// mixedShare is how much of the labels' variance a column must explain to show them to be several quantities.
const mixedShare = 0.5

// checkMixed refuses labels that are one quantity for each word of a category: of a parameter, of a
// unit of measure, or of anything that differs between the samples of a row, such as their place.
func (s *sheet) checkMixed(all, matched []sample, by *rule) error {
	for j, column := range s.schema.Columns {
		words := s.all.Columns[j].Strings
		if column.Type != frame.Category || j == frame.Index(s.schema, by.group) {
			continue
		}
		isSuspect := frame.Says(column.Name, []string{"unit", "units", "uom", "einheit"}) || differsWithinRows(matched, words)
		for _, k := range s.columns {
			name := s.schema.Columns[k].Name
			levels, share := explained(all, words, s.all.Columns[k].Numbers)
			if len(levels) > 1 && share > mixedShare && (isSuspect || long.IsAnyValue(name) && long.NamesTags(column.Name)) {
				return long.Mixed(s.name, name, column.Name, levels)
			}
		}
	}
	return nil
}

// differsWithinRows reports whether most rows have samples with different words.
func differsWithinRows(samples []sample, words []string) bool {
	first, differs := map[int64]string{}, map[int64]bool{}
	for _, s := range samples {
		if word, seen := first[s.position]; !seen {
			first[s.position] = words[s.row]
		} else if word != words[s.row] && s.position != unmatched {
			differs[s.position] = true
		}
	}
	return 2*len(differs) > len(first)
}

// explained returns the samples' distinct words, and the share of their values' variance that those
// explain, adjusted for their number: 1 − (SS within ÷ (n − words)) ÷ (SS total ÷ (n − 1)).
func explained(samples []sample, words []string, values []float64) (levels []string, share float64) {
	byWord := map[string][]float64{}
	var all []float64
	for _, s := range samples {
		if x := values[s.row]; !math.IsNaN(x) && words[s.row] != "" {
			byWord[words[s.row]] = append(byWord[words[s.row]], x)
			all = append(all, x)
		}
	}
	levels = slices.Sorted(maps.Keys(byWord))
	var within float64
	for _, level := range levels {
		within += squares(byWord[level])
	}
	return levels, 1 - within/float64(len(all)-len(levels))/(squares(all)/float64(len(all)-1))
}

// squares is the sum of squared distances from the mean.
func squares(values []float64) (sum float64) {
	var mean float64
	for i, x := range values {
		step := x - mean
		mean += step / float64(i+1)
		sum += step * (x - mean)
	}
	return sum
}

// mostCorrections is how many samples may still be meant to correct a column that has a value in most rows.
const mostCorrections = 4

// nameApart renames labels whose namesake in the log is a sensor: it has a value in most rows, no
// fill wrote those, and they are not the samples' own.
func (j *Joined) nameApart(ctx context.Context, lab *sheet) error {
	log := j.log.Schema()
	renamed := map[string]string{}
	for t, k := range lab.columns {
		column := &lab.schema.Columns[k]
		at := frame.Index(log, column.Name)
		if at < 0 || log.Columns[at].Type != frame.Number || frame.FilledMark(log, log.Columns[at].Name) >= 0 || len(j.labels) <= mostCorrections {
			continue
		}
		isSensor, err := j.isSensor(ctx, at, t)
		if err != nil {
			return err
		}
		if isSensor {
			sensor := log.Columns[at].Name
			column.Name = sensor + labSuffix
			renamed[sensor] = column.Name
			j.schema.Renamed = renamed
			lab.notes.Add(note.ColumnRenamed, "the log's {column:quoted} is a sensor and stays an input, so the labels are called {labels:quoted}", sensor, column.Name)
		}
	}
	return nil
}

// isSensor compares a column of the log with target t of the labels.
func (j *Joined) isSensor(ctx context.Context, column, t int) (bool, error) {
	var rows, filled int64
	agreeing := 0
	rest := j.labels
	err := j.log.Scan(ctx, func(b *frame.Batch) error {
		for _, x := range b.Columns[column].Numbers {
			if !math.IsNaN(x) {
				filled++
			}
			if len(rest) > 0 && rest[0].position == rows {
				if rest[0].values[t].number == x {
					agreeing++
				}
				rest = rest[1:]
			}
			rows++
		}
		return nil
	})
	return 2*filled > rows && 2*agreeing < len(j.labels), err
}
