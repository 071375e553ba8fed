// Generate writes the manual's simulated air and river files into the current folder, and
// prints the true values that the files leave out. Run it in the folder examples:
//
//	go run ./generate
//
// Every size and time in it is made up, to look like a real log.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

const (
	timeLayout = "2006-01-02 15:04"
	day        = 24 * time.Hour
)

func main() {
	for _, f := range append(airFiles(), riverFile()) {
		if err := os.WriteFile(f.name, []byte(f.text.String()), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// A file is a CSV file whose rows start with a time.
type file struct {
	name string
	text strings.Builder
}

func newFile(name, header string) *file {
	f := &file{name: name}
	fmt.Fprintln(&f.text, header)
	return f
}

func (f *file) add(t time.Time, format string, cells ...any) {
	fmt.Fprintf(&f.text, "%s,%s\n", t.Format(timeLayout), fmt.Sprintf(format, cells...))
}

// wander returns a signal with a standard deviation of 1 that forgets its past in so many rows.
func wander(random *rand.Rand, rows float64) func() float64 {
	keep := math.Exp(-1 / rows)
	value := random.NormFloat64()
	return func() float64 {
		value = keep*value + math.Sqrt(1-keep*keep)*random.NormFloat64()
		return value
	}
}

// daily is 1 at the peak hour of each day, and −1 twelve hours later.
func daily(t time.Time, peak int) float64 {
	return math.Cos(2 * math.Pi * float64(t.Hour()-peak) / 24)
}

func date(month time.Month, day int) time.Time {
	return time.Date(2024, month, day, 0, 0, 0, 0, time.UTC)
}

// during reports whether t is in the span that has this start and length.
func during(t, start time.Time, length time.Duration) bool {
	return !t.Before(start) && t.Before(start.Add(length))
}
