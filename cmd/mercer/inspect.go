package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

func init() { commands = append(commands, inspectCommand) }

func inspectCommand() *cobra.Command {
	var f common
	c := &cobra.Command{
		Use:   "inspect FILE…",
		Short: "Show a model's summary, or how each column of data is read",
		Example: `  mercer inspect plant.csv
  mercer inspect plant.mercer --json`,
		Args: cobra.MinimumNArgs(1),
	}
	f.register(c)
	c.RunE = func(c *cobra.Command, paths []string) error {
		if err := f.prepare(c); err != nil {
			return err
		}
		if len(paths) == 1 && isModel(paths[0]) {
			if err := refuseFlags(c, "a model", "time", "pivot", "missing", "delimiter", "decimal", "date-order", "encoding", "sheet", "header"); err != nil {
				return err
			}
			model, err := mercer.Load(paths[0])
			if err != nil {
				return err
			}
			return f.print(c.OutOrStdout(), model.Summary().Spelled(asFlag))
		}
		file, err := table.Open(c.Context(), paths, f.read)
		if err != nil {
			return err
		}
		defer file.Close()
		described := *file.Profile()
		described.Notes = notesOf(file)
		return f.print(c.OutOrStdout(), profile{&described})
	}
	return c
}

func isModel(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // reading a pipe would use it up
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(modelfile.SniffLength))) // the reader proper reports any failure
	return modelfile.Sniff(start) || strings.HasSuffix(path, ".mercer")
}

type profile struct{ *table.Profile }

func (p profile) String() string {
	var text strings.Builder
	text.WriteString(phrase.Counted(p.Rows, "row"))
	if p.Time != nil {
		fmt.Fprintf(&text, ", timed by %s at steps of %s", *p.Time, phrase.Duration(time.Duration(p.Step*float64(time.Second))))
	}
	if p.Start != nil {
		fmt.Fprintf(&text, ", from %s to %s", p.Start.Format(time.DateTime), p.End.Format(time.DateTime))
	}
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "\n\ncolumn\ttype\tmissing\tvalues")
	for _, c := range p.Columns {
		name := strconv.Quote(c.Name)
		fmt.Fprintf(columns, "\n%s\t%s\t%d\t", name[1:len(name)-1], c.Type, c.Missing)
		if c.Min != nil {
			fmt.Fprintf(columns, "%.10g to %.10g", *c.Min, *c.Max)
		} else if c.Distinct > 0 {
			fmt.Fprintf(columns, "%d distinct", c.Distinct)
		}
	}
	columns.Flush()
	if len(p.Notes) > 0 {
		fmt.Fprint(&text, "\n\n", notes{p.Notes})
	}
	return text.String()
}
