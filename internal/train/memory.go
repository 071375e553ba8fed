package train

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/note"
)

// leastRefused is about what the program takes anyway, so a smaller limit only decides what rows are held.
const leastRefused = 64 << 20

// checkMemory refuses, before any row is kept, a fit whose targets or columns are too many for the memory.
// Its labels are not in question, since designs thin those.
func (t Task) checkMemory(bank *views.Bank, designs []labels.Design) error {
	const bytes = 8
	var held, tuning float64
	for _, d := range designs {
		kept := d.Labels / d.LabelStride
		rows := kept + (t.Survey.Rows-d.Labels)/d.BlankStride
		copies := 1 + len(d.Targets) // in the design's sample, and each target's own
		held += bytes*float64(rows)*float64(bank.Width())*float64(copies) + bank.HistoryBytes(int(kept))
		tuning = max(tuning, bank.TuningBytes(int(kept), t.Team.Size()))
	}
	need := held + tuning
	switch {
	case need <= float64(max(t.Memory(), leastRefused)):
		return nil
	case len(t.Survey.Targets) > 1 && held > tuning:
		return note.Fail(note.TooLarge, "fitting {targets:target} at once needs {need} of memory, and {have} is available; raise {@MaxMemory}, or fit fewer at a time",
			len(t.Survey.Targets), device.Size(need), device.Size(float64(t.Memory())))
	}
	return note.Fail(note.TooLarge, "tuning on {inputs:input} needs {need} of memory, and {have} is available; raise {@MaxMemory}, choose fewer with {@Features}, or use {@Method=ridge}",
		len(bank.Plan.Inputs), device.Size(need), device.Size(float64(t.Memory())))
}
