package bridge

import (
	"bytes"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/table"
)

func init() {
	offer("predict", predict)
	offer("estimate", estimate)
	offer("score", score)
	offer("report", writeReport)
}

type runOptions struct {
	mercer.RunOptions
	FromStart bool // the rows begin where the training log does
	KeepState bool // the reply ends with the state after them
}

// resume completes the options with the memory at the first row, which the request's file holds if it has one.
func (r *request) resume(o *runOptions) error {
	if len(r.files) > 0 || o.KeepState {
		o.State = new(mercer.State)
	}
	if len(r.files) > 0 {
		return o.State.UnmarshalBinary(r.files[0])
	}
	if o.FromStart {
		o.State = r.model.Start()
	}
	return nil
}

func predict(r *request, o runOptions, reply *Reply) (any, error) {
	if err := r.resume(&o); err != nil {
		return nil, err
	}
	data, err := r.rows(o.Resources)
	if err != nil {
		return nil, err
	}
	notes, err := r.model.Write(r.ctx, data, reply.beside(), o.RunOptions)
	reply.tell(table.NotesOf(data).With(notes...))
	if err == nil && o.KeepState {
		err = reply.attach(o.State)
	}
	return nil, err
}

// estimate is predict for arrays. It replies with the values, lows, highs and deviations, each a target after another.
func estimate(r *request, o mercer.RunOptions, reply *Reply) (any, error) {
	data, err := r.rows(o.Resources)
	if err != nil {
		return nil, err
	}
	all, err := r.model.Predict(r.ctx, data, o)
	if err != nil {
		return nil, err
	}
	var values, lows, highs, deviations [][]float64
	for _, p := range all.Targets {
		values, lows, highs = append(values, p.Value), append(lows, p.Low), append(highs, p.High)
		deviations = append(deviations, p.Deviation)
	}
	for _, each := range [][][]float64{values, lows, highs, deviations} {
		reply.Buffers = append(reply.Buffers, viewAs[byte](slices.Concat(each...)))
	}
	reply.tell(table.NotesOf(data).With(all.Notes...))
	return nil, nil
}

type scoreOptions struct {
	mercer.RunOptions
	Per string
}

func score(r *request, o scoreOptions, reply *Reply) (any, error) {
	data, err := r.labelled(o.Resources, false)
	if err != nil {
		return nil, err
	}
	scores, err := r.model.ScorePer(r.ctx, data, o.Per, o.RunOptions)
	if err != nil {
		return nil, err
	}
	scores.Warnings = scores.Notes.Spell(asKeyword)
	reply.tell(table.NotesOf(data).With(scores.Notes...))
	return scores, nil
}

func writeReport(r *request, o mercer.RunOptions, reply *Reply) (any, error) {
	data, err := r.labelled(o.Resources, false)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = report.Fit(r.ctx, &page, r.model.Model, data, o, report.Options{Spelling: asKeyword})
	reply.Buffers = append(reply.Buffers, page.Bytes())
	return nil, err
}
