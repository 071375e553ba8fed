package main

import (
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/table"
)

// How the memory that a run may take is shared out. All were set by judgement.
const (
	// The collector is told of a little less, since the process holds more than its heap.
	heapTenths   = 9
	leastHeap    = 64 << 20
	ballast      = leastHeap / 8 // see slab.KeepBallast
	preparedHeap = 128 << 20     // about what a small fit takes
	// mostForReading leaves the rest of a large machine to the solver.
	mostForReading = 4 << 30
)

// common holds the flags of every command that reads a table.
type common struct {
	read      table.Options
	resources mercer.Resources
	maxMemory string
	json      bool
	quiet     bool

	labels    string
	labelTime []string
	sampling  table.Sampling
	given     func(flag string) bool

	progress *progress
}

func (f *common) register(c *cobra.Command) {
	flags := c.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.read.Time, "time", nil, `the time's column, or "none"; repeat it for a time in several columns`)
	flags.StringArrayVar(&f.read.Pivot, "pivot", nil, `a long table's columns, as NAMES,VALUES; "none" reads its rows as they stand`)
	flags.StringArrayVar(&f.read.Missing, "missing", nil, `a missing-value code, as CODE or COL=CODE; "none" stops the search for them`)
	flags.StringVar(&f.read.Delimiter, "delimiter", "", `one character, "tab" or "space"`)
	flags.StringVar(&f.read.Decimal, "decimal", "", `the decimal mark, "." or ","`)
	flags.StringVar(&f.read.DateOrder, "date-order", "", "dmy, mdy or ymd")
	flags.StringVar(&f.read.Encoding, "encoding", "", "the text's encoding, such as windows-1250")
	flags.StringVar(&f.read.Sheet, "sheet", "", "an Excel sheet's name or number")
	flags.StringVar(&f.read.Header, "header", "", `the line with the column names, or "none"`)
	f.registerRun(c)
}

func (f *common) registerRun(c *cobra.Command) {
	flags := c.Flags()
	flags.IntVar(&f.resources.Threads, "threads", 0, "how many to use (default: one for each processor)")
	flags.StringVar(&f.maxMemory, "max-memory", "", "such as 2GiB (default: most of the machine's)")
	flags.StringVar(&f.resources.Device, "device", "auto", "auto, cpu or cuda")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	flags.BoolVar(&f.quiet, "quiet", false, "print no summary or progress")
}

func (f *common) registerLabels(c *cobra.Command) {
	flags := c.Flags()
	flags.StringVar(&f.labels, "labels", "", "a file of lab values, to join to the last row at or before each")
	flags.StringArrayVar(&f.labelTime, "label-time", nil, "the column that says when, or at which depth, each sample was taken")
	flags.StringVar(&f.sampling.Sheet, "label-sheet", "", "the name or number of the labels' Excel sheet")
	flags.DurationVar(&f.sampling.Delay, "label-delay", 0, "how long before its written time each sample was taken, such as 45m")
	flags.DurationVar(&f.sampling.Span, "label-span", 0, "each sample is the mean over this long from its time, such as 24h")
	flags.DurationVar(&f.sampling.Tolerance, "label-tolerance", 0, "how much later than its row a sample may be (default: one step)")
	f.given = flags.Changed
}

// prepare checks the flags, and applies those that concern the whole process.
func (f *common) prepare(c *cobra.Command) (err error) {
	if f.json && f.quiet {
		return usagef("--json prints the summary that --quiet leaves out; give one of them")
	}
	if c.Flags().Lookup("labels") != nil && f.labels == "" {
		if err := refuseFlags(c, "a run without --labels", "label-time", "label-sheet", "label-delay", "label-span", "label-tolerance"); err != nil {
			return err
		}
	}
	if f.maxMemory != "" {
		if f.resources.MaxMemory, err = parseSize(f.maxMemory); err != nil {
			return err
		}
	}
	slab.KeepBallast(ballast)
	if c.Flags().Lookup("method") != nil && f.resources.Memory() > 8*preparedHeap { // it costs more than other commands gain
		slab.PrepareHeap(preparedHeap)
	}
	debug.SetMemoryLimit(max(f.resources.Memory()/10*heapTenths, leastHeap))
	f.read.Threads = f.resources.Threads
	f.read.MaxMemory = min(f.resources.Memory(), mostForReading)
	f.read.Stdin = c.InOrStdin()
	if !f.quiet {
		f.progress = newProgress(c.ErrOrStderr())
	}
	if f.progress != nil {
		f.resources.Progress = f.progress.show
	}
	return nil
}

func parseSize(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(lower, "kmgtib ")
	unit := strings.TrimSpace(lower[len(number):])
	value, err := strconv.ParseFloat(number, 64)
	scale, known := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	}[unit]
	const least, most = 1 << 20, 1 << 62 // less is surely a forgotten unit, and more overflows
	bytes := value * scale
	if err == nil && known && bytes >= least && bytes < most {
		return int64(bytes), nil
	}
	return 0, usagef("--max-memory %q: give a size of 1MiB or more, such as 512MiB or 2GiB", text)
}

// refuseFlags fails if any of the named flags was given.
func refuseFlags(c *cobra.Command, setting string, names ...string) error {
	for _, name := range names {
		if c.Flags().Changed(name) {
			return usagef("--%s does not apply to %s", name, setting)
		}
	}
	return nil
}
