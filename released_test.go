package mercer_test

import (
	"bytes"
	"encoding"
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
)

// These tests open files that a release has written. Such a file is never written again.

var addFiles = flag.Bool("add-files", false, "write the files that testdata lacks")

// releasedTolerance allows for other instruction sets, whose rounding large coefficients magnify.
const releasedTolerance = 1e-5

// pinned returns a file of testdata. With -add-files it first writes one that is missing.
func pinned(t *testing.T, name string, create func() []byte) []byte {
	t.Helper()
	path := filepath.Join("testdata", name)
	if _, err := os.Stat(path); err != nil && *addFiles {
		if err := os.WriteFile(path, create(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return oracle.Must(os.ReadFile(path))
}

// wantPinned compares numbers with those that the release gave.
func wantPinned(t *testing.T, name string, got []float64) {
	t.Helper()
	var want []float64
	if err := json.Unmarshal(pinned(t, name, func() []byte { return oracle.Must(json.Marshal(got)) }), &want); err != nil {
		t.Fatal(err)
	}
	oracle.Close(t, name, got, want, releasedTolerance)
}

// wantSavedWhole checks that a file loses nothing by being saved again: what is then read saves as the same bytes.
func wantSavedWhole[T encoding.BinaryMarshaler](t *testing.T, name string, opened T, open func([]byte) (T, error)) T {
	t.Helper()
	saved := oracle.Must(opened.MarshalBinary())
	again := oracle.Must(open(saved))
	if !bytes.Equal(oracle.Must(again.MarshalBinary()), saved) {
		t.Errorf("%s is not saved as it was read", name)
	}
	return again
}

func releasedModel(name string) *mercer.Model {
	return oracle.Must(mercer.Load("testdata/models/v1-" + name + ".mercer"))
}

func TestReleasedModelsOpenWhole(t *testing.T) {
	for _, path := range oracle.Must(filepath.Glob("testdata/models/v1-*.mercer")) {
		model := wantSavedWhole(t, path, oracle.Must(mercer.Load(path)), mercer.Unmarshal)
		name := "summaries/" + strings.TrimSuffix(filepath.Base(path), ".mercer") + ".json"
		got := oracle.Must(json.Marshal(model.Summary()))
		if want := pinned(t, name, func() []byte { return got }); !holds(decoded(t, got), decoded(t, want)) {
			t.Errorf("the summary is %s, and was %s", got, want)
		}
	}
}

func decoded(t *testing.T, text []byte) (value any) {
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// holds reports whether a JSON value has all that another has. Its objects may have more keys.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			if have, present := object[key]; !present || !holds(have, value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := got.([]any)
		same := len(list) == len(want)
		for i := 0; same && i < len(want); i++ {
			same = holds(list[i], want[i])
		}
		return same
	}
	return got == want
}

func TestReleasedStatesCarryTheMemoryOn(t *testing.T) {
	plain := simulatedLog(1, 230, 5, 2)
	for name, l := range map[string]testLog{"auto-exact": plain, "ridge-exact": plain, "auto-groups": plain.mixed()} {
		model := releasedModel(name)
		state := pinnedValue(t, "states/v1-"+name+".state", unmarshalState, func() *mercer.State {
			state := new(mercer.State)
			oracle.Must(model.Predict(t.Context(), l.cut(200, 215).source(), mercer.RunOptions{State: state}))
			return state
		})
		got := oracle.Must(model.Predict(t.Context(), l.cut(215, 230).source(), mercer.RunOptions{State: state}))
		wantPinned(t, "states/v1-"+name+".json", got.Targets[0].Value)
	}
}

// The labels are 1 too high, and the first after the save is of a row before it. The release corrected
// by other rules and never fitted again, so its values can only be approached.
func TestAReleasedStreamGoesOnWithItsLabels(t *testing.T) {
	l, model := simulatedLog(1, 230, 5, 2), releasedModel("auto-exact")
	feed := func(stream *mercer.Stream, from, to int) (values []float64) {
		for i := from; i < to; i++ {
			row := mercer.Row{Time: time.Unix(0, l.fields[0].Times[i]).UTC(), Numbers: l.inputs()[i]}
			values = append(values, oracle.Must(stream.Predict(row))[0].Value)
			if i > 203 && i%3 == 0 {
				if err := stream.Label(mercer.Label{Ago: 3, Value: l.truth[i-3] + 1}); err != nil {
					t.Fatal(err)
				}
			}
		}
		return values
	}
	state := pinnedValue(t, "states/v1-stream.state", unmarshalState, func() *mercer.State {
		stream := oracle.Must(model.NewStream(mercer.StreamOptions{}))
		feed(stream, 200, 216)
		return stream.State()
	})
	resumed := func(state *mercer.State) *mercer.Stream {
		return oracle.Must(model.NewStream(mercer.StreamOptions{RunOptions: mercer.RunOptions{State: state}}))
	}
	got := feed(resumed(state), 216, 230)
	var want []float64
	if err := json.Unmarshal(oracle.Must(os.ReadFile("testdata/states/v1-stream.json")), &want); err != nil {
		t.Fatal(err)
	}
	plain := oracle.Must(model.Predict(t.Context(), l.cut(200, 230).source(), mercer.RunOptions{})).Targets[0].Value[16:]
	const beforeRefit = 7 // rows
	var off, offWithout float64
	for i := range want {
		off, offWithout = math.Hypot(off, got[i]-want[i]), math.Hypot(offWithout, plain[i]-want[i])
		if i < beforeRefit && !(math.Abs(got[i]-want[i]) < math.Abs(plain[i]-want[i])/4) {
			t.Errorf("row %d is %v; the release gave %v, and without labels it is %v", 216+i, got[i], want[i], plain[i])
		}
	}
	if !(off < offWithout/2) {
		t.Errorf("the values lie %v from the release's, and without labels %v", off, offWithout)
	}
	var again []float64
	for i := 216; i < 230; i++ {
		if err := state.UnmarshalBinary(oracle.Must(resumed(state).State().MarshalBinary())); err != nil {
			t.Fatal(err)
		}
		stream := resumed(state)
		again = append(again, feed(stream, i, i+1)...)
		state = stream.State()
	}
	oracle.Close(t, "saved at every row", again, got, 1e-12)
}

// The templates have centres, so that a part made on any machine has the same ones.
func TestReleasedPartsAddToNewOnes(t *testing.T) {
	l := simulatedLog(1, 230, 5, 2)
	for _, name := range []string{"auto-sums", "ridge-nystrom", "semi-nystrom"} {
		model := releasedModel(name)
		summarize := func(from, to int) *mercer.Part {
			return oracle.Must(model.Summarize(t.Context(), l.cut(from, to).source(), mercer.SummarizeOptions{}))
		}
		path := "parts/v1-" + name + ".summary"
		file := pinned(t, path, func() []byte { return oracle.Must(summarize(0, 120).MarshalBinary()) })
		part := wantSavedWhole(t, path, oracle.Must(mercer.UnmarshalPart(file)), mercer.UnmarshalPart)
		sum := oracle.Must(part.Add(summarize(120, 220)))
		merged := oracle.Must(sum.Solve(t.Context(), mercer.Resources{}))
		wantPinned(t, "parts/v1-"+name+".json", l.cut(220, 230).predicted(t, merged).Value)
	}
}
