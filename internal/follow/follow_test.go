package follow

import (
	"bufio"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
)

func add(path, text string) {
	file := oracle.Must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer file.Close()
	oracle.Must(file.WriteString(text))
}

func TestALogIsFollowedThroughHalfLinesRotationAndTruncation(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be renamed")
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	path := filepath.Join(t.TempDir(), "log.csv")
	add(path, "time,x\n1,1\n2,")
	log := oracle.Must(Open(ctx, path))
	defer log.Close()
	log.Heading = "time"
	lines := bufio.NewReader(log)
	want := func(all ...string) {
		t.Helper()
		for _, line := range all {
			if got, err := lines.ReadString('\n'); got != line+"\n" {
				t.Fatalf("got %q (%v), want %q", got, err, line)
			}
		}
	}
	want("time,x", "1,1")
	add(path, "2\n")
	want("2,2")

	oracle.Must(0, os.Rename(path, path+".1"))
	add(path+".1", "3,3\n4,")
	add(path, "\ufefftime,x\n5,5\n")
	want("3,3", "time,x", "5,5")

	oracle.Must(0, os.WriteFile(path, []byte("time,x\n6,6\n7,7\n8,8\n"), 0o600)) // which is longer than it was
	want("time,x", "6,6", "7,7", "8,8")

	oracle.Must(0, os.WriteFile(path, []byte("x,time\n9,9\n"), 0o600))
	if _, err := lines.ReadString('\n'); note.KindOf(err) != note.Mismatch {
		t.Errorf("other columns gave %v", err)
	}
}

func TestASheetsLastLineCountsOnceItIsWholeOrHasSettled(t *testing.T) {
	sheet := Sheet{Path: filepath.Join(t.TempDir(), "lab.csv")}
	want := func(text string) {
		t.Helper()
		if got := oracle.Must(sheet.News()); string(got) != text {
			t.Errorf("the news is %q, want %q", got, text)
		}
	}
	add(sheet.Path, "time,y\n1,9")
	want("time,y\n")
	want("")
	add(sheet.Path, "4.5")
	oracle.Must(0, os.Chtimes(sheet.Path, time.Time{}, time.Now().Add(-2*settled)))
	want("time,y\n1,94.5")
	want("")
}
