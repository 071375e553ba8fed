//go:build unix

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var refresh = flag.Bool("refresh", false, "write what the commands now print into the manual")

var (
	shellBlock  = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```")
	callsMercer = regexp.MustCompile(`(?m)(^|\| )mercer `)
	otherTool   = regexp.MustCompile(`^(go|python|pip|git) `)
	experiments = regexp.MustCompile(`^(mercer rates .*?)( --labels \S+| --replicates \S+)*( +#.*)?$`)
	numberShown = regexp.MustCompile(`[-+]?\d[\d.,]*( (minute|hour|day)s?)?|–`)
)

// commandsOf returns the lines of a block of shell commands, if it calls mercer.
// Those that would run for minutes or for ever are cut short.
func commandsOf(block string) (lines []string) {
	shorter := strings.NewReplacer("go run ./cmd/mercer ", "mercer ", "tail -n 0 -f ", "tail -n 5 ",
		" --follow ", " --help --follow ", "mercer serve ", "mercer serve --help ", // these never end
		"rates contest ", "rates contest --help ") // slow at any size, so only its flags are checked
	for line := range strings.SplitSeq(strings.TrimSpace(shorter.Replace(block)), "\n") {
		if !otherTool.MatchString(line) {
			lines = append(lines, experiments.ReplaceAllString(line, "$1 --labels 30,40,50 --replicates 2"))
		}
	}
	if !callsMercer.MatchString(strings.Join(lines, "\n")) {
		return nil
	}
	return lines
}

// wordsOf returns a line without its figures, which differ a little between processors.
func wordsOf(line string) string {
	return strings.Join(strings.Fields(numberShown.ReplaceAllString(line, "#")), " ")
}

// requote returns a block of output as it is now printed. The block may skip lines, and mark that with "…".
func requote(t *testing.T, block, printed string) string {
	t.Helper()
	var current strings.Builder
	for quoted := range strings.Lines(block) {
		if words := wordsOf(quoted); words == "" || words == "…" {
			current.WriteString(quoted)
			continue
		}
		line, rest := "", printed
		for wordsOf(line) != wordsOf(quoted) {
			if rest == "" {
				t.Fatalf("the page quotes\n%sbut the commands go on to print\n%.2000s", quoted, printed)
			}
			line, rest, _ = strings.Cut(rest, "\n")
		}
		current.WriteString(strings.TrimRight(line, " ") + "\n")
		printed = rest
	}
	return current.String()
}

// runPage runs a page's sh blocks in a folder that holds only the examples, as a reader of that page
// alone would. A console block quotes the sh block before it. It returns the page with current quotes.
func runPage(t *testing.T, page string) string {
	t.Helper()
	folder, printed := t.TempDir(), ""
	must(t, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../../examples")))
	return shellBlock.ReplaceAllStringFunc(page, func(whole string) string {
		block := shellBlock.FindStringSubmatch(whole)
		if block[1] == "console" {
			return "```console\n" + requote(t, block[2], printed) + "```"
		}
		printed = ""
		for _, line := range commandsOf(block[2]) {
			command := exec.Command("sh", "-c", line)
			command.Dir = folder
			said, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v\n%.2000s", line, err, said)
			}
			printed += string(said)
		}
		return whole
	})
}

func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	total := 0
	for _, path := range append(pages, "../../README.md") {
		page, err := os.ReadFile(path)
		must(t, err)
		for _, block := range shellBlock.FindAllStringSubmatch(string(page), -1) {
			total += len(commandsOf(block[2]))
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			current := runPage(t, string(page))
			if *refresh {
				must(t, os.WriteFile(path, []byte(current), 0o644))
			}
		})
	}
	if total < 20 {
		t.Errorf("found only %d commands", total)
	}
}
