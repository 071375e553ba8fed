package modelfile

import (
	"slices"

	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
)

// A summaryFile has its notes as sentences too, for other programs. A note that is only a sentence stands once.
type summaryFile struct {
	Rows     int64         `json:"rows"`
	Time     *string       `json:"time"`
	Group    string        `json:"group,omitempty"`
	Features []string      `json:"features"`
	Ignored  []ignoredFile `json:"ignored"`
	Targets  []statedFile  `json:"targets"`
	Level    float64       `json:"level,omitempty"`
	Warnings []string      `json:"warnings"`
	Notes    []noteFile    `json:"notes,omitempty"`
}

type ignoredFile struct {
	Column string    `json:"column"`
	Reason string    `json:"reason"`
	Note   *noteFile `json:"note,omitempty"`
}

type noteFile struct {
	Kind     note.Kind      `json:"kind"`
	Template string         `json:"template"`
	Fields   map[string]any `json:"fields,omitempty"`
}

func saveNote(n note.Note) noteFile { return noteFile(n) }
func (n noteFile) load() note.Note  { return note.Note(n) }

func isValue(n note.Note) bool { return n.Kind != note.Remark }

func saveSummary(s summary.Summary) summaryFile {
	saved := summaryFile{s.Rows, s.Time, s.Group, s.Features, each(s.Ignored, saveIgnored), each(s.Targets, saveStated), s.Level, s.Notes.Spell(note.InGo), nil}
	if slices.ContainsFunc(s.Notes, isValue) {
		saved.Notes = each(s.Notes, saveNote)
	}
	return saved
}

func saveIgnored(i summary.Ignored) ignoredFile {
	saved := ignoredFile{Column: i.Column, Reason: i.Note.String()}
	if isValue(i.Note) {
		saved.Note = new(saveNote(i.Note))
	}
	return saved
}

func (s summaryFile) load() summary.Summary {
	return summary.Summary{
		Rows: s.Rows, Time: s.Time, Group: s.Group, Features: s.Features, Level: s.Level,
		Ignored: each(s.Ignored, func(i ignoredFile) summary.Ignored { return summary.Ignored{Column: i.Column, Note: i.Note.load()} }),
		Targets: each(s.Targets, statedFile.load),
		Notes:   each(s.Notes, noteFile.load),
	}
}

type statedFile struct {
	Name               string         `json:"name"`
	Labelled           int64          `json:"labelled"`
	Unlabelled         int64          `json:"unlabelled"`
	EffectiveLabels    float64        `json:"effective_labels"`
	Method             summary.Method `json:"method"`
	Solver             summary.Solver `json:"solver"`
	Lambda             float64        `json:"lambda"`
	EffectiveDimension float64        `json:"effective_dimension"`
	Error              errorsFile     `json:"error"`
	Kernel             string         `json:"kernel"`
	Lengthscale        float64        `json:"lengthscale,omitempty"`
	ExtraLambda        float64        `json:"extra_lambda,omitempty"`
	Centres            int            `json:"centers,omitempty"`
	Iterations         int            `json:"iterations,omitempty"`
	Residual           float64        `json:"residual,omitempty"`
	Views              []viewFile     `json:"views,omitempty"`
	Inputs             []rankedFile   `json:"inputs,omitempty"`
	WithoutMemory      *errorsFile    `json:"without_memory,omitempty"`
	Giveaways          []string       `json:"giveaways,omitempty"`
	WithoutGiveaways   *errorsFile    `json:"without_giveaways,omitempty"`
	Rate               float64        `json:"rate,omitempty"`
	EnoughUnlabelled   *bool          `json:"enough_unlabelled,omitempty"`
}

type errorsFile struct {
	Later    *float64 `json:"later"`
	Gaps     *float64 `json:"gaps"`
	Baseline *float64 `json:"baseline"`
	Live     *float64 `json:"live,omitempty"`
	Hold     *float64 `json:"hold,omitempty"`
}

type viewFile struct {
	Name  string  `json:"name"`
	Gaps  float64 `json:"gaps"`
	Later float64 `json:"later"`
}

type rankedFile struct {
	Name       string  `json:"name"`
	Importance float64 `json:"importance"`
	Delay      int     `json:"delay,omitempty"`
	HalfLife   float64 `json:"half_life,omitempty"`
}

func saveStated(t summary.Target) statedFile {
	return statedFile{
		t.Name, t.Labelled, t.Unlabelled, t.EffectiveLabels, t.Method, t.Solver, t.Lambda, t.EffectiveDimension, errorsFile(t.Error),
		t.Kernel, t.Lengthscale, t.ExtraLambda, t.Centres, t.Iterations, t.Residual,
		each(t.Views, func(v summary.View) viewFile { return viewFile(v) }),
		each(t.Inputs, func(i summary.Input) rankedFile { return rankedFile(i) }),
		(*errorsFile)(t.WithoutMemory), t.Giveaways, (*errorsFile)(t.WithoutGiveaways), t.Rate, t.EnoughUnlabelled,
	}
}

func (t statedFile) load() summary.Target {
	return summary.Target{
		Name: t.Name, Labelled: t.Labelled, Unlabelled: t.Unlabelled, EffectiveLabels: t.EffectiveLabels,
		Method: t.Method, Solver: t.Solver, Lambda: t.Lambda, EffectiveDimension: t.EffectiveDimension, Error: summary.Errors(t.Error),
		Kernel: t.Kernel, Lengthscale: t.Lengthscale, ExtraLambda: t.ExtraLambda, Centres: t.Centres, Iterations: t.Iterations, Residual: t.Residual,
		Views:         each(t.Views, func(v viewFile) summary.View { return summary.View(v) }),
		Inputs:        each(t.Inputs, func(i rankedFile) summary.Input { return summary.Input(i) }),
		WithoutMemory: (*summary.Errors)(t.WithoutMemory), Giveaways: t.Giveaways, WithoutGiveaways: (*summary.Errors)(t.WithoutGiveaways),
		Rate: t.Rate, EnoughUnlabelled: t.EnoughUnlabelled,
	}
}
