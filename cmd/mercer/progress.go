package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress draws a bar for the current stage, with the time remaining. The nil progress draws nothing.
type progress struct {
	to    io.Writer
	start time.Time
	stage string
	bar   *progressbar.ProgressBar
}

// newProgress returns nil unless the writer is a terminal.
func newProgress(to io.Writer) *progress {
	if file, ok := to.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return &progress{to: to, start: time.Now()}
}

func (p *progress) show(stage string, done float64) {
	const (
		steps  = 1000
		quick  = 300 * time.Millisecond // a job that needs no bar
		redraw = 100 * time.Millisecond
	)
	if time.Since(p.start) < quick {
		return
	}
	if p.bar == nil || stage != p.stage {
		p.clear()
		p.stage = stage
		p.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(p.to), progressbar.OptionSetDescription(stage),
			progressbar.OptionSetPredictTime(true), progressbar.OptionThrottle(redraw), progressbar.OptionSetRenderBlankState(true))
	}
	_ = p.bar.Set(min(steps-1, int(done*steps))) // a bar that cannot be drawn is no reason to stop
}

func (p *progress) clear() {
	if p != nil && p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
