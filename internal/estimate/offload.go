package estimate

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device/devices"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

// An offload hands a run's kernels to a GPU once the rows so far have been work enough to repay its
// start. Where a row is predicted depends only on how many came before it, so no later row changes it.
type offload struct {
	rowWork float64        // in flops
	ahead   float64        // the rows that are still to be predicted before it asks the job for a GPU
	placed  []model.Placed // for each predictor, once it has one
}

func newOffload(j *job.Job, predictors []*model.Predictor) (o offload) {
	for _, p := range predictors {
		o.rowWork += p.RowWork()
	}
	if slices.ContainsFunc(predictors, func(p *model.Predictor) bool { return !p.Portable() }) {
		o.rowWork = 0
	}
	if !j.Accelerated() {
		o.ahead = math.Ceil(devices.WorthAGPU / o.rowWork)
	}
	return o
}

// Foresee has the GPU start beside the first rows, if the data is known to have enough for it.
func (r *Run) Foresee(data table.Source) {
	if file, known := data.(*table.File); known {
		r.job.Foresee(r.offload.rowWork * float64(file.Profile().Rows))
	}
}

// offloaded returns each predictor's kernel values for the rows from split on. Those before are left to the processors.
func (r *Run) offloaded(x rows) (split int, values []rows, err error) {
	o := &r.offload
	split = int(min(o.ahead, float64(x.Count)))
	o.ahead -= float64(split)
	if split < x.Count && o.placed == nil {
		if err := r.place(); err != nil {
			return 0, nil, err
		}
	}
	if o.placed == nil {
		return x.Count, nil, nil
	}
	values = make([]rows, len(o.placed))
	for k, placed := range o.placed {
		if values[k], err = placed.Values(r.job.Team, x.Slice(split, x.Count)); err != nil {
			return 0, nil, err
		}
	}
	return split, values, nil
}

// place puts the predictors on the job's GPU, if it gets one. They stay there until the job ends.
func (r *Run) place() error {
	if err := r.job.Expect(devices.WorthAGPU); err != nil {
		return err
	}
	if !r.job.Accelerated() {
		r.offload.ahead = math.Inf(1)
		return nil
	}
	work := r.job.Device().Open()
	for _, p := range r.predictors {
		r.offload.placed = append(r.offload.placed, p.Place(r.job.Team, work, r.Model.Plan.Names()))
	}
	return nil
}
