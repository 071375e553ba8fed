package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
)

func smallMemory() *features.Memory {
	return &features.Memory{Series: []*features.Series{
		{Name: `a "name"`, Started: true, Values: []float64{1}, Seen: []float64{2}, Signals: []float64{3}, Depth: 2, History: []float64{7, 1e-320}},
		{Name: "without arrays"},
	}}
}

func smallState() model.State {
	return model.State{Plan: 1<<63 + 1, Memory: smallMemory(), Origin: 1.5}
}

// smallContent is a model on sums that has every kind of array.
func smallContent() model.Content {
	set := func(time float64) *labels.Set {
		return &labels.Set{X: linalg.Stack([]float64{time, 0, 0, 0.5}), Y: linalg.Stack([]float64{2}), Weights: []float64{1}}
	}
	sample := set(1)
	sample.Doubted = []labels.Slip{sample.Slip(0)}
	ensemble := model.Ensemble{
		Estimator: model.Ridge, WeightUnit: 1, GapScale: 1,
		Targets: []model.Target{{Target: labels.Target{Name: "y", Scale: 1}, HeldOut: []model.HeldOut{{Label: 1, Prediction: 2, Forward: true}}}},
		Members: []model.Member{{Kernel: kernel.Sum(kernel.Gaussian(1).On("x")), Centres: sample.X, Coefficients: linalg.Stack([]float64{3})}},
		Store:   &labels.Sums{Sample: sample, Extremes: set(0), Normal: [][]float64{{4, 5}}, Thinning: 2, Orthonormal: true},
	}
	return model.Content{
		Plan: &features.Plan{
			Inputs: []features.Input{{Name: "x"}}, Channels: []features.Channel{{Name: "x", Scale: 1, Level: -1}},
			Features: []features.Feature{{Name: "x", Kind: features.Signal, B: -1, Scale: 1}}, Step: 1, Depth: 2,
		},
		Memory:    smallMemory(),
		Tail:      &features.Tail{Stamps: []features.Stamp{{Wall: 9, Excluded: true}}, Inputs: linalg.Stack([]float64{6}), Cut: true},
		Ensembles: []model.Ensemble{ensemble},
		Summary:   summary.Summary{Targets: []summary.Target{{Name: "y"}}, Notes: note.List{note.New(note.SeenRows, "{count:row} of {name}", 3, "y")}},
	}
}

func smallPart() model.Part {
	return model.Part{Template: "t", Sources: []string{"s"}, Adrift: true, Afresh: 1, Filled: []int64{2}, Unused: []labels.Unused{{Stale: 1, Weightless: 2, Wild: 3}}, Content: smallContent()}
}

// A sample is a value of one format, with its file.
type sample struct {
	value  any
	file   []byte
	decode func([]byte) (any, error)
}

func newSample[T any](value T, encode func(T) ([]byte, error), decode func([]byte) (T, error)) sample {
	return sample{value, oracle.Must(encode(value)), func(file []byte) (any, error) { return decode(file) }}
}

func samples() map[string]sample {
	return map[string]sample{
		modelFormat: newSample(smallContent(), EncodeModel, DecodeModel),
		partFormat:  newSample(smallPart(), EncodePart, DecodePart),
		stateFormat: newSample(smallState(), EncodeState, DecodeState),
	}
}

func headerOf(file []byte) []byte { return file[wordSize:][:binary.LittleEndian.Uint64(file)] }

// edited returns why the file is refused once some text of its header is replaced, under a good checksum.
func (s sample) edited(t *testing.T, old, now string) error {
	t.Helper()
	before := headerOf(s.file)
	if !bytes.Contains(before, []byte(old)) {
		t.Fatalf("the header lacks %s: %s", old, before)
	}
	header := bytes.Replace(before, []byte(old), []byte(now), 1)
	_, err := s.decode(Seal(slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, s.file[wordSize+len(before):])))
	return err
}

func metadataOf(t *testing.T, file []byte) map[string]string {
	t.Helper()
	var header struct {
		Metadata map[string]string `json:"__metadata__"`
	}
	if err := json.Unmarshal(headerOf(file), &header); err != nil {
		t.Fatal(err)
	}
	return header.Metadata
}

func refuses(err error, words string) bool {
	return note.KindOf(err) == note.BadFile && strings.Contains(err.Error(), words)
}

func TestRoundTrip(t *testing.T) {
	for format, s := range samples() {
		if back, err := s.decode(s.file); err != nil || !reflect.DeepEqual(back, s.value) {
			t.Errorf("%s: got %+v, %v", format, back, err)
		}
	}
}

func TestEveryCutAndEveryFlippedByteIsNoticed(t *testing.T) {
	for format, s := range samples() {
		for i := range s.file {
			flipped := bytes.Clone(s.file)
			flipped[i] ^= 1
			for _, damaged := range [][]byte{s.file[:i], flipped} {
				if _, err := s.decode(damaged); note.KindOf(err) != note.BadFile {
					t.Fatalf("%s: damage at byte %d gave %v", format, i, err)
				}
			}
		}
	}
}

func TestLiesUnderAGoodChecksum(t *testing.T) {
	for format, s := range samples() {
		for _, lie := range [][2]string{{`"shape":[2]`, `"shape":[9]`}, {`"shape":[2]`, `"shape":[1,2]`}, {`"F64"`, `"F32"`}, {`"data_offsets":[0,16]`, `"data_offsets":[9000,9016]`}} {
			if err := s.edited(t, lie[0], lie[1]); !errors.Is(err, errDamaged) {
				t.Errorf("%s: %s gave %v", format, lie[1], err)
			}
		}
		for other, reader := range samples() {
			if _, err := reader.decode(s.file); other != format && !refuses(err, "this is a "+format+", not a "+other) {
				t.Errorf("a %s read as a %s gave %v", format, other, err)
			}
		}
	}
}

