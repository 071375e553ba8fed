package table_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mercer/mercer/table"
)

func TestGroupsAreNames(t *testing.T) {
	const log = "time,unit,x\n2024-03-13 00:00,1.1,1\n2024-03-13 00:00,1.10,2\n2024-03-13 00:00,7.0,3\n2024-03-13 00:00,9007199254740993,4\n"
	f := openText(t, log, table.Options{Group: "Unit"})
	equal(t, strings.Join(must(table.Collect(t.Context(), f)).All().Columns[1].Strings, " "), "1.1 1.10 7 9007199254740993")
	equal(t, written(t, f, table.Annotation{KeepAll: true}), log)

	lab := saved(t, "lab.csv", "time,unit,y\n2024-03-13 00:00,1.10,5\n2024-03-13 00:00,7,6\n")
	joined := must(table.JoinLabels(t.Context(), f, lab, table.LabelOptions{Columns: []string{"y"}, Group: "unit"}))
	equal(t, fmt.Sprint(must(table.Collect(t.Context(), joined)).All().Columns[3].Numbers), "[NaN 5 6 NaN]")

	later := openText(t, "time,unit,x\n2024-03-14 00:00,east,1\n2024-03-14 00:00,7.0,2\n", table.Options{Like: f.Schema()})
	equal(t, dump(t, later), "time: 03-14T00:00 03-14T00:00; unit: east|7; x: 1 2")
	equal(t, written(t, later, table.Annotation{Keep: []int{0, 1}}), "time,unit\n2024-03-14 00:00,east\n2024-03-14 00:00,7.0\n")
}

func TestGroupsKeepTheirStoredType(t *testing.T) {
	for id, want := range map[string]string{"7": `7`, "07": `"07"`} {
		path := filepath.Join(t.TempDir(), "out.jsonl")
		copyTo(t, openText(t, "unit,x\n"+id+",1.5\n", table.Options{Group: "unit"}), path)
		equal(t, string(must(os.ReadFile(path))), `{"unit":`+want+`,"x":1.5}`+"\n")
	}
}
