package bridge

import (
	"bytes"
	"encoding"
	"encoding/json"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/table"
	"github.com/mercer/mercer/theory"
)

// An operation returns what goes into the reply's JSON, and adds the rest to the reply itself.
type operation func(r *request, reply *Reply) (any, error)

// with decodes the options that an operation takes.
func with[Options any](do func(r *request, o Options, reply *Reply) (any, error)) operation {
	return func(r *request, reply *Reply) (any, error) {
		var o Options
		if err := json.Unmarshal(r.Options, &o); err != nil {
			return nil, err
		}
		return do(r, o, reply)
	}
}

var operations = map[string]operation{
	"fit": with(fit), "predict": with(predict), "advance": with(advance), "summarize": with(summarize), "solve": with(solveSum), "add": add,
	"blanks":    blanks,
	"report":    with(writeReport),
	"unmarshal": func(r *request, reply *Reply) (any, error) { return reply.adopt(mercer.Unmarshal(r.files[0])) },
	"marshal":   func(r *request, reply *Reply) (any, error) { return nil, reply.attach(r.model) },
	"save": with(func(r *request, o struct{ Path string }, _ *Reply) (any, error) {
		return nil, r.model.Save(r.ctx, o.Path)
	}),
}

func (reply *Reply) attach(value encoding.BinaryMarshaler) error {
	file, err := value.MarshalBinary()
	reply.Buffers = append(reply.Buffers, file)
	return err
}

// adopt makes a model the reply's, and describes it.
func (reply *Reply) adopt(model *mercer.Model, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	summary := model.Summary().Spelled(asKeyword)
	reply.Model = newModel(model, summary)
	return map[string]any{"summary": summary, "text": summary.String(), "schema": model.Like(true), "history": model.History()}, nil
}

type fitOptions struct {
	mercer.Options
	MixingText string
	ByContent  bool
}

func fit(r *request, o fitOptions, reply *Reply) (_ any, err error) {
	if o.MixingText != "" {
		if o.Mixing, err = theory.ParseMixing(o.MixingText); err != nil {
			return nil, err
		}
	}
	if o.ByContent {
		if r.data, err = byContent(parallel.NewTeam(r.ctx, o.Threads), r.data); err != nil {
			return nil, err
		}
	}
	return reply.adopt(mercer.Fit(r.ctx, r.data, o.Options))
}

type runOptions struct {
	mercer.RunOptions
	FromStart bool // the rows begin where the training log does
	KeepState bool // the reply ends with the state after them
}

// run completes the options with the memory at the first row, which the request's file holds if it has one.
func (r *request) run(o runOptions) (mercer.RunOptions, error) {
	if len(r.files) > 0 || o.KeepState {
		o.State = new(mercer.State)
	}
	if len(r.files) > 0 {
		return o.RunOptions, o.State.UnmarshalBinary(r.files[0])
	}
	if o.FromStart {
		o.State = r.model.Start()
	}
	return o.RunOptions, nil
}

// statuses are in the order of their codes in a reply.
var statuses = model.Statuses

// predict replies with each target's values, lows, highs and status codes.
func predict(r *request, o runOptions, reply *Reply) (any, error) {
	options, err := r.run(o)
	if err != nil {
		return nil, err
	}
	all, err := r.model.Predict(r.ctx, r.data, options)
	if err != nil {
		return nil, err
	}
	for _, p := range all.Targets {
		codes := make([]byte, len(p.Status))
		for i, status := range p.Status {
			codes[i] = byte(slices.Index(statuses, status))
		}
		reply.Buffers = append(reply.Buffers, viewAs[byte](p.Value), viewAs[byte](p.Low), viewAs[byte](p.High), codes)
	}
	if o.KeepState {
		err = reply.attach(options.State)
	}
	return map[string]any{"statuses": statuses, "warnings": all.Notes.Spell(asKeyword)}, err
}

// blanks replies, for each target, with a 1 for each row that a fill would fill.
func blanks(r *request, reply *Reply) (any, error) {
	data, err := r.model.Measured(r.ctx, r.data)
	if err != nil {
		return nil, err
	}
	whole, err := table.Collect(r.ctx, data)
	if err != nil {
		return nil, err
	}
	all := whole.All()
	for _, name := range r.model.Targets() {
		j, err := whole.Schema().Find(name)
		if err != nil {
			return nil, err
		}
		marks := make([]byte, all.Len)
		for i := range marks {
			if all.Columns[j].IsMissing(i) {
				marks[all.Row(i)] = 1
			}
		}
		reply.Buffers = append(reply.Buffers, marks)
	}
	return nil, nil
}

func writeReport(r *request, options mercer.RunOptions, reply *Reply) (any, error) {
	var page bytes.Buffer
	err := report.Fit(r.ctx, &page, r.model.Model, r.data, options, report.Options{Spelling: asKeyword})
	reply.Buffers = append(reply.Buffers, page.Bytes())
	return nil, err
}

func advance(r *request, o runOptions, reply *Reply) (any, error) {
	o.KeepState = true
	options, err := r.run(o)
	if err != nil {
		return nil, err
	}
	if err := r.model.Advance(r.ctx, r.data, options); err != nil {
		return nil, err
	}
	return nil, reply.attach(options.State)
}

func summarize(r *request, o runOptions, reply *Reply) (any, error) {
	options, err := r.run(o)
	if err != nil {
		return nil, err
	}
	part, err := r.model.Summarize(r.ctx, r.data, mercer.SummarizeOptions{RunOptions: options})
	if err != nil {
		return nil, err
	}
	return nil, reply.attach(part)
}

// sum adds the request's files as parts, in order.
func (r *request) sum() (*mercer.Part, error) {
	sum, err := mercer.UnmarshalPart(r.files[0])
	for i := 1; err == nil && i < len(r.files); i++ {
		var part *mercer.Part
		if part, err = mercer.UnmarshalPart(r.files[i]); err == nil {
			sum, err = sum.Add(part)
		}
	}
	return sum, err
}

func add(r *request, reply *Reply) (any, error) {
	sum, err := r.sum()
	if err != nil {
		return nil, err
	}
	return nil, reply.attach(sum)
}

func solveSum(r *request, resources mercer.Resources, reply *Reply) (any, error) {
	sum, err := r.sum()
	if err != nil {
		return nil, err
	}
	return reply.adopt(sum.Solve(r.ctx, resources))
}
