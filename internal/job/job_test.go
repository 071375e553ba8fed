package job

import (
	"slices"
	"testing"

	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
)

func TestWrongResourcesAreRefused(t *testing.T) {
	for _, r := range []Resources{{Threads: -1}, {Threads: mostThreads + 1}, {MaxMemory: -1}, {Device: "abacus"}} {
		if _, err := Start(t.Context(), r); note.KindOf(err) != note.BadOption {
			t.Errorf("%+v gave %v", r, err)
		}
	}
}

func TestAPanicEndsOnlyItsJob(t *testing.T) {
	for name, work := range map[string]func(*Job) (int, error){
		"the caller's": func(*Job) (int, error) { panic("broken") },
		"a worker's":   func(j *Job) (int, error) { return 1, j.Team.For(8, func(_, _ int) { panic("broken") }) },
	} {
		if result, err := Run(t.Context(), Resources{Threads: 4}, work); result != 0 || note.KindOf(err) != note.Bug {
			t.Errorf("%s gave %d, %v", name, result, err)
		}
	}
}

func TestProgressStaysFromZeroToOne(t *testing.T) {
	var got []float64
	j := oracle.Must(Start(t.Context(), Resources{Progress: func(_ string, done float64) { got = append(got, done) }}))
	team := j.Stage("solving")
	team.Report(0.5)
	team.Report(7)
	if !slices.Equal(got, []float64{0, 0.5, 1}) {
		t.Errorf("the reports are %v", got)
	}
}
