package features

import (
	"fmt"
	"strings"
	"testing"
)

func TestANoteNamesOnlyTheWorstOfManyInputs(t *testing.T) {
	plan, counts := new(Plan), newCounts(500)
	for j := range counts.Outside {
		plan.Inputs = append(plan.Inputs, Input{Name: fmt.Sprint("x", j)})
		counts.Outside[j] = int64(j)
	}
	text := counts.Notes(plan)[0].String()
	if !strings.Contains(text, ": x499 (499 rows), x498 (498 rows)") || !strings.HasSuffix(text, "x470 (470 rows), and 469 more.") {
		t.Error(text)
	}
}
