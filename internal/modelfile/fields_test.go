package modelfile

import (
	"cmp"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/oracle"
)

var addFiles = flag.Bool("add-files", false, "add any new fields to testdata/fields.txt")

// fieldsOf lists the JSON keys of a type, as "track.pending.row int64". It does not go into the types that it is within.
func fieldsOf(t reflect.Type, path string, within ...reflect.Type) (lines []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return fieldsOf(t.Elem(), path, within...)
	case reflect.Struct:
	default:
		return []string{path + " " + t.Kind().String()}
	}
	if slices.Contains(within, t) {
		return []string{path + " object"}
	}
	within = append(slices.Clip(within), t)
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && key != "-" {
			lines = append(lines, fieldsOf(field.Type, path+"."+cmp.Or(key, field.Name), within...)...)
		}
	}
	return lines
}

// The saved models cannot use every field. One that was renamed would be read as absent, without a word.
func TestSavedFieldsKeepTheirNames(t *testing.T) {
	const path = "testdata/fields.txt"
	content := reflect.TypeFor[contentFile]()
	fields := slices.Concat(
		fieldsOf(content, "model"),
		fieldsOf(reflect.TypeFor[stateFile](), "state", content),
		fieldsOf(reflect.TypeFor[partFile](), "part", content),
	)
	saved := strings.FieldsFunc(string(oracle.Must(os.ReadFile(path))), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range saved {
		if !slices.Contains(fields, line) {
			t.Errorf("saved files may have %s, which is no longer read", line)
		}
	}
	if *addFiles && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(fields, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
