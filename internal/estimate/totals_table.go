package estimate

import (
	"cmp"
	"context"
	"time"

	"github.com/mercer/mercer/table"
)

// elapsedUnits are those of times that count from a start, by their roles in a schema.
var elapsedUnits = map[string]time.Duration{"milliseconds": time.Millisecond, "minutes": time.Minute, "hours": time.Hour, "days": day}

// fields returns the columns that [Totals.Write] writes.
func (t *Totals) fields() (fields []table.Field) {
	numbers := func(name string, of func(*Period) float64) {
		field := table.Field{Name: name, Numbers: make([]float64, len(t.Periods))}
		for i := range t.Periods {
			field.Numbers[i] = of(&t.Periods[i])
		}
		fields = append(fields, field)
	}
	words := func(name string, of func(*Period) string) {
		field := table.Field{Name: name, Strings: make([]string, len(t.Periods))}
		for i := range t.Periods {
			field.Strings[i] = of(&t.Periods[i])
		}
		fields = append(fields, field)
	}
	switch {
	case t.schema.HasCalendar():
		layout := "2006-01-02 15:04:05.999999999"
		if t.schema.Zoned {
			layout = time.RFC3339Nano
		}
		words("start", func(p *Period) string { return p.Start.Format(layout) })
		words("end", func(p *Period) string { return p.End.Format(layout) })
	case t.schema.HasTime():
		unit := float64(cmp.Or(elapsedUnits[t.schema.Time[0].Role], time.Second))
		numbers("start", func(p *Period) float64 { return float64(p.Start.UnixNano()) / unit })
		numbers("end", func(p *Period) float64 { return float64(p.End.UnixNano()) / unit })
	default:
		numbers("start", func(p *Period) float64 { return float64(p.First) })
		numbers("end", func(p *Period) float64 { return float64(p.Last) })
	}
	if t.group != "" {
		words(t.group, func(p *Period) string { return p.Group })
	}
	numbers("rows", func(p *Period) float64 { return float64(p.Rows) })
	numbers("labelled", func(p *Period) float64 { return float64(p.Labelled) })
	numbers("steps", func(p *Period) float64 { return p.Steps })
	numbers("absent", func(p *Period) float64 { return p.Absent })
	for k, name := range t.targets {
		if len(t.targets) > 1 {
			numbers(name+"_labelled", func(p *Period) float64 { return float64(p.Targets[k].Labelled) })
		}
		numbers(name+"_mean", func(p *Period) float64 { return p.Targets[k].Mean })
		if t.intervals {
			numbers(name+"_mean_low", func(p *Period) float64 { return p.Targets[k].MeanLow })
			numbers(name+"_mean_high", func(p *Period) float64 { return p.Targets[k].MeanHigh })
		}
		numbers(name+"_sum", func(p *Period) float64 { return p.Targets[k].Sum })
		if t.intervals {
			numbers(name+"_sum_low", func(p *Period) float64 { return p.Targets[k].SumLow })
			numbers(name+"_sum_high", func(p *Period) float64 { return p.Targets[k].SumHigh })
		}
	}
	return fields
}

// Write writes a row for each period: start, end, any group, rows, labelled, steps and absent, and for
// each target COL the columns COL_mean and COL_sum, each with _low and _high.
func (t *Totals) Write(ctx context.Context, to table.Destination) error {
	periods, err := table.New(t.fields()...)
	if err != nil {
		return err
	}
	return table.Annotate(ctx, periods, to, table.Annotation{KeepAll: true})
}
