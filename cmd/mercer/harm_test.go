//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// These tests run the command as a process, which signals and closed pipes end.

// inFolder moves to a new folder that holds the given files, and returns a function that checks
// that they are as they were, and alone.
func inFolder(t *testing.T, files map[string]string) (unchanged func()) {
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", ".")
	for name, content := range files {
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return func() {
		t.Helper()
		entries, err := os.ReadDir(".")
		must(t, err)
		for _, entry := range entries {
			content, _ := os.ReadFile(entry.Name())
			if want, known := files[entry.Name()]; !known || string(content) != want {
				t.Errorf("%s is new or has changed", entry.Name())
			}
		}
		if len(entries) < len(files) {
			t.Errorf("only %v are left", entries)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func started(t *testing.T, command *exec.Cmd) *exec.Cmd {
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill() })
	time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() })
	return command
}

func TestAClosedPipeEndsARunQuietlyAndLeavesNothing(t *testing.T) {
	unchanged := inFolder(t, map[string]string{"log.csv": outputOf(t, "", "simulate", "--rows", "200")})
	for _, line := range []string{
		"simulate", "simulate -o /dev/stdout", "fill log.csv --target purity --method ridge",
		"rates sw-iid --labels 10,20,40 --replicates 2 --report rates.html",
	} {
		reader, writer, err := os.Pipe()
		must(t, err)
		command, stderr := exec.Command("mercer", strings.Fields(line)...), new(bytes.Buffer)
		command.Stdout, command.Stderr = writer, stderr
		must(t, reader.Close())
		if err := command.Run(); err == nil || stderr.Len() > 0 {
			t.Errorf("%s ended with %v and said %q", line, err, stderr)
		}
		must(t, writer.Close())
		unchanged()
	}
}

func TestASignalDuringAWriteKeepsTheOldFile(t *testing.T) {
	log := outputOf(t, "", "simulate", "--rows", "100", "--labels", "20")
	model := filepath.Join(t.TempDir(), "m.mercer")
	outputOf(t, log, "fit", "-", "--target", "purity", "--method", "ridge", "-o", model)
	long := outputOf(t, "", "simulate", "--rows", "60000")
	for _, ending := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		if signal.Ignored(ending) {
			continue
		}
		unchanged := inFolder(t, map[string]string{"out.csv": "old"})
		command := exec.Command("mercer", "predict", model, "-", "-o", "out.csv")
		stdin, err := command.StdinPipe()
		must(t, err)
		started(t, command)
		_, err = io.WriteString(stdin, long) // far more than a pipe holds, so the writing has begun
		must(t, errors.Join(err, command.Process.Signal(ending)))
		if err := command.Wait(); ending == syscall.SIGKILL {
			leftovers, _ := filepath.Glob(".*.partial") // on a system without unnamed files
			for _, name := range leftovers {
				must(t, os.Remove(name))
			}
		} else if command.ProcessState.ExitCode() != exitInterrupted {
			t.Errorf("%v ended it with %v", ending, err)
		}
		unchanged()
	}
}

func TestASignalEndsARunThatIsStuckOnAPipe(t *testing.T) {
	t.Parallel()
	command := exec.Command("mercer", "simulate", "--rows", "1000000")
	stdout, err := command.StdoutPipe()
	must(t, err)
	started(t, command)
	_, err = stdout.Read(make([]byte, 1)) // its first write is more than the pipe holds
	must(t, errors.Join(err, command.Process.Signal(syscall.SIGTERM)))
	if err := command.Wait(); command.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("it ended with %v", err)
	}
}

func TestUpdatesWaitForEachOtherUnderAnyName(t *testing.T) {
	lines := strings.SplitAfter(outputOf(t, "", "simulate", "--rows", "100", "--labels", "100"), "\n")
	folder := t.TempDir()
	model, link := filepath.Join(folder, "m.mercer"), filepath.Join(folder, "latest.mercer")
	outputOf(t, strings.Join(lines[:41], ""), "fit", "-", "--target", "purity", "--method", "ridge", "--independent", "--time", "none", "-o", model)
	must(t, os.Symlink(model, link))
	unlock, err := lockFile(model + ".lock")
	must(t, err)
	var updates []*exec.Cmd
	var said []io.Reader
	for i, name := range []string{model, link, model} {
		command := exec.Command("mercer", "update", name, "-")
		command.Stdin = strings.NewReader(lines[0] + strings.Join(lines[41+20*i:][:20], ""))
		stderr, err := command.StderrPipe()
		must(t, err)
		updates, said = append(updates, started(t, command)), append(said, stderr)
	}
	for _, stderr := range said {
		if line, err := bufio.NewReader(stderr).ReadString('\n'); !strings.HasPrefix(line, "Waiting for another update") {
			t.Fatalf("an update said %q (%v)", line, err)
		}
	}
	if err := errors.Join(updates[2].Process.Signal(syscall.SIGTERM), updates[2].Wait()); updates[2].ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("a waiting update ended with %v", err)
	}
	unlock()
	must(t, errors.Join(updates[0].Wait(), updates[1].Wait()))
	if summary := outputOf(t, "", "inspect", model); !strings.Contains(summary, "purity: 80 labels") {
		t.Error(summary)
	}
	if entries, _ := os.ReadDir(folder); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

// A limit on the size of files makes every write fail, as a full disk does.
func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	files := map[string]string{"log.csv": outputOf(t, "", "simulate", "--rows", "100", "--labels", "20"), "old.html": "old", "old.svg": "old", "old.csv": "old"}
	unchanged := inFolder(t, files)
	outputOf(t, "", "fit", "log.csv", "--target", "purity", "--method", "ridge")
	outputOf(t, "", "summarize", "log.mercer", "log.csv", "--state", "log.state")
	for _, name := range []string{"log.mercer", "log.summary", "log.state"} {
		content, err := os.ReadFile(name)
		must(t, err)
		files[name] = string(content)
	}
	for _, line := range []string{
		"fit log.csv --target purity --method semi", "update log.mercer log.csv", "merge log.summary -o log.mercer",
		"summarize log.mercer log.csv", "predict log.mercer log.csv --state log.state", "predict log.mercer log.csv -o old.csv",
		"fill log.csv --target purity --method ridge -o old.csv", "fill log.csv --target purity --method ridge --report old.html",
		"simulate -o old.csv", "rates sw-iid --labels 10,20,40 --replicates 2 --report old.html",
	} {
		command := exec.Command("sh", "-c", "ulimit -f 0; exec mercer "+line)
		if said, err := command.CombinedOutput(); command.ProcessState.ExitCode() != exitFailed || !bytes.Contains(said, []byte("mercer: cannot write")) {
			t.Errorf("%s ended with %v and said %q", line, err, said)
		}
		unchanged()
	}
}
