package bridge

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/mercer/mercer/note"
)

func TestOptionsAreSpelledAsKeywords(t *testing.T) {
	for template, want := range map[string]string{
		"{@Lambdas}":      "`lam`",
		"{@NoValidate}":   "`validate=False`",
		"{@Solver=exact}": "`solver=\"exact\"`",
		"{@Level=0.9}":    "`level=0.9`",
		"{@Time=none}":    "`time=False`",
		"{@Pivot=a,b}":    "`pivot=(\"a\", \"b\")`",
		"{@State}":        "the command line's state option",
		"{@Decimal=,}":    `"," for the command line's decimal option`,
	} {
		if got := failure(note.Fail(note.BadOption, template)).Error; got != want {
			t.Errorf("%s is spelled %s, want %s", template, got, want)
		}
	}
}

func TestPythonHasEveryKeyword(t *testing.T) {
	var source []byte
	for _, name := range []string{"_options.py", "_model.py"} {
		file, err := os.ReadFile("../../src/mercer/" + name)
		if err != nil {
			t.Fatal(err)
		}
		source = append(source, file...)
	}
	for option, keyword := range keywords {
		name, _, _ := strings.Cut(keyword, "=")
		if !regexp.MustCompile(` ` + name + `: [a-zA-Z]`).Match(source) {
			t.Errorf("%s is spelled %s, which Python does not declare", option, keyword)
		}
	}
}

func TestKindsChooseTheException(t *testing.T) {
	for want, err := range map[string]error{
		"value":  note.Fail(note.BadData, "no rows"),
		"memory": fmt.Errorf("solving: %w", note.Fail(note.TooLarge, "too many rows")),
		"bug":    note.Fail(note.Bug, "a panic"),
		"os":     note.Fail(note.BadFile, "cannot write: {cause}", syscall.ENOSPC),
	} {
		if got := failure(err).Kind; got != want {
			t.Errorf("%v is of the kind %q, want %q", err, got, want)
		}
	}
}
