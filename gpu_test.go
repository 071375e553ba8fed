package mercer_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/devices"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
)

var onCPU, onGPU = mercer.Resources{Device: "cpu"}, mercer.Resources{Device: "cuda"}

func needGPU(t *testing.T) {
	t.Helper()
	if _, err := devices.Open(devices.CUDA); err != nil {
		t.Skip(err)
	}
}

func (l testLog) predictedOn(t *testing.T, model *mercer.Model, resources mercer.Resources) *mercer.Predictions {
	t.Helper()
	return oracle.Must(model.Predict(t.Context(), l.source(), mercer.RunOptions{Resources: resources}))
}

func TestTheGPUAgreesWithTheProcessors(t *testing.T) {
	needGPU(t)
	l := simulatedLog(1, 1500, 3, 2)
	first, next, later := l.cut(0, 1000), l.cut(1000, 1200), l.cut(1200, 1500)
	fixed := func(method mercer.Method, solver mercer.Solver, centres int) mercer.Options {
		return mercer.Options{Method: method, Solver: solver, Centres: centres, Kernel: kernel.Matern52(2), Lambdas: []float64{1e-3}}
	}
	for name, c := range map[string]struct {
		mercer.Options
		within float64
	}{
		"exact":     {fixed(mercer.Ridge, mercer.Exact, 0), 1e-7},
		"iterative": {fixed(mercer.Ridge, mercer.Iterative, 0), 1e-4},
		"nystrom":   {fixed(mercer.Ridge, mercer.Nystrom, 100), 1e-6},
		"semi":      {fixed(mercer.Semi, mercer.Exact, 0), 1e-7},
		"grid":      {mercer.Options{Method: mercer.Ridge}, 1e-7},
		"auto":      {mercer.Options{}, 1e-2}, // it tunes in float32
	} {
		t.Run(name, func(t *testing.T) {
			// lives returns a model as it is fitted, updated, and merged from a part.
			lives := func(r mercer.Resources) []*mercer.Model {
				c.Resources = r
				fitted := first.fit(t, c.Options)
				part := oracle.Must(fitted.Summarize(t.Context(), first.source(), mercer.SummarizeOptions{Centres: 50, RunOptions: mercer.RunOptions{Resources: r}}))
				updated := oracle.Must(fitted.Update(t.Context(), next.source(), mercer.UpdateOptions{Resources: r}))
				models := []*mercer.Model{fitted, updated}
				if c.Method != "" { // auto's centres depend on the rounding of its tuning
					models = append(models, oracle.Must(part.Solve(t.Context(), r)))
				}
				return models
			}
			theirs, ours := lives(onCPU), lives(onGPU)
			for i, model := range ours {
				if !model.Summary().Notes.Has(note.Device) || theirs[i].Summary().Notes.Has(note.Device) {
					t.Errorf("the summaries of model %d do not tell the devices apart", i)
				}
				got := later.predictedOn(t, model, onGPU).Targets[0]
				same := later.predictedOn(t, model, onCPU).Targets[0]
				oracle.Close(t, "fitted on each", got.Value, later.predicted(t, theirs[i]).Value, c.within)
				oracle.Close(t, "predicted on each", slices.Concat(got.Value, got.High), slices.Concat(same.Value, same.High), 1e-9)
			}
			c.Threads = 1
			if !bytes.Equal(oracle.Must(first.fit(t, c.Options).MarshalBinary()), oracle.Must(ours[0].MarshalBinary())) {
				t.Error("a second fit has other bytes")
			}
		})
	}
}

func TestAutoMovesALongPredictionToTheGPUAndStaysCausal(t *testing.T) {
	needGPU(t)
	const centres, leaves = 2000, 10
	wide := kernel.Sum(slices.Repeat([]kernel.Kernel{kernel.Gaussian(1)}, leaves)...)
	options := textbook(mercer.Ridge, wide)
	options.Resources = onCPU
	model := simulatedLog(1, centres, 1, 0).fit(t, options)
	rowWork := centres * device.Bind(wide.On(abc...), abc, make([]float64, len(abc))).Cost()
	l := simulatedLog(2, int(devices.WorthAGPU/rowWork)+1000, 1, 0)

	all := l.predictedOn(t, model, mercer.Resources{})
	if !all.Notes.Has(note.Device) || l.cut(0, 1000).predictedOn(t, model, mercer.Resources{}).Notes.Has(note.Device) {
		t.Errorf("the notes of the long run are %q", all.Warnings)
	}
	values, most := all.Targets[0].Value, len(l.truth)-500
	oracle.Close(t, "fewer rows", l.cut(0, most).predictedOn(t, model, mercer.Resources{}).Targets[0].Value, values[:most], 0)
	oracle.Close(t, "on the processors", l.cut(most, len(values)).predictedOn(t, model, onCPU).Targets[0].Value, values[most:], 1e-9)
}

func TestWhatAGPUCannotDoIsRefused(t *testing.T) {
	needGPU(t)
	kernel.Register("cauchy", cauchy{})
	l, options := simulatedLog(1, 50, 1, 0), textbook(mercer.Ridge, kernel.Named("cauchy"))
	model := l.fit(t, options)
	options.Resources = onGPU
	_, fitting := mercer.Fit(t.Context(), l.source(), options)
	_, predicting := model.Predict(t.Context(), l.source(), mercer.RunOptions{Resources: onGPU})
	if note.KindOf(fitting) != note.Device || note.KindOf(predicting) != note.Device {
		t.Errorf("a kernel in Go gave %v and %v", fitting, predicting)
	}
	if _, err := model.NewStream(mercer.StreamOptions{RunOptions: mercer.RunOptions{Resources: onGPU}}); note.KindOf(err) != note.BadOption {
		t.Errorf("a stream gave %v", err)
	}
}
