package bridge

import (
	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

func init() {
	offer("totals", totals)
	offer("explain", explain)
}

type totalOptions struct {
	fitOptions
	Per, Times string
	Regular    bool
}

// totals replies with the table that the command writes, and with the model.
func totals(r *request, o totalOptions, reply *Reply) (any, error) {
	data, options, err := r.prepare(o.fitOptions)
	if err == nil && o.Regular {
		data, err = table.Regular(r.ctx, data, options.Group)
	}
	if err != nil {
		return nil, err
	}
	all, fitted, err := mercer.Total(r.ctx, data, mercer.TotalOptions{Options: options, Per: o.Per, Times: o.Times})
	if _, err := reply.adopt(fitted, err); err != nil {
		return nil, err
	}
	reply.result = new(table.Result)
	schema := data.Schema()
	return map[string]bool{"dated": schema.HasCalendar(), "zoned": schema.Zoned}, all.Write(r.ctx, table.Destination{Result: reply.result})
}

func explain(r *request, o mercer.GainOptions, reply *Reply) (any, error) {
	gains, err := r.model.Gains(r.ctx, o)
	if err != nil {
		return nil, err
	}
	gains.Warnings = gains.Notes.Spell(asKeyword)
	reply.tell(gains.Notes)
	return map[string]any{"gains": gains, "text": gains.String()}, nil
}
