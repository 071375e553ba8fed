package bridge

import (
	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

// These are the steps of a fit by parts.
func init() {
	offer("order", order)
	offer("advance", advance)
	offer("summarize", summarize)
	offer("add", add)
	offer("solve", solveSum)
}

// order replies with the frame's rows in time order, and then with their times. With a model, it reads them as that does.
func order(r *request, o mercer.Options, reply *Reply) (any, error) {
	if r.model != nil {
		r.Reading.Like = r.model.Like(false)
	}
	data, err := r.log(o)
	if err != nil {
		return nil, err
	}
	if err := table.Annotate(r.ctx, data, reply.beside(), table.Annotation{}); err != nil {
		return nil, err
	}
	reply.Buffers = append(reply.Buffers, viewAs[byte](reply.result.All.Time))
	return nil, nil
}

func advance(r *request, o runOptions, reply *Reply) (any, error) {
	o.KeepState = true
	if err := r.resume(&o); err != nil {
		return nil, err
	}
	data, err := r.rows(o.Resources)
	if err != nil {
		return nil, err
	}
	if err := r.model.Advance(r.ctx, data, o.RunOptions); err != nil {
		return nil, err
	}
	return nil, reply.attach(o.State)
}

func summarize(r *request, o runOptions, reply *Reply) (any, error) {
	if err := r.resume(&o); err != nil {
		return nil, err
	}
	data, err := r.labelled(o.Resources, false)
	if err != nil {
		return nil, err
	}
	part, err := r.model.Summarize(r.ctx, data, mercer.SummarizeOptions{RunOptions: o.RunOptions})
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

func add(r *request, _ none, reply *Reply) (any, error) {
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
