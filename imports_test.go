package mercer_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/oracle"
)

// layers has the folders from the top down. Each takes in those below it that are not listed
// themselves, and may import only from its own layer and from later ones.
var layers = [][]string{
	{"cmd", "python", "serve"},
	{"report", "lab", "diagnose"},
	{"."},
	{"internal/live"},
	{"internal/train", "internal/estimate", "internal/gains"},
	{"internal/modelfile"},
	{"internal/model"},
	{"internal/labels"},
	{"internal/survey"},
	{"internal/features", "internal/job"},
	{"internal/tune", "internal/validate", "internal/exclude"},
	{"internal/solve"},
	{"internal/device"},
	{"internal/drift"},
	{"table"},
	{"internal", "kernel", "mixing", "theory", "note"},
}

// layerOf returns that of a package's folder, or −1.
func layerOf(folder string) int {
	layer := slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) })
	if layer < 0 && strings.Contains(folder, "/") {
		return layerOf(path.Dir(folder))
	}
	return layer
}

func TestImportsPointDown(t *testing.T) {
	const module = "github.com/mercer/mercer"
	checked := 0
	err := filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		layer := layerOf(filepath.ToSlash(filepath.Dir(file)))
		if err != nil || layer < 0 || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		for _, spec := range oracle.Must(parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)).Imports {
			within, ours := strings.CutPrefix(oracle.Must(strconv.Unquote(spec.Path.Value)), module)
			if !ours {
				continue
			}
			checked++
			if folder := path.Clean("./" + within); layerOf(folder) < layer {
				t.Errorf("%s imports %s, which lies above it or in no layer", file, folder)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("%d imports were checked: %v", checked, err)
	}
}
