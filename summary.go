package mercer

import (
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
)

type (
	// A Summary says what a fit used, what it did and how good it is: its Rows, Features, Ignored columns
	// and Targets, and its Notes, whose sentences are its Warnings. String gives it in plain words.
	Summary = summary.Summary
	// Ignored is a Column that is no input, and the Reason.
	Ignored = summary.Ignored
	// A TargetSummary is a [Summary]'s part on one target: how many rows were Labelled, the Method,
	// Solver and Lambda, the Error to expect, and the Views and Inputs that matter.
	TargetSummary = summary.Target
	// Errors are root mean square errors in the target's units: on Later rows, in the log's Gaps, and
	// the Baseline of predicting the mean. Each is nil where it is not known.
	Errors = summary.Errors
	// A View is a member of [Auto]'s average, with its weights in Gaps and on Later rows.
	View = summary.View
	// An Input has an Importance and, where a lag was learned, a Delay and a HalfLife.
	Input = summary.Input
)

// Summary returns a copy of the model's summary.
func (m *Model) Summary() Summary { return m.content().Summary.Spelled(note.InGo) }
