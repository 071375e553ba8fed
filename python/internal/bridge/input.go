package bridge

import (
	"cmp"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

// An input is a request's frame and any frame of labels. They are opened as files are.
type input struct {
	Frame, Labels []block
	// Literal says that the columns are plain numbers, which spares reading them.
	Literal bool
	Reading table.Options
	Joining struct {
		Time                   []string
		Delay, Span, Tolerance *time.Duration // each overrules the model's
	}

	fields, labels []table.Field
	file           *table.File
	joined         *table.Joined
}

// labelsName is what messages call the frame of labels. Python looks for it.
const labelsName = "labels"

// takeFrames returns the buffers that follow theirs.
func (in *input) takeFrames(buffers [][]byte) [][]byte {
	in.fields, buffers = fieldsOf(in.Frame, buffers)
	in.labels, buffers = fieldsOf(in.Labels, buffers)
	return buffers
}

func (in *input) close() {
	if in.file != nil {
		in.file.Close()
	}
}

func (in *input) isPivoted() bool { return in.file != nil && in.file.Schema().Pivot != nil }

// log opens the frame for a fit.
func (r *request) log(o mercer.Options) (table.Source, error) {
	r.Reading.Group = o.Group
	return r.open(o.Resources, table.LabelOptions{Columns: o.Targets, Group: o.Group})
}

// rows opens the frame for the request's model to predict.
func (r *request) rows(resources mercer.Resources) (table.Source, error) {
	if !r.Literal {
		r.Reading.Like = r.model.Like(false)
	}
	return r.open(resources, table.LabelOptions{})
}

// labelled is rows with the targets. If allowNone, no sample of the labels need find a row.
func (r *request) labelled(resources mercer.Resources, allowNone bool) (table.Source, error) {
	r.Reading.Like = r.model.Like(true)
	labels := r.model.LabelOptions()
	labels.AllowNone = allowNone
	return r.open(resources, labels)
}

func (r *request) open(resources mercer.Resources, labels table.LabelOptions) (table.Source, error) {
	if r.Literal {
		return table.New(r.fields...)
	}
	options := r.Reading
	options.Fields, options.Targets, options.HasLabels = r.fields, labels.Columns, r.labels != nil
	options.Threads, options.MaxMemory = resources.Threads, resources.Memory()
	file, err := table.Open(r.ctx, []string{""}, options)
	if err != nil {
		return nil, err
	}
	r.file = file
	if r.labels == nil {
		return file, nil
	}
	labels.Delay = *cmp.Or(r.Joining.Delay, &labels.Delay)
	labels.Span = *cmp.Or(r.Joining.Span, &labels.Span)
	labels.Tolerance = *cmp.Or(r.Joining.Tolerance, &labels.Tolerance)
	labels.LabelTime = r.Joining.Time
	labels.Read = table.Options{Fields: r.labels, Pivot: options.Pivot, DateOrder: options.DateOrder, Threads: options.Threads, MaxMemory: options.MaxMemory}
	r.joined, err = table.JoinLabels(r.ctx, file, labelsName, labels)
	return r.joined, err
}

// unmatched returns the samples of the labels that found no row, or nil.
func (in *input) unmatched() table.Source {
	if in.joined == nil || in.joined.Unmatched.All().Len == 0 {
		return nil
	}
	return in.joined.Unmatched
}
