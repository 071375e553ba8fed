package mercer_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/lab"
	"github.com/mercer/mercer/table"
)

// openPlant returns the rows that are fitted on, or the later ones, as read from a file.
func openPlant(t *testing.T, log lab.Log, later bool) (table.Source, []lab.Record) {
	t.Helper()
	text, records := log.CSV(later)
	path := filepath.Join(t.TempDir(), "plant.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	data := oracle.Must(table.Open(t.Context(), []string{path}, table.Options{}))
	t.Cleanup(func() { _ = data.Close() })
	return data, records
}
