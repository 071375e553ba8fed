package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func outputOf(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	command, stderr := exec.Command("mercer", args...), new(bytes.Buffer)
	command.Stdin, command.Stderr = strings.NewReader(stdin), stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("mercer %q: %v\n%s", args, err, stderr)
	}
	return string(out)
}

// As from tail -f, the rows come without their header, and with a target that the model does not read.
func TestLiveRowsAreAnsweredOneByOneAndCtrlCSavesTheState(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	lines := strings.SplitAfter(outputOf(t, "", "simulate", "--rows", "700", "--labels", "100"), "\n")
	model, state := filepath.Join(t.TempDir(), "m.mercer"), filepath.Join(t.TempDir(), "state")
	outputOf(t, strings.Join(lines[:601], ""), "fit", "-", "--target", "purity", "--ignore", "vibration", "-o", model)
	later, path := lines[601:701], filepath.Join(t.TempDir(), "later.csv")
	if err := os.WriteFile(path, []byte(lines[0]+strings.Join(later, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	want := strings.SplitAfter(outputOf(t, "", "predict", model, path), "\n")

	command := exec.Command("mercer", "predict", model, "-", "--state", state)
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	answers := bufio.NewReader(stdout)
	for i, row := range later[:50] {
		fmt.Fprint(stdin, row)
		for k := min(i*2, i+1); k <= i+1; k++ { // the header comes with the first row
			if got, err := answers.ReadString('\n'); got != want[k] {
				t.Fatalf("line %d is %q (%v), and %q in a batch", k+1, got, err, want[k])
			}
		}
	}
	fmt.Fprint(stdin, later[50][:25]) // half a row is no row
	if err := errors.Join(command.Process.Signal(os.Interrupt), command.Wait()); command.ProcessState.ExitCode() != exitInterrupted {
		t.Fatalf("it ended with %v", err)
	}
	if got := outputOf(t, strings.Join(later[50:], ""), "predict", model, "-", "--state", state); got != want[0]+strings.Join(want[51:], "") {
		t.Errorf("it resumed with\n%.200s\nand not\n%s", got, want[51])
	}
}

func TestTheExamplesAreOnePlant(t *testing.T) {
	const folder = "../../examples/"
	var predictions []string
	for _, data := range [][]string{{folder + "plant.csv"}, {folder + "sensors.csv", "--labels", folder + "lab.csv"}} {
		model := filepath.Join(t.TempDir(), "m.mercer")
		outputOf(t, "", append([]string{"fit", "--target", "purity", "--method", "ridge", "-o", model}, data...)...)
		predictions = append(predictions, outputOf(t, "", "predict", model, data[0]))
	}
	if predictions[0] != predictions[1] {
		t.Error("the log with its lab sheet gives another model than the whole table")
	}
}

func TestEveryCommandShowsAnExample(t *testing.T) {
	for _, build := range commands {
		if c := build(); !strings.Contains(c.Example, "mercer "+c.Name()+" ") {
			t.Errorf("the help of %s has no example", c.Name())
		}
	}
}
