package main

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mercer/mercer/table"
)

// choices are the words that a flag takes, by "flag" or else by "command flag".
var choices = map[string]string{
	"method":           "auto ridge semi",
	"rates method":     "ridge semi residual",
	"kernel":           "gaussian laplacian matern32 matern52 linear polynomial periodic circle",
	"solver":           "auto exact iterative nystrom",
	"device":           "auto cpu cuda",
	"date-order":       "dmy mdy ymd",
	"delimiter":        "tab space",
	"encoding":         "utf-8 utf-16le utf-16be windows-1250 windows-1252",
	"mixing":           "iid geometric: polynomial:",
	"process":          "iid sticky ar1 renewal window",
	"simulate process": "plant iid sticky ar1 renewal window",
}

// addCompletions tells the shell what each of a command's flags takes.
func addCompletions(c *cobra.Command) {
	c.Flags().VisitAll(func(flag *pflag.Flag) {
		words, own := choices[c.Name()+" "+flag.Name]
		if !own {
			words = choices[flag.Name]
		}
		complete := cobra.FixedCompletions(strings.Fields(words), cobra.ShellCompDirectiveNoFileComp)
		switch name := flag.Name; {
		case flag.Value.Type() == "bool", flag.Value.Type() == "string" && slices.Contains([]string{"output", "labels", "state"}, name):
			return // the shell offers files
		case name == "report":
			complete = cobra.FixedCompletions([]string{"html"}, cobra.ShellCompDirectiveFilterFileExt)
		case slices.Contains([]string{"target", "features", "ignore", "group", "weight", "time"}, name):
			complete = completeColumns
		}
		_ = c.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists, and has none yet
	})
	if strings.HasPrefix(c.Use, c.Name()+" MODEL") {
		c.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return []string{"mercer"}, cobra.ShellCompDirectiveFilterFileExt
			}
			return nil, cobra.ShellCompDirectiveDefault
		}
	}
}

// completeColumns offers the columns of the last file named so far and of --labels, after any comma.
func completeColumns(c *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	const patience = 2 * time.Second // of someone who has pressed Tab
	ctx, cancel := context.WithTimeout(c.Context(), patience)
	defer cancel()
	labels, _ := c.Flags().GetString("labels") // empty for a command without
	before := typed[:strings.LastIndex(typed, ",")+1]
	for _, path := range append(args[max(0, len(args)-1):], labels) {
		for _, column := range columnsOf(ctx, path) {
			if name := before + column.Name; strings.HasPrefix(name, typed) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// columnsOf reads no more of a text file than its start, and returns nothing if it cannot.
func columnsOf(ctx context.Context, path string) []table.Column {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	stream, err := table.NewStream(ctx, table.Options{Stdin: file, Time: []string{"none"}})
	if err != nil {
		return nil
	}
	defer stream.Close()
	return stream.Schema().Columns
}
