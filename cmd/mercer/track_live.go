package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/follow"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// saveEvery is how often a live run saves its model, which bounds what a power cut can lose.
const saveEvery = time.Minute

// live tracks rows as they arrive, until the context of the reading ends.
func (f *trackFlags) live(reading context.Context, c *cobra.Command, model *mercer.Model, path string) (*mercer.Tracking, *mercer.Model, error) {
	read := f.read
	read.Like = model.Like(true)
	read.SetAside = func(cause error) { f.tell(c, "Set aside: "+note.Spell(cause, asFlag)) }
	if !read.Like.HasTime() && (f.follow || f.labels != "") {
		return nil, nil, usagef("--follow and a live --labels need a model of a log with times; pipe in rows that carry their own labels")
	}
	if f.follow {
		log, err := follow.Open(reading, path)
		if err != nil {
			return nil, nil, err
		}
		defer log.Close()
		log.Heading = read.Like.Time[0].Column
		read.Stdin, read.StdinName = log, path
	}
	if f.labels != "" {
		if _, err := os.Stat(f.labels); err != nil {
			return nil, nil, err
		}
		f.options.Labels = f.followLab(c, model)
		f.options.Tolerance = f.sampling.Tolerance
	}
	f.options.OnEvent = func(event mercer.Event) { f.tell(c, event.String()) }
	if f.save != "" {
		f.options.Checkpoint = f.saveNowAndThen(c)
	}
	data, err := table.NewStream(reading, read)
	if err != nil {
		return nil, nil, err
	}
	defer data.Close()
	to := table.Destination{Path: f.output, Writer: c.Root().OutOrStdout(), Append: f.follow}
	return model.Track(c.Context(), data, to, f.options)
}

// tell prints a line at once.
func (f *common) tell(c *cobra.Command, line string) {
	if !f.quiet {
		f.progress.clear()
		fmt.Fprintln(c.ErrOrStderr(), summary.Lines([]string{line}))
	}
}

// saveNowAndThen returns a checkpoint. The run goes on if the disk is full, and tries again.
func (f *trackFlags) saveNowAndThen(c *cobra.Command) func(func() *mercer.Model) error {
	last := time.Now()
	return func(current func() *mercer.Model) error {
		if time.Since(last) < saveEvery {
			return nil
		}
		last = time.Now()
		if err := current().Save(c.Context(), f.save); err != nil {
			fmt.Fprintln(c.ErrOrStderr(), "mercer:", err)
		}
		return nil
	}
}

// followLab returns a function that gives the lab's file whenever that has changed. One that cannot be
// read just then, as while it is being saved, is told of once and tried again when it changes.
func (f *trackFlags) followLab(c *cobra.Command, model *mercer.Model) func() (table.Source, error) {
	sheet, told := follow.Sheet{Path: f.labels}, ""
	return func() (table.Source, error) {
		content, err := sheet.News()
		if err == nil && content == nil {
			return nil, nil
		}
		var samples table.Source
		if err == nil {
			samples, err = f.readSamples(c.Context(), model, content)
		}
		if err == nil {
			told = ""
			return samples, nil
		}
		if message := err.Error(); message != told {
			told = message
			f.tell(c, "The lab values cannot be read just now: "+message)
		}
		return nil, nil
	}
}

// readSamples reads what a lab's file holds as any join does, to a log in which no sample can find a row.
func (f *trackFlags) readSamples(ctx context.Context, model *mercer.Model, content []byte) (table.Source, error) {
	folder, err := os.MkdirTemp("", "mercer-lab")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, filepath.Base(f.labels))
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return nil, err
	}
	options, like := f.labelOptions(model.LabelOptions()), model.Like(false)
	options.AllowNone = true
	const longAgo = math.MinInt64 / 4
	fields := []table.Field{{Name: like.TimeName(), Times: []int64{longAgo, longAgo + 1}}}
	if options.Group != "" {
		fields = append(fields, table.Field{Name: options.Group, Strings: []string{"?", "?"}})
	}
	nowhere, err := table.New(fields...)
	if err != nil {
		return nil, err
	}
	joined, err := table.JoinLabels(ctx, nowhere, path, options)
	if err != nil && options.Read.DateOrder == "" && like.DateOrder != "" {
		options.Read.DateOrder = like.DateOrder // a few dates may not show theirs
		joined, err = table.JoinLabels(ctx, nowhere, path, options)
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(note.Spell(err, asFlag), path, f.labels))
	}
	return joined.Unmatched, nil
}
