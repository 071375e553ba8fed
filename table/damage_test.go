package table_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer/table"
)

const mixedLog = "time,x,mode,ok\n2024-03-13 23:00,1.5,on,true\n2024-03-14 00:00,,größe,false\n2024-03-14 01:00,-3,,true\n"

var storedExtensions = []string{".parquet", ".npy", ".xlsx", ".jsonl", ".csv.gz", ".csv.zst"}

func storedAs(t testing.TB, text, extension string) []byte {
	path := filepath.Join(t.TempDir(), "out"+extension)
	copyTo(t, openText(t, text, table.Options{}), path)
	return must(os.ReadFile(path))
}

func openBytes(t testing.TB, content []byte) (*table.File, error) {
	return table.Open(t.Context(), []string{"-"}, table.Options{Stdin: bytes.NewReader(content), Threads: 1})
}

func TestCutFilesAreRefused(t *testing.T) {
	for _, extension := range []string{".parquet", ".npy", ".xlsx", ".json", ".csv.gz", ".csv.zst"} {
		content := bytes.TrimSuffix(storedAs(t, mixedLog, extension), []byte("\n"))
		for n := 12; n < len(content); n += 1 + len(content)/200 {
			if _, err := openBytes(t, content[:n]); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Fatalf("%d of the %d bytes of %s give %v", n, len(content), extension, err)
			}
		}
	}
}

// Formats with checksums must not give other values, and none may panic.
func TestChangedBytes(t *testing.T) {
	want := dump(t, openText(t, mixedLog, table.Options{}))
	for extension, checked := range map[string]bool{".parquet": false, ".npy": false, ".xlsx": true, ".csv.gz": true, ".csv.zst": true} {
		content := storedAs(t, mixedLog, extension)
		for at := 8; at < len(content); at += 1 + len(content)/400 {
			changed := slices.Clone(content)
			changed[at] ^= 1 << (at % 8)
			if f, err := openBytes(t, changed); err == nil {
				if got := dump(t, f); checked && got != want {
					t.Errorf("%s with byte %d changed reads as %s", extension, at, got)
				}
				_ = f.Close()
			}
		}
	}
}

func TestExtremeTablesSurviveEveryFormat(t *testing.T) {
	for log, want := range map[string]string{
		"a,b\n":                     "a: ; b: ",
		"a,b\n1,x\n":                "a: 1; b: x",
		"a,b\n1,\n2,\n":             "a: 1 2; b: NaN NaN",
		"a,b\n1,Inf\n2,-Inf\n3,4\n": "a: 1 2 3; b: NaN NaN 4",
		"a,b\n5e-324,1.7976931348623157e308\n-0,1e999\n2,3\n": "a: 5e-324 -0 2; b: 1.7976931348623157e+308 NaN 3",
	} {
		for _, extension := range storedExtensions {
			if extension != ".jsonl" || log != "a,b\n" { // whose names are in its rows
				equal(t, extension+dump(t, openText(t, string(storedAs(t, log, extension)), table.Options{})), extension+want)
			}
		}
	}
}

func TestLongTextsAreRefusedWhereTheyDoNotFit(t *testing.T) {
	f := openText(t, "x,note\n"+strings.Repeat("1,a\n", 100)+"2,"+strings.Repeat("b", 1<<20)+"\n", table.Options{})
	for _, extension := range []string{".npy", ".xlsx"} {
		err := table.Annotate(t.Context(), f, table.Destination{Path: filepath.Join(t.TempDir(), "out"+extension)}, table.Annotation{KeepAll: true})
		failsWith(t, err, `column "note"`)
	}
}

func TestFullDisk(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("there is no /dev/full")
	}
	f := openText(t, shuffledLog(5000), table.Options{})
	for _, extension := range extensions {
		path := filepath.Join(t.TempDir(), "out"+extension)
		if err := os.Symlink("/dev/full", path); err != nil {
			t.Fatal(err)
		}
		failsWith(t, table.Annotate(t.Context(), f, table.Destination{Path: path}, table.Annotation{KeepAll: true}), "cannot write "+path+": no space")
	}
}

func TestNoRoomForTemporaryFiles(t *testing.T) {
	log := shuffledLog(20_000)
	path := saved(t, "log.csv", log)
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, filepath.Join(filepath.Dir(path), "absent"))
	}
	for _, name := range []string{path, "-"} { // the sorter, and the copy of a pipe
		_, err := table.Open(t.Context(), []string{name}, table.Options{MaxMemory: 1 << 20, Stdin: strings.NewReader(log)})
		failsWith(t, err, "point TMPDIR at a folder with more room")
	}
}

// FuzzOpen checks that any bytes give an error, or a table that can be completed and written.
func FuzzOpen(f *testing.F) {
	for _, seed := range []string{
		wellLog, measurement, `{"a":{"0":1,"1":2},"b":{"0":3,"1":4}}`, "t,a\n00:00.5,1\n00:01.0,1\n00:01.5,1\n00:03.0,1\n",
		"Year,DoY,Hour\n2019,57,0.5\n2019,57,1\n2019,57,1.5\n2019,57,3\n",
		plainLog, "a;b\r\n1,5;\"x\"\r\n", " a b   c\n 1     2\n 3 4   5\n", `{"ts":1700000000,"a":{"b":null}}`,
		"#YY MM DD hh\n19 1 2 3\n19 1 2 4\n19 1 2 5\n19 1 2 9\n", "Date,Time,y\n13/1/24,1:00 PM,\n13/1/24,2:00 PM,<1\n13/1/24,3:00 PM,\n13/1/24,6:00 PM,2\n",
	} {
		f.Add([]byte(seed))
	}
	for _, extension := range storedExtensions {
		f.Add(storedAs(f, mixedLog, extension))
	}
	f.Add(pagedParquet(f, 12))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		all, discard := table.Annotation{KeepAll: true}, table.Destination{Writer: io.Discard}
		if stream, err := table.NewStream(t.Context(), table.Options{Stdin: strings.NewReader(string(content))}); err == nil {
			_ = table.Annotate(t.Context(), stream, discard, all)
			_ = stream.Profile()
			_ = stream.Close()
		}
		file, err := table.Open(t.Context(), []string{"-"}, table.Options{Stdin: strings.NewReader(string(content))})
		if err != nil {
			return
		}
		defer file.Close()
		equal(t, int64(must(table.Collect(t.Context(), file)).All().Len), file.Profile().Rows)
		must(json.Marshal(file.Profile()))
		written(t, file, all)
		if k := len(content) % 16; k < len(storedExtensions) && len(file.Schema().Columns) < 1000 {
			copyTo(t, file, filepath.Join(folder, "out"+storedExtensions[k]))
		}
		if completed, err := table.Regular(t.Context(), file, ""); err == nil && completed.Inserted < 100 {
			written(t, completed, all)
		}
	})
}
