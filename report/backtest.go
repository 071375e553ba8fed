package report

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A backtest takes as long as several fits, so a fit's report has one only for a log within these.
const mostBacktestLabels, mostBacktestRows = 2000, 200_000

// A backtest is the result of tracking a model on its own log, or the reason why there is none.
type backtest struct {
	*mercer.Tracking
	reason string
}

func runBacktest(ctx context.Context, model *mercer.Model, data table.Source, run mercer.RunOptions, spelling note.Spelling) (backtest, error) {
	summary := model.Summary()
	var labels int64
	for _, t := range summary.Targets {
		labels += t.Labelled
	}
	switch {
	case !slices.ContainsFunc(summary.Targets, func(t mercer.TargetSummary) bool { return t.Error.Live != nil }): // as among independent rows
		return backtest{}, nil
	case labels > mostBacktestLabels || summary.Rows > mostBacktestRows:
		return backtest{reason: "This log is too large for a backtest within this report. The command track runs one, and has a report of its own."}, nil
	}
	options := mercer.TrackOptions{StreamOptions: mercer.StreamOptions{RunOptions: mercer.RunOptions{Exclude: run.Exclude, Resources: run.Resources}}}
	options.Device = "" // it goes row by row
	result, _, err := model.Track(ctx, data, table.Destination{Writer: io.Discard}, options)
	switch {
	case ctx.Err() != nil || note.KindOf(err) == note.Bug:
		return backtest{}, err
	case err != nil: // the rest of the report stands without it
		return backtest{reason: "There is no backtest: " + note.Spell(err, spelling) + "."}, nil
	case !result.Notes.Has(note.Rewound):
		return backtest{reason: "There is no backtest, since this model cannot forget its later labels."}, nil
	}
	return backtest{Tracking: result}, nil
}

// backtestSections show how the target with some place would have done in live use.
func (t *target) backtestSections(b backtest, place int) []section {
	s := section{Heading: "In live use: a backtest", Lead: b.reason}
	if b.Tracking == nil || b.Targets[place].Error.Live == nil {
		if b.reason == "" || place > 0 {
			return nil
		}
		return []section{s}
	}
	tracked := trackedTarget{Tracked: b.Targets[place], level: b.Level, clock: t.clock, share: t.share, roster: t.roster}
	tracked.onWall = true
	s.Verdict = tracked.verdict()
	s.Across, s.Figures = 1, tracked.errorsOverTime().Figures
	s.Foot = fmt.Sprintf("The model forgot the later half of its labels, and was fitted again. It then learned each of those %s once it would have been known.", phrase.Whole(tracked.Labelled))
	return []section{s}
}
