package serve

import (
	"errors"
	"flag"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
)

var addFiles = flag.Bool("add-files", false, "write the files that testdata lacks")

// The saved store has a snapshot after firstStop rows, and requests up to lastStored that no snapshot has taken in.
const firstStop, lastStored = fittedRows + 3, fittedRows + 6

// saveStore writes a model of the simulated plant, a store that a kill has left, and the answer to its next row.
func saveStore(t *testing.T, folder string) {
	options := Options{Store: t.TempDir()}
	s := startPlant(t, options)
	s.header.Set("Idempotency-Key", "first")
	s.must("POST", "m/rows", rowsJSON(fittedRows, firstStop))
	closed := s.Close()
	s.Server = nil

	s = startPlant(t, options)
	s.must("POST", "m/rows", rowsJSON(firstStop, lastStored))
	s.must("POST", "m/labels", labelJSON(firstStop, 40))
	s.must("DELETE", "m/labels?time="+url.QueryEscape(stampOf(firstStop)), "")
	s.must("POST", "m/labels", labelJSON(fittedRows, plant()[fittedRows].y+0.3))
	copied := os.CopyFS(filepath.Join(folder, "store"), os.DirFS(options.Store))
	next := s.must("POST", "m/rows", rowsJSON(lastStored, lastStored+1))
	err := errors.Join(closed, copied, plantModel().Save(t.Context(), filepath.Join(folder, "m.mercer")), os.WriteFile(filepath.Join(folder, "next.json"), []byte(next), 0o666))
	if err != nil {
		t.Fatal(err)
	}
}

// A saved store is never written again: every later release must go on from it.
func TestASavedStoreGoesOn(t *testing.T) {
	const folder = "testdata/v2"
	if _, err := os.Stat(folder); err != nil && *addFiles {
		saveStore(t, folder)
	}
	options := Options{Store: t.TempDir()}
	if err := os.CopyFS(options.Store, os.DirFS(folder+"/store")); err != nil {
		t.Fatal(err)
	}
	given := oracle.Must(mercer.Load(folder + "/m.mercer"))
	s := start(t, map[string]*mercer.Model{"m": given}, options)
	if got := s.summary(); got.Rows != lastStored || got.Targets[0].Labelled != given.Summary().Targets[0].Labelled+1 {
		t.Errorf("the model is %+v", got)
	}
	got := s.must("POST", "m/rows", rowsJSON(lastStored, lastStored+1))
	oracle.Close(t, "the next row", valuesIn(got), valuesIn(string(oracle.Must(os.ReadFile(folder+"/next.json")))), 1e-5)
	s.header.Set("Idempotency-Key", "first")
	if status, _ := s.ask("POST", "m/rows", rowsJSON(lastStored+1, lastStored+2)); status != http.StatusUnprocessableEntity {
		t.Errorf("a key that was used before gave %d", status)
	}
}
