package devices

import (
	"testing"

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
