package live

import (
	"github.com/mercer/mercer/internal/model"
)

// takeOld takes a sample from before this run, if it can. The model has most of them, or has refused them before.
func (t *tracker) takeOld(sample model.Sample) {
	sample, err := t.locate(sample, 0)
	if err != nil || t.isInTransit(sample) {
		return
	}
	if sample, err = t.examine(sample); err == nil {
		t.take(sample)
	}
}

// takeLate takes the lab values that were given for the model's own rows.
func (t *tracker) takeLate() error {
	if t.options.Late == nil || !t.content.Plan.Timed {
		return nil
	}
	samples, err := t.readSheet(t.options.Late)
	for _, sample := range samples {
		t.takeOld(sample.Sample)
	}
	return err
}

// readLab takes the samples that are new or changed in the lab's table.
func (t *tracker) readLab() error {
	if t.options.Labels == nil {
		return nil
	}
	sheet, err := t.options.Labels()
	if err != nil || sheet == nil {
		return err
	}
	samples, err := t.readSheet(sheet)
	if err != nil {
		return err
	}
	before := t.sheet
	t.sheet = make(map[[3]float64]float64, len(samples))
	for _, sample := range samples {
		key := [3]float64{sample.To, float64(sample.Series), float64(sample.Target)}
		t.sheet[key] = sample.Value
		value, had := before[key]
		isOld := sample.Series >= 0 && sample.Series < len(t.started) && sample.To <= t.started[sample.Series]+t.tolerance
		switch {
		case had && value == sample.Value:
		case t.isEarly(sample.Sample):
			t.await(sample.Sample)
		case isOld:
			t.takeOld(sample.Sample)
		default:
			t.offerUnlocated(sample.Sample)
		}
	}
	return nil
}
