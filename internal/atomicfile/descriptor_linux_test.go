package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func writeText(t *testing.T, path, text string) error {
	return Write(t.Context(), path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func TestADescriptorIsWrittenWhereItStands(t *testing.T) {
	for _, mode := range []int{os.O_APPEND, os.O_TRUNC} {
		t.Chdir(t.TempDir())
		log, err := os.OpenFile("log", os.O_WRONLY|os.O_CREATE|mode, 0o600)
		check(t, err)
		number := strconv.Itoa(int(log.Fd()))
		check(t, os.Symlink("/dev/fd/"+number, "link"), os.Symlink("link", "chain"), os.Symlink("/dev/fd", "folder"))
		var want strings.Builder
		for _, path := range []string{
			"/dev/fd/" + number, "/proc/self/fd/" + number, "/proc/thread-self/fd/" + number, fmt.Sprintf("/proc/%d/fd/%s", os.Getpid(), number),
			"link", "./chain", "folder/" + number, "folder/../fd/" + number,
		} {
			_, err := log.WriteString("kept\n")
			check(t, err, writeText(t, path, path+"\n"))
			want.WriteString("kept\n" + path + "\n")
		}
		got, err := os.ReadFile("log")
		check(t, err, log.Close())
		if string(got) != want.String() {
			t.Errorf("the log holds %q, want %q", got, &want)
		}
	}
}

func TestADescriptorForReadingIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "input")
	check(t, writeText(t, path, "kept"))
	input, err := os.Open(path)
	check(t, err)
	defer input.Close()
	err = writeText(t, fmt.Sprint("/dev/fd/", input.Fd()), "lost")
	if got, _ := os.ReadFile(path); err == nil || string(got) != "kept" {
		t.Errorf("the input holds %q (%v)", got, err)
	}
}

func TestAKillDuringAWriteWouldLeaveNothing(t *testing.T) {
	folder := t.TempDir()
	trial, err := os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		t.Skip("every file of this file system has a name")
	}
	check(t, trial.Close(), Write(t.Context(), filepath.Join(folder, "out"), func(io.Writer) error {
		files, err := os.ReadDir(folder)
		if len(files) > 0 {
			t.Errorf("the folder holds %v", files)
		}
		return err
	}))
}
