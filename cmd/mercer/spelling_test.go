package main

import (
	"bytes"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/mercer/mercer/note"
)

// eachString visits the string literals of the module's Go source, tests aside.
func eachString(t *testing.T, visit func(at token.Position, literal string)) {
	t.Helper()
	files := token.NewFileSet()
	err := filepath.WalkDir(filepath.Join("..", ".."), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var s scanner.Scanner
		s.Init(files.AddFile(path, -1, len(source)), source, nil, 0)
		for at, kind, literal := s.Scan(); kind != token.EOF; at, kind, literal = s.Scan() {
			if kind == token.STRING {
				visit(files.Position(at), literal)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryOptionInAMessageIsAFlag(t *testing.T) {
	isFlag := map[string]bool{}
	for _, build := range commands {
		build().Flags().VisitAll(func(flag *pflag.Flag) { isFlag[flag.Name] = true })
	}
	option := regexp.MustCompile(`\{@(\w+)`)
	eachString(t, func(at token.Position, literal string) {
		for _, match := range option.FindAllStringSubmatch(literal, -1) {
			if flag := flagOf(match[1]); !isFlag[flag] {
				t.Errorf("%s: the option %s is spelled --%s, which no command has", at, match[1], flag)
			}
		}
	})
}

func TestOptionsAreSpelledAsFlags(t *testing.T) {
	for template, want := range map[string]string{
		"{@MaxMemory}":    "--max-memory",
		"{@NoValidate}":   "--no-validate",
		"{@Centres}":      "--centers",
		"{@Delay}":        "--label-delay",
		"{@Solver=exact}": "--solver exact",
		"{@Time=none}":    "--time none",
		"{@Decimal=,}":    "--decimal=,",
	} {
		if got := note.New(note.Remark, template).Spell(asFlag); got != want {
			t.Errorf("%s is spelled %q, want %q", template, got, want)
		}
	}
}

func TestFailuresAreSpelledAndChooseTheStatus(t *testing.T) {
	for _, test := range []struct {
		err    error
		status int
	}{
		{note.Fail(note.BadOption, "{@Folds} is too large"), exitUsage},
		{note.Fail(note.BadData, "{@Folds} is too large"), exitFailed},
		{usageError{note.Fail(note.BadData, "{@Folds} is too large")}, exitUsage},
	} {
		var stderr bytes.Buffer
		status := explain(&stderr, test.err, "mercer fit")
		if status != test.status || !strings.HasPrefix(stderr.String(), "mercer: --folds is too large\n") {
			t.Errorf("%v: status %d, want %d, with %q", test.err, status, test.status, &stderr)
		}
	}
}

// A library says {@Option}, so that Go and Python can each spell it their own way.
func TestNoLibraryNamesAFlag(t *testing.T) {
	flag := regexp.MustCompile(`(^|[^\w-])--([a-z][a-z-]*)`)
	isFlag := map[string]bool{}
	for _, build := range commands {
		build().Flags().VisitAll(func(flag *pflag.Flag) { isFlag[flag.Name] = true })
	}
	inCommands := 0
	eachString(t, func(at token.Position, literal string) {
		folder, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(at.Filename), "../../"), "/")
		for _, match := range flag.FindAllStringSubmatch(literal, -1) {
			switch {
			case !isFlag[match[2]]:
			case folder == "cmd" || folder == "bench":
				inCommands++
			default:
				t.Errorf("%s names the flag --%s", at, match[2])
			}
		}
	})
	if inCommands == 0 {
		t.Error("the search finds no flag even in the command")
	}
}
