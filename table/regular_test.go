package table_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer/table"
)

func TestRegularSpellsTimesAsTheLogDoes(t *testing.T) {
	for _, times := range [][]string{
		{"time", "2024-03-13 22:00", "2024-03-13 23:00", "2024-03-14 00:00", "2024-03-14 01:00"},
		{"time", "2024-03-13T22:00:00+01:00", "2024-03-13T23:00:00+01:00", "2024-03-14T00:00:00+01:00", "2024-03-14T01:00:00+01:00"},
		{"time", `"Mar 13, 2024 9:00 PM"`, `"Mar 13, 2024 10:00 PM"`, `"Mar 13, 2024 11:00 PM"`, `"Mar 14, 2024 12:00 AM"`},
		{"Date,Time", "13/03/2024,21.00.00", "13/03/2024,22.00.00", "13/03/2024,23.00.00", "14/03/2024,00.00.00"},
		{"year,month,day,hour", "2023,12,31,21", "2023,12,31,22", "2023,12,31,23", "2024,1,1,0"},
		{"ts", "1710370800000", "1710370800500", "1710370801000", "1710370801500"},
		{"date", "45364", "45364.25", "45364.5", "45364.75"},
		{"time", "2024031322", "2024031323", "2024031400", "2024031401"},
		{"time", "2024-073T22:00", "2024-073T23:00", "2024-074T00:00", "2024-074T01:00"},
		{"date", "2023364", "2023365", "2024001", "2024002"},
		{"Year,DoY,Hour", "2019,57,22.5", "2019,57,23", "2019,57,23.5", "2019,58,0"},
		{"t", "00:58.5", "00:59.0", "00:59.5", "01:00.0"},
		{"time (min)", "0", "0.5", "1", "1.5"},
	} {
		rows := []string{times[1] + ",1\n", times[2] + ",2\n", times[3] + ",\n", times[4] + ",4\n"}
		for range 2 {
			header := times[0] + ",y\n"
			given := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return strings.HasSuffix(row, ",\n") })
			completed := must(table.Regular(t.Context(), openText(t, header+strings.Join(given, ""), table.Options{}), ""))
			equal(t, written(t, completed, table.Annotation{KeepAll: true}), header+strings.Join(rows, ""))
			slices.Reverse(rows)
		}
	}
}

func TestRegularCompletesEachGroup(t *testing.T) {
	f := openText(t, "time,unit,y\n2024-03-01,A,1\n2024-03-02,A,2\n2024-03-05,A,3\n2024-03-01,B,4\n2024-03-02,B,5\n2024-03-04,B,6\n", table.Options{})
	completed := must(table.Regular(t.Context(), f, "unit"))
	equal(t, completed.Inserted, 3)
	equal(t, written(t, completed, table.Annotation{KeepAll: true}), "time,unit,y\n2024-03-01,A,1\n2024-03-02,A,2\n2024-03-03,A,\n2024-03-04,A,\n"+
		"2024-03-05,A,3\n2024-03-01,B,4\n2024-03-02,B,5\n2024-03-03,B,\n2024-03-04,B,6\n")
}

func TestRegularRefusesAStrayTime(t *testing.T) {
	f := openText(t, "time,y\n2024-03-01 00:00,1\n2024-03-01 00:01,2\n2024-03-01 00:02,2\n2042-03-01 00:03,3\n", table.Options{})
	_, err := table.Regular(t.Context(), f, "")
	failsWith(t, err, "log.csv:5")
}
