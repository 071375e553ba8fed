package live_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

func TestARequestWithTooManyNewGroupsIsRefusedWhole(t *testing.T) {
	const rows = 1 << 16
	m := oracle.Must(mercer.Load("../../testdata/models/v1-auto-groups.mercer"))
	s := oracle.Must(live.NewStream(t.Context(), (*model.Model)(m), live.StreamOptions{Options: estimate.Options{Continues: true}}))
	units := make([]string, rows)
	for i := range units {
		units[i] = fmt.Sprint("unit ", i)
	}
	fields := []table.Field{{Name: "unit", Strings: units}, {Name: "grade", Strings: slices.Repeat([]string{"fine"}, rows)}}
	for _, name := range []string{"a", "b", "c"} {
		fields = append(fields, table.Field{Name: name, Numbers: make([]float64, rows)})
	}
	request := oracle.Must(table.New(fields...))
	if _, err := s.CheckRows(request.Schema(), request.All()); !strings.Contains(fmt.Sprint(err), "keeps at most") {
		t.Errorf("the check gave %v", err)
	}
}
