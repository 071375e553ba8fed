//go:build unix

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// appended runs the command with its standard output appended to a file, and returns what the file then holds.
func appended(t *testing.T, held, args string) string {
	must(t, os.WriteFile("all", []byte(held), 0o600))
	all, err := os.OpenFile("all", os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer all.Close()
	command := exec.Command("mercer", strings.Fields(args)...)
	command.Stdout = all
	must(t, command.Run())
	content, err := os.ReadFile("all")
	must(t, err)
	return string(content)
}

func TestOutputToStdoutByNameIsAppendedAndAlone(t *testing.T) {
	inFolder(t, nil)
	for _, step := range []struct{ args, file string }{
		{"simulate --rows 300", "log.csv"},
		{"fit log.csv --target purity --method ridge", "model.mercer"},
		{"fill log.csv --target purity --method ridge", "filled.csv"},
		{"predict model.mercer log.csv --json", "predicted.csv"},
	} {
		appended(t, "", step.args+" -o "+step.file)
		want, err := os.ReadFile(step.file)
		must(t, err)
		if got := appended(t, "kept\n", step.args+" -o /dev/stdout"); got != "kept\n"+string(want) {
			t.Errorf("%s left %d bytes, where the file had 5 and the output has %d", step.args, len(got), len(want))
		}
	}
}
