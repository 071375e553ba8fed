package bridge

import (
	"bytes"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/diagnose"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/table"
	"github.com/mercer/mercer/theory"
)

func init() {
	offer("fit", fit)
	offer("fill", fill)
	offer("diagnose", runDiagnosis)
	offer("update", update)
}

type fitOptions struct {
	mercer.Options
	MixingText string
	// AllInputs are the features, but for any that turns out to be the time or the group.
	AllInputs []string
	ByContent bool
}

// prepare opens the request's log, and completes the options.
func (r *request) prepare(o fitOptions) (data table.Source, _ mercer.Options, err error) {
	if o.MixingText != "" {
		if o.Mixing, err = theory.ParseMixing(o.MixingText); err != nil {
			return nil, o.Options, err
		}
	}
	if data, err = r.log(o.Options); err != nil {
		return nil, o.Options, err
	}
	if o.AllInputs != nil {
		o.Features = slices.DeleteFunc(o.AllInputs, func(name string) bool {
			return name == o.Group || slices.ContainsFunc(data.Schema().Time, func(part table.TimePart) bool { return part.Column == name })
		})
	}
	if o.ByContent {
		data, err = byContent(r.ctx, parallel.NewTeam(r.ctx, o.Threads), data)
	}
	return data, o.Options, err
}

func fit(r *request, o fitOptions, reply *Reply) (any, error) {
	data, options, err := r.prepare(o)
	if err != nil {
		return nil, err
	}
	fitted, err := mercer.Fit(r.ctx, data, options)
	if err == nil && o.ByContent {
		fitted, err = namingSlips(r.ctx, fitted, data, new(features.Memory))
	}
	return reply.adopt(fitted, err)
}

func fill(r *request, o fitOptions, reply *Reply) (any, error) {
	data, options, err := r.prepare(o)
	if err != nil {
		return nil, err
	}
	return reply.adopt(mercer.Fill(r.ctx, data, reply.beside(), options))
}

// runDiagnosis replies with the diagnosis, its text, and its page as a file.
func runDiagnosis(r *request, o fitOptions, reply *Reply) (any, error) {
	data, options, err := r.prepare(o)
	if err != nil {
		return nil, err
	}
	diagnosis, err := diagnose.Run(r.ctx, data, options)
	if err != nil {
		return nil, err
	}
	diagnosis.Warnings = diagnosis.Notes.Spell(asKeyword)
	reply.tell(diagnosis.Notes)
	var page bytes.Buffer
	err = report.Diagnosis(&page, diagnosis, report.Options{Spelling: asKeyword})
	reply.Buffers = append(reply.Buffers, page.Bytes())
	return map[string]any{"diagnosis": diagnosis, "text": diagnosis.String()}, err
}

type updateOptions struct {
	mercer.UpdateOptions
	ByContent bool
}

func update(r *request, o updateOptions, reply *Reply) (any, error) {
	data, err := r.labelled(o.Resources, true)
	if err == nil && o.ByContent {
		data, err = byContent(r.ctx, parallel.NewTeam(r.ctx, o.Threads), data)
	}
	if err != nil {
		return nil, err
	}
	o.Late = r.unmatched()
	before := r.model.content()
	reply.known = before.Summary.Notes
	updated, err := r.model.Update(r.ctx, data, o.UpdateOptions)
	if err == nil && o.ByContent {
		updated, err = namingSlips(r.ctx, updated, data, before.Memory)
	}
	return reply.adopt(updated, err)
}
