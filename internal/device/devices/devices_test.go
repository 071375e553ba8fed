package devices

import (
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/note"
)

func TestOpen(t *testing.T) {
	for _, option := range []string{"", Auto, "CPU"} {
		if _, err := Open(option); err != nil {
			t.Errorf("%q: %v", option, err)
		}
	}
	if _, err := Open("abacus"); note.KindOf(err) != note.BadOption {
		t.Errorf("an unknown device gave %v", err)
	}
}

func TestAutoTakesAGPUOnlyForLargeWork(t *testing.T) {
	for option, flops := range map[string]float64{Auto: WorthAGPU / 2, CPU: 2 * WorthAGPU} {
		if d, notes, err := ForWork(option, flops); d != cpu.Device || notes != nil || err != nil {
			t.Errorf("%s for %g flops gave %v, %v and %v", option, flops, d, notes, err)
		}
	}
	want, absent := Open(CUDA)
	d, notes, err := ForWork(Auto, WorthAGPU)
	if err != nil || d != cpu.Or(want) || (notes != nil) != (hasGPU && absent != nil) {
		t.Errorf("large work gave %v, %v and %v", d, notes, err)
	}
	if absent != nil && !strings.HasPrefix(absent.Error(), `Device "cuda": `) {
		t.Errorf("without a GPU, cuda gave %v", absent)
	}
}
