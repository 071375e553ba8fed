//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	shellBlock  = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```")
	callsMercer = regexp.MustCompile(`(?m)(^|\| )mercer `)
	otherTool   = regexp.MustCompile(`^(go|python|pip|git) `)
	experiments = regexp.MustCompile(`^(mercer rates .*?)( --labels \S+| --replicates \S+)*( +#.*)?$`)
)

// commandsOf returns the lines of the page's shell blocks that call mercer or make files for it.
// Those that would run for minutes or for ever are cut short.
func commandsOf(page string) (lines []string) {
	shorter := strings.NewReplacer("go run ./cmd/mercer ", "mercer ", "tail -n 0 -f ", "tail -n 5 ",
		" --follow ", " --help --follow ", "mercer serve ", "mercer serve --help ", // these never end
		"rates contest ", "rates contest --help ") // slow at any size, so only its flags are checked
	for _, block := range shellBlock.FindAllStringSubmatch(shorter.Replace(page), -1) {
		var found []string
		for line := range strings.SplitSeq(strings.TrimSpace(block[2]), "\n") {
			if line, prompted := strings.CutPrefix(line, "$ "); (prompted || block[1] == "sh") && !otherTool.MatchString(line) {
				found = append(found, experiments.ReplaceAllString(line, "$1 --labels 30,40,50 --replicates 2"))
			}
		}
		if callsMercer.MatchString(strings.Join(found, "\n")) {
			lines = append(lines, found...)
		}
	}
	return lines
}

// Each page starts in a folder that holds only the examples, as a reader of that page alone would.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	total := 0
	for _, path := range append(pages, "../../README.md") {
		page, err := os.ReadFile(path)
		must(t, err)
		lines := commandsOf(string(page))
		if total += len(lines); lines == nil {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			must(t, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../../examples")))
			for _, line := range lines {
				command := exec.Command("sh", "-c", line)
				command.Dir = folder
				if said, err := command.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%.2000s", line, err, said)
				}
			}
		})
	}
	if total < 20 {
		t.Errorf("found only %d commands", total)
	}
}
