package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/modelfile"
)

// runIn runs a command line within this process.
func runIn(t *testing.T, line string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	return run(t.Context(), strings.Fields(line), &out, &errs), out.String(), errs.String()
}

func write(t *testing.T, name string, content []byte) {
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

// scaledLog has a label on every other row. A factor that is not finite spoils every cell of its column.
func scaledLog(rows int, input, target float64) []byte {
	text := []byte("time,x,y\n")
	for i := range rows {
		x := math.Sin(float64(i * i))
		if text = fmt.Appendf(text, "2024-03-04 00:%02d,%g,", i, input*x); i%2 == 0 {
			text = fmt.Appendf(text, "%g", target*(x*x+math.Cos(float64(7*i))/9)/2)
		}
		text = append(text, '\n')
	}
	return bytes.ReplaceAll(text, []byte("NaN"), nil)
}

func TestExtremeLogsGetFiniteResultsOrAClearError(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "plain.csv", scaledLog(50, 1, 1))
	runIn(t, "fit plain.csv --target y")
	unfinished := regexp.MustCompile(`(^|[^"+-])[+-]?\b(NaN|Inf)\b|json:`) // a note may quote a cell
	for name, c := range map[string]struct {
		log  []byte
		fits bool
	}{
		"empty": {nil, false}, "no rows": {scaledLog(0, 1, 1), false}, "one row": {scaledLog(1, 1, 1), true},
		"blank": {scaledLog(50, math.NaN(), math.NaN()), false}, "infinite": {scaledLog(50, math.Inf(1), math.Inf(1)), false},
		"huge inputs": {scaledLog(50, 1e308, 1), true}, "huge labels": {scaledLog(50, 1, 1e308), true},
		"denormal": {scaledLog(50, 1e-315, 1e-315), true},
	} {
		write(t, "log.csv", c.log)
		for line, mustWork := range map[string]bool{
			"fit log.csv --target y --report r.html": c.fits, "fill log.csv --target y --method semi": c.fits,
			"diagnose log.csv --target y --method ridge --json": c.fits, "inspect log.csv --json": c.log != nil,
			"predict plain.mercer log.csv": c.log != nil, "update plain.mercer log.csv -o new.mercer": c.log != nil,
		} {
			status, stdout, stderr := runIn(t, line)
			if (status == 0) != mustWork || status > exitFailed || unfinished.MatchString(stdout+stderr) {
				t.Errorf("%s: %s gave the status %d and\n%.400s%s", name, line, status, stdout, stderr)
			}
		}
	}
}

func TestDamagedFilesAreRefusedAndLeftAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "log.csv", scaledLog(50, 1, 1))
	runIn(t, "fit log.csv --target y")
	runIn(t, "summarize log.mercer log.csv --state log.state")
	for name, line := range map[string]string{
		"log.mercer": "update bad log.csv", "log.state": "predict log.mercer log.csv --state bad", "log.summary": "merge bad -o new.mercer",
	} {
		file, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		// resealed changes the header, and makes its length and the checksum agree.
		resealed := func(old, with string) []byte {
			changed := bytes.Replace(file, []byte(old), []byte(with), 1)
			binary.LittleEndian.PutUint64(changed, binary.LittleEndian.Uint64(file)+uint64(len(with)-len(old)))
			return modelfile.Seal(changed)
		}
		for _, c := range []struct {
			file []byte
			want string
		}{
			{nil, "not a mercer"},
			{file[:len(file)/2], "damaged"},
			{append(slices.Clone(file[:len(file)-1]), file[len(file)-1]^1), "damaged"},
			{slices.Concat([]byte{0, 0, 0, 0, 0, 0, 0, 0x40}, file[8:]), "damaged"},
			{resealed(`"shape":[`, `"shape":[999999999999`), "damaged"},
			{resealed(`"version":"`, `"version":"9`), "upgrade mercer"},
		} {
			write(t, "bad", c.file)
			status, stdout, stderr := runIn(t, line)
			if after, _ := os.ReadFile("bad"); status != exitFailed || stdout != "" || !strings.Contains(stderr, c.want) || !bytes.Equal(after, c.file) {
				t.Errorf("%s, want %q: the status is %d, with %.100s%s", line, c.want, status, stdout, stderr)
			}
		}
	}
}
