package mercer_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
)

var addModels = flag.Bool("add-models", false, "write the models that testdata/models lacks")

// A saved model is never written again: every later release must open it and predict the same.
// The tolerance allows for other instruction sets, whose rounding large coefficients magnify.
func TestSavedModelsStillPredictTheSame(t *testing.T) {
	l := simulatedLog(1, 230, 5, 2)
	for _, method := range []mercer.Method{mercer.Auto, mercer.Ridge, mercer.Semi} {
		for _, solver := range []mercer.Solver{mercer.Exact, mercer.Iterative, mercer.Nystrom} {
			name := filepath.Join("testdata", "models", "v1-"+string(method)+"-"+string(solver))
			if _, err := os.Stat(name + ".mercer"); err != nil && *addModels {
				model := l.cut(0, 200).fit(t, mercer.Options{Method: method, Solver: solver})
				if err := model.Save(t.Context(), name+".mercer"); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(name+".json", oracle.Must(json.Marshal(l.cut(200, 210).predicted(t, model))), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			var want mercer.Prediction
			if err := json.Unmarshal(oracle.Must(os.ReadFile(name+".json")), &want); err != nil {
				t.Fatal(err)
			}
			model := oracle.Must(mercer.Load(name + ".mercer"))
			got := l.cut(200, 210).predicted(t, model)
			oracle.Close(t, name, got.Value, want.Value, 1e-5)
			oracle.Close(t, name+" intervals", got.High, want.High, 1e-5)
			if labels := l.cut(200, 230).update(t, model).Summary().Targets[0].Labelled; labels != 46 {
				t.Errorf("%s: %d labels after an update", name, labels)
			}
		}
	}
}
