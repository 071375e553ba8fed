//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A recording is a simulated plant's rows after those that a model was fitted on. The last column has the labels.
type recording struct {
	folder, header string
	rows           []string
}

func newRecording(t *testing.T) recording {
	lines := strings.SplitAfter(outputOf(t, "", "simulate", "--rows", "600", "--labels", "120"), "\n")
	r := recording{t.TempDir(), lines[0], lines[501:601]}
	outputOf(t, strings.Join(lines[:501], ""), "fit", "-", "--target", "purity", "--method", "ridge", "-o", r.path("m.mercer"))
	return r
}

func (r recording) path(name string) string { return filepath.Join(r.folder, name) }

func (r recording) add(t *testing.T, name, text string) {
	file, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	_, err = file.WriteString(text)
	must(t, errors.Join(err, file.Close()))
}

// backtest returns the output where each label is known from the next row on.
func (r recording) backtest(t *testing.T) string {
	r.add(t, "whole.csv", r.header+strings.Join(r.rows, ""))
	return outputOf(t, "", "track", r.path("m.mercer"), r.path("whole.csv"))
}

func TestALiveRunSetsBadRowsAsideAndGoesOn(t *testing.T) {
	t.Parallel()
	r := newRecording(t)
	want, text := r.backtest(t), r.header
	for i, row := range r.rows {
		text += row + map[int]string{
			10: r.rows[3], 20: row, 30: strings.Replace(row, "2024", "2124", 1), 40: "soon" + row[19:], 50: row[:25] + "\n",
			60: strings.TrimSpace(row) + "," + row, 70: `"` + row,
		}[i]
	}
	command, stderr := exec.Command("mercer", "track", r.path("m.mercer"), "-", "--json"), new(bytes.Buffer)
	command.Stdin, command.Stderr = strings.NewReader(text), stderr
	got, err := command.Output()
	var result struct {
		SetAside int `json:"set_aside"`
	}
	told, summary, _ := strings.Cut(stderr.String(), "{\n")
	if err := errors.Join(err, json.Unmarshal([]byte("{"+summary), &result)); err != nil || string(got) != want || result.SetAside != 7 || strings.Count(told, "Set aside") != 7 {
		t.Errorf("it gave %v, the backtest's numbers: %v, and said\n%s", err, string(got) == want, stderr)
	}

	var objects []string
	names := strings.Split(strings.TrimSpace(r.header), ",")
	for _, row := range r.rows[:9] {
		var cells []string
		for j, cell := range strings.Split(strings.TrimSpace(row), ",") {
			cells = append(cells, fmt.Sprintf("%q:%q", names[j], cell))
		}
		objects = append(objects, "{"+strings.Join(cells, ",")+"}\n")
	}
	objects[4] = objects[4][:30] + "\n" + objects[4]
	if got := outputOf(t, strings.Join(objects, ""), "track", r.path("m.mercer"), "-"); !strings.HasPrefix(want, got) || strings.Count(got, "\n") != 10 {
		t.Errorf("lines of JSON gave\n%s", got)
	}
}

// The lab's file is ahead of the log, so each label is known as soon as its row has come.
func TestFollowingALogAndALabFileAcrossARestart(t *testing.T) {
	t.Parallel()
	r := newRecording(t)
	want, lab := r.backtest(t), "Sampled;purity\n"
	var sensors []string
	for _, row := range append([]string{r.header}, r.rows...) {
		at := strings.LastIndex(row, ",")
		sensors = append(sensors, row[:at]+"\n")
		if row != r.header && row[at+1:] != "\n" {
			lab += row[:19] + ";" + strings.Replace(row[at+1:], ".", ",", 1)
		}
	}
	r.add(t, "lab.csv", lab)
	r.add(t, "log.csv", strings.Join(sensors[:21], ""))
	follow := func(rows int, meanwhile func()) {
		command := exec.Command("mercer", "track", "m.mercer", "log.csv", "--labels", "lab.csv", "--follow", "--save", "m.mercer", "-o", "out.csv")
		said := new(bytes.Buffer)
		command.Dir, command.Stderr = r.folder, said
		must(t, command.Start())
		await := func(rows int) {
			for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
				if out, _ := os.ReadFile(r.path("out.csv")); bytes.Count(out, []byte("\n")) > rows {
					return
				}
			}
		}
		await(20)
		meanwhile()
		await(rows)
		if err := errors.Join(command.Process.Signal(os.Interrupt), command.Wait()); command.ProcessState.ExitCode() != exitInterrupted {
			t.Fatalf("it ended with %v: %s", err, said)
		}
	}
	follow(60, func() {
		r.add(t, "log.csv", strings.Join(sensors[21:41], ""))
		must(t, os.Rename(r.path("log.csv"), r.path("log.old")))
		r.add(t, "log.csv", sensors[0]+strings.Join(sensors[41:61], "")+sensors[61][:30])
	})
	follow(100, func() { r.add(t, "log.csv", sensors[61][30:]+strings.Join(sensors[62:], "")) })
	if got, _ := os.ReadFile(r.path("out.csv")); string(got) != want {
		t.Errorf("it wrote\n%s\nand the backtest\n%s", got, want)
	}
}
