// Package summary holds what a fit says of itself, as values and in plain words.
package summary

import (
	"encoding/json"
	"slices"

	"github.com/mercer/mercer/note"
)

// A Summary says what a fit used, what it did and how good it is.
type Summary struct {
	Rows     int64     `json:"rows"`
	Time     *string   `json:"time"` // nil if row order is time
	Group    string    `json:"group,omitempty"`
	Features []string  `json:"features"`
	Ignored  []Ignored `json:"ignored"`
	Targets  []Target  `json:"targets"`
	Level    float64   `json:"level,omitempty"` // of the intervals
	// Notes tell of each dropped row, filled input, missing-value code and approximation. Warnings are their sentences.
	Warnings []string  `json:"warnings"`
	Notes    note.List `json:"notes,omitempty"`
}

// Ignored is a column that is no input. Reason is the sentence of its Note.
type Ignored struct {
	Column string    `json:"column"`
	Reason string    `json:"reason"`
	Note   note.Note `json:"note"`
}

// A Method is the name of an estimator.
type Method string

// A Solver is the name of a way to find the coefficients.
type Solver string

// A Target is a [Summary]'s part on one target. For the method auto, what concerns a single kernel is
// that of the view with the most weight.
type Target struct {
	Name       string `json:"name"`
	Labelled   int64  `json:"labelled"` // labels that were used
	Unlabelled int64  `json:"unlabelled"`
	// EffectiveLabels estimates how many labels with independent noise would do as well.
	EffectiveLabels float64 `json:"effective_labels"`
	Method          Method  `json:"method"`
	Solver          Solver  `json:"solver"`
	Lambda          float64 `json:"lambda"`
	// EffectiveDimension is tr K(K + nλI)⁻¹: exact up to 1,500 rows, and estimated beyond.
	EffectiveDimension float64 `json:"effective_dimension"`
	Error              Errors  `json:"error"`

	Kernel      string  `json:"kernel"`
	Lengthscale float64 `json:"lengthscale,omitempty"`
	ExtraLambda float64 `json:"extra_lambda,omitempty"` // what a singular system needed
	Centres     int     `json:"centers,omitempty"`
	Iterations  int     `json:"iterations,omitempty"`
	Residual    float64 `json:"residual,omitempty"` // of the iteration, relative to the labels

	Views  []View  `json:"views,omitempty"`
	Inputs []Input `json:"inputs,omitempty"` // the most important first
	// WithoutMemory are the errors from each row's own inputs alone, so without the unlabelled rows.
	WithoutMemory *Errors `json:"without_memory,omitempty"`
	// Giveaways are one or two inputs that all but reproduce the target.
	Giveaways        []string `json:"giveaways,omitempty"`
	WithoutGiveaways *Errors  `json:"without_giveaways,omitempty"`

	// Under a paper's schedule the error falls as m^(−Rate), for the method semi if it has EnoughUnlabelled.
	Rate             float64 `json:"rate,omitempty"`
	EnoughUnlabelled *bool   `json:"enough_unlabelled,omitempty"`
}

// Errors are root mean square errors in the target's units. Each is nil where it is not known.
type Errors struct {
	Later    *float64 `json:"later"`    // expected on rows after the log
	Gaps     *float64 `json:"gaps"`     // expected on the log's own blank rows
	Baseline *float64 `json:"baseline"` // of predicting the mean on later rows
	Live     *float64 `json:"live"`     // expected of a stream, while labels keep coming as they have
	Hold     *float64 `json:"hold"`     // of repeating the last label that is known
}

// A View is a member of auto's average, with its weights in gaps and on later rows.
type View struct {
	Name  string  `json:"name"`
	Gaps  float64 `json:"gaps"`
	Later float64 `json:"later"`
}

// An Input has as its Importance its share of how far predictions move when one input is shuffled. Where
// a lag was learned, it acts after Delay steps, through a moving average with that HalfLife.
type Input struct {
	Name       string  `json:"name"`
	Importance float64 `json:"importance"`
	Delay      int     `json:"delay,omitempty"`
	HalfLife   float64 `json:"half_life,omitempty"`
}

// Spelled returns a copy that shares nothing, whose warnings and reasons name options in the spelling.
func (s Summary) Spelled(spelling note.Spelling) (copied Summary) {
	text, _ := json.Marshal(s) // a model's summary has been checked to be finite
	_ = json.Unmarshal(text, &copied)
	copied.Warnings = s.Notes.Spell(spelling)
	for i := range copied.Ignored {
		copied.Ignored[i].Reason = s.Ignored[i].Note.Spell(spelling)
	}
	return copied
}

// Index returns the place of a target, or −1.
func Index(targets []Target, name string) int {
	return slices.IndexFunc(targets, func(t Target) bool { return t.Name == name })
}
