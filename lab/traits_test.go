package lab

import (
	"bytes"
	"testing"
)

func TestASeedGivesOneLogAndEachFaultChangesIt(t *testing.T) {
	for seed := range uint64(len(faults)) {
		traits := DrawTraits(seed)
		text, records := traits.Log().CSV(false)
		if again, _ := DrawTraits(seed).Log().CSV(false); !bytes.Equal(text, again) || len(records) != traits.Rows*traits.Units {
			t.Errorf("%+v gives other logs, or %d rows", traits, len(records))
		}
		sound := traits
		sound.Fault = "none"
		if clean, _ := sound.Log().CSV(false); bytes.Equal(text, clean) != (traits == sound) {
			t.Errorf("%+v: the fault does not decide whether the log differs", traits)
		}
	}
}
