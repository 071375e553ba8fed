package atomicfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestWritesWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	for _, step := range []struct {
		text string
		then func(cancel func()) error
	}{
		{"whole", func(func()) error { return nil }},
		{"failed", func(func()) error { return errors.New("no luck") }},
		{"cancelled", func(cancel func()) error { cancel(); return nil }},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := Write(ctx, path, func(w io.Writer) error {
			_, err := io.WriteString(w, step.text)
			return errors.Join(err, step.then(cancel))
		})
		cancel()
		content, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if (err == nil) != (step.text == "whole") || string(content) != "whole" || len(files) != 1 {
			t.Errorf("%s: %v, with %q in one of %d files", step.text, err, content, len(files))
		}
	}
}
