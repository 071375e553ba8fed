package modelfile

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
)

type sample struct {
	Name  string               `json:"name"`
	Rows  linalg.Rows[float64] `json:"-" tensor:"rows"`
	Parts []*samplePart        `json:"parts"`
}

type samplePart struct {
	Values []float64 `json:"-" tensor:"values"`
}

var value = &sample{"a \"name\"", linalg.Stack([]float64{1, 2, 3}, []float64{4, 5, 1e-320}), []*samplePart{{[]float64{7}}, {}, nil}}

func TestRoundTrip(t *testing.T) {
	var back sample
	if err := Decode(oracle.Must(Encode("sample", value)), "sample", &back); err != nil || !reflect.DeepEqual(&back, value) {
		t.Errorf("got %+v, %v", back, err)
	}
}

func TestEveryCutAndEveryFlippedByteIsNoticed(t *testing.T) {
	file := oracle.Must(Encode("sample", value))
	for i := range file {
		flipped := bytes.Clone(file)
		flipped[i] ^= 1
		if Decode(file[:i], "sample", new(sample)) == nil || Decode(flipped, "sample", new(sample)) == nil {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
}

func TestLiesUnderAGoodChecksum(t *testing.T) {
	file := oracle.Must(Encode("sample", value))
	edited := func(old, now string) error {
		return Decode(Seal(bytes.Replace(file, []byte(old), []byte(now), 1)), "sample", new(sample))
	}
	if err := edited(`"version":"1"`, `"version":"2"`); err == nil || !strings.Contains(err.Error(), "upgrade mercer") {
		t.Errorf("a later version gave %v", err)
	}
	if err := edited(`[2,3]`, `[9,9]`); !errors.Is(err, ErrDamaged) {
		t.Errorf("a false shape gave %v", err)
	}
	if err := Decode(file, "other", new(sample)); err == nil || !strings.Contains(err.Error(), "not a other") {
		t.Errorf("another format gave %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(oracle.Must(Encode("sample", value)))
	f.Fuzz(func(t *testing.T, file []byte) {
		var got sample
		if Decode(Seal(bytes.Clone(file)), "sample", &got) == nil && 8*len(got.Rows.Data) > len(file) {
			t.Errorf("%d values came from %d bytes", len(got.Rows.Data), len(file))
		}
	})
}