func TestArraysCannotClaimMoreThanTheFileHas(t *testing.T) {
	const another = `"memory.series.1.history":{"dtype":"F64","shape":[2],"data_offsets":[0,16]},`
	if err := samples()[stateFormat].edited(t, `"memory.series.0.history"`, another+`"memory.series.0.history"`); !errors.Is(err, errDamaged) {
		t.Errorf("overlapping arrays gave %v", err)
	}
}

func TestOnlyALaterVersionCallsForAnUpgrade(t *testing.T) {
	for format, s := range samples() {
		for other, upgrade := range map[string]bool{"0": false, "x": false, "": false, strconv.Itoa(version + 1): true} {
			err := s.edited(t, `"version":"`+strconv.Itoa(version)+`"`, `"version":"`+other+`"`)
			if !refuses(err, "version") || refuses(err, "upgrade") != upgrade {
				t.Errorf("%s: version %q gave %v", format, other, err)
			}
		}
	}
}

func TestAnUnknownKindIsRefused(t *testing.T) {
	for _, format := range []string{modelFormat, partFormat} {
		for known, need := range map[string]string{"signal": "feature:novel", "gaussian": "kernel:novel", "sum": "kernel:novel", "ridge": "method:novel"} {
			if err := samples()[format].edited(t, `\"`+known+`\"`, `\"novel\"`); !refuses(err, need) {
				t.Errorf("%s: another kind for %s gave %v", format, known, err)
			}
		}
	}
}

func TestAnUnknownNeedIsRefused(t *testing.T) {
	for format, s := range samples() {
		if err := s.edited(t, `"version"`, `"needs":"method:auto,noise:novel","version"`); !refuses(err, "noise:novel") {
			t.Errorf("%s: an unknown need gave %v", format, err)
		}
		if err := s.edited(t, `"version"`, `"needs":"method:auto","version"`); err != nil {
			t.Errorf("%s: a known need gave %v", format, err)
		}
	}
}

func TestOnlyLaterKindsAreWrittenAsNeeds(t *testing.T) {
	c := smallContent()
	if needs, listed := metadataOf(t, oracle.Must(EncodeModel(c)))["needs"]; listed {
		t.Errorf("a model that the first release reads needs %q", needs)
	}
	c.Plan.Features[0].Kind = "novel"
	c.Ensembles[0].Estimator.Name = "novel"
	c.Ensembles[0].Members[0].Kernel.Parts = []kernel.Kernel{{Kind: "novel"}, {Kind: "novel"}}
	for _, file := range [][]byte{oracle.Must(EncodeModel(c)), oracle.Must(EncodePart(model.Part{Content: c}))} {
		if needs := metadataOf(t, file)["needs"]; needs != "feature:novel,kernel:novel,method:novel" {
			t.Errorf("it needs %q", needs)
		}
	}
}

func TestReleasedWarningsBecomeNotes(t *testing.T) {
	warnings := 0
	for _, path := range oracle.Must(filepath.Glob("../../testdata/models/v1-*.mercer")) {
		file := oracle.Must(os.ReadFile(path))
		var written struct{ Summary struct{ Warnings []string } }
		if err := json.Unmarshal([]byte(metadataOf(t, file)["content"]), &written); err != nil {
			t.Fatal(err)
		}
		notes := oracle.Must(DecodeModel(file)).Summary.Notes
		if !slices.Equal(notes.Spell(note.InGo), written.Summary.Warnings) || len(notes) > 0 && !notes.Has(note.Remark) {
			t.Errorf("%s: the notes are %v, want %q", path, notes, written.Summary.Warnings)
		}
		warnings += len(notes)
	}
	if warnings == 0 {
		t.Error("no released model has a warning")
	}
}

func TestReleasedStatesHaveTheirModelsIdentity(t *testing.T) {
	for _, name := range []string{"auto-exact", "auto-groups", "ridge-exact"} {
		c := oracle.Must(DecodeModel(oracle.Must(Read("../../testdata/models/v1-" + name + ".mercer"))))
		state := oracle.Must(DecodeState(oracle.Must(Read("../../testdata/states/v1-" + name + ".state"))))
		if got := c.Plan.Identity(); got != state.Plan {
			t.Errorf("%s: the identity is %d, and was released as %d", name, got, state.Plan)
		}
	}
}

func FuzzDecode(f *testing.F) {
	all := samples()
	for _, s := range all {
		f.Add(s.file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		file = Seal(bytes.Clone(file))
		for format, d := range map[string]document{modelFormat: new(contentFile), partFormat: new(partFile), stateFormat: new(stateFile)} {
			if _, err := all[format].decode(file); err != nil && note.KindOf(err) != note.BadFile {
				t.Errorf("%s: an error of another kind: %v", format, err)
			}
			if decode(file, format, d) != nil {
				continue
			}
			count := 0
			d.arrays(visitor{visit: func(_ string, a array) {
				values, _ := a.get()
				count += len(values.Data)
			}})
			if wordSize*count > len(file) {
				t.Errorf("%s: %d values came from %d bytes", format, count, len(file))
			}
		}
	})
}
