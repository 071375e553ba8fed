package mercer_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/lab"
	"github.com/mercer/mercer/table"
)

// A replay is a log whose first half, with 400 labels, trains a model, and whose second half is streamed.
type replay struct {
	model *mercer.Model
	rows  []mercer.Row
}

func plantLog(b *testing.B, seed uint64) *table.File {
	var text bytes.Buffer
	if err := (lab.Simulation{Rows: 8000, Labels: 8000, Seed: seed}).WriteCSV(b.Context(), &text); err != nil {
		b.Fatal(err)
	}
	return sure(table.Open(b.Context(), []string{"-"}, table.Options{Stdin: &text}))
}

func newReplay(b *testing.B, file *table.File, target string, options mercer.Options) (r replay) {
	defer file.Close()
	all, schema := sure(table.Collect(b.Context(), file)).All(), file.Schema()
	y, cut := all.Columns[sure(schema.Find(target))].Numbers, min(all.Len/2, 6000)
	fields := []table.Field{{Name: "y", Numbers: slices.Repeat([]float64{math.NaN()}, cut)}}
	for k := range 400 {
		fields[0].Numbers[k*cut/400] = y[k*cut/400]
	}
	for j, column := range schema.Columns {
		if column.Type == table.Number && column.Name != target {
			fields = append(fields, table.Field{Name: column.Name, Numbers: all.Columns[j].Numbers[:cut]})
		}
	}
	if all.Time != nil {
		fields = append(fields, table.Field{Name: "time", Times: all.Time[:cut]})
	}
	r.model = sure(mercer.Fit(b.Context(), sure(table.New(fields...)), options))
	columns := r.stream().Columns()
	for i := cut; i < 2*cut; i++ {
		var row mercer.Row
		for _, column := range columns {
			row.Numbers = append(row.Numbers, all.Columns[sure(schema.Find(column.Name))].Numbers[i])
		}
		if all.Time != nil {
			row.Time = time.Unix(0, all.Time[i]).UTC()
		}
		r.rows = append(r.rows, row)
	}
	return r
}

func (r replay) stream() *mercer.Stream {
	return sure(r.model.NewStream(mercer.StreamOptions{RunOptions: mercer.RunOptions{Continues: true}}))
}

// BenchmarkStreamRow times one row, with its interval and status, from a default model of 400 labels
// on a simulated plant with nine sensors. The best hundred rows are what a busy machine disturbs least.
func BenchmarkStreamRow(b *testing.B) {
	r := newReplay(b, plantLog(b, 1), "purity", mercer.Options{})
	stream, i := r.stream(), 0
	b.ReportAllocs()
	best, start := time.Hour, time.Now()
	for b.Loop() {
		sure(stream.Predict(mercer.Row{Numbers: r.rows[i%len(r.rows)].Numbers}))
		if i++; i%100 == 0 {
			best, start = min(best, time.Since(start)), time.Now()
		}
	}
	b.ReportMetric(float64(best)/100, "best-ns/op")
	b.ReportMetric(float64(len(r.model.Summary().Targets[0].Views)), "views")
}
