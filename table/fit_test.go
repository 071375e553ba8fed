package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

func TestAFitKeepsTheNotesOfAJoinedLog(t *testing.T) {
	lab := saved(t, "lab.csv", "time,y\n2024-03-01,1\n2024-03-02,2\n2024-03-03,4\n2024-03-05,5\n")
	joined := must(table.JoinLabels(t.Context(), openText(t, gappyLog, table.Options{}), lab, table.LabelOptions{Columns: []string{"y"}}))
	model := must(mercer.Fit(t.Context(), joined, mercer.Options{Targets: []string{"y"}}))
	summary := fmt.Sprint(model.Summary().Warnings)
	for _, said := range []string{`"Bad" was read as missing`, "joined 4 samples"} {
		if strings.Count(summary, said) != 1 {
			t.Errorf("the notes should say %q once: %s", said, summary)
		}
	}
}
