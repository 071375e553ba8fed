package mercer

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/mercer/mercer/internal/phrase"
)

// A Summary says what a fit used, what it did and how good it is.
type Summary struct {
	Rows     int64           `json:"rows"`
	Time     *string         `json:"time"` // nil if row order is time
	Group    string          `json:"group,omitempty"`
	Features []string        `json:"features"`
	Ignored  []Ignored       `json:"ignored"`
	Targets  []TargetSummary `json:"targets"`
	Level    float64         `json:"level,omitempty"` // of the intervals
	// Warnings tell of each dropped row, filled input, missing-value code and approximation.
	Warnings []string `json:"warnings"`
}

// Ignored is a column that is no input, and why.
type Ignored struct {
	Column string `json:"column"`
	Reason string `json:"reason"`
}

// A TargetSummary is a [Summary]'s part on one target. For [Auto], what concerns a single kernel is
// that of the view with the most weight.
type TargetSummary struct {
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

	// Under a paper's schedule the error falls as m^(−Rate), for [Semi] if it has EnoughUnlabelled.
	Rate             float64 `json:"rate,omitempty"`
	EnoughUnlabelled *bool   `json:"enough_unlabelled,omitempty"`
}

// Errors are root mean square errors in the target's units. Each is nil where it is not known.
type Errors struct {
	Later    *float64 `json:"later"`    // expected on rows after the log
	Gaps     *float64 `json:"gaps"`     // expected on the log's own blank rows
	Baseline *float64 `json:"baseline"` // of predicting the mean on later rows
}

// A View is a member of [Auto]'s average, with its weights in gaps and on later rows.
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

// Summary returns a copy of the model's summary.
func (m *Model) Summary() Summary { return m.saved.Stated.clone() }

func (s Summary) clone() (copied Summary) {
	text, _ := json.Marshal(s) // a model's summary has been checked to be finite
	_ = json.Unmarshal(text, &copied)
	return copied
}

const summaryLines, summaryWidth = 24, 160

// String gives the summary in plain words, in at most 24 lines.
func (s Summary) String() string {
	order := "in the order of the rows"
	if s.Time != nil {
		order = "timed by " + *s.Time
	}
	if s.Group != "" {
		order += ", grouped by " + s.Group
	}
	lines := []string{fmt.Sprintf("%s, %s", phrase.Counted(s.Rows, "row"), order), labelled("Inputs", s.Features)}
	for i := 0; i < len(s.Ignored) && len(lines) < 6; i++ {
		var columns []string
		for j, other := range s.Ignored {
			if other.Reason == s.Ignored[i].Reason && (j == i || columns != nil) {
				columns = append(columns, other.Column)
			} else if other.Reason == s.Ignored[i].Reason {
				break
			}
		}
		if columns != nil {
			lines = append(lines, labelled("Left out ("+s.Ignored[i].Reason+")", columns))
		}
	}
	for i, t := range s.Targets {
		switch {
		case len(s.Targets) == 1 || len(s.Targets) == 2 && len(s.Warnings) < 3:
			lines = append(append(lines, ""), t.lines()...)
		case i < 10:
			lines = append(lines, t.line())
		case i == 10:
			lines = append(lines, fmt.Sprintf("… and %d more targets; --json has them all", len(s.Targets)-i))
		}
	}
	for i, warning := range s.Warnings {
		if i == 0 {
			lines = append(lines, "")
		}
		if left := len(s.Warnings) - i; len(lines) >= summaryLines-1 && left > 1 {
			lines = append(lines, fmt.Sprintf("… and %d more notes; --json has them all", left))
			break
		}
		lines = append(lines, "Note: "+warning)
	}
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

// printable keeps a column's name from breaking a line or steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func (t TargetSummary) line() string {
	line := fmt.Sprintf("%s: %s", t.Name, phrase.Counted(t.Labelled, "label"))
	if t.Error.Gaps != nil {
		line += ", typical error " + phrase.Figure(*t.Error.Gaps) + " in the gaps"
	}
	if t.Error.Later != nil && t.Error.Baseline != nil {
		line += fmt.Sprintf(", %s on later rows (the mean: %s)", phrase.Figure(*t.Error.Later), phrase.Figure(*t.Error.Baseline))
	}
	return line
}

func (t TargetSummary) lines() []string {
	lines := []string{fmt.Sprintf("%s: %s, worth about %.0f independent ones, and %s", t.Name, phrase.Counted(t.Labelled, "label"), t.EffectiveLabels, phrase.Counted(t.Unlabelled, "blank row"))}
	if e := t.Error; e.Later != nil && e.Baseline != nil {
		errors := fmt.Sprintf("%s on later rows, where guessing the mean gives %s", phrase.Figure(*e.Later), phrase.Figure(*e.Baseline))
		if e.Gaps != nil {
			errors = phrase.Figure(*e.Gaps) + " in the gaps; " + errors
		}
		lines = append(lines, "  Typical error (RMSE): "+errors)
	}
	if without := t.WithoutMemory; without != nil {
		with, plain, where := t.Error.Later, without.Later, "on later rows"
		if without.Gaps != nil {
			with, plain, where = t.Error.Gaps, without.Gaps, "in the gaps"
		}
		if with != nil && plain != nil && *with < 0.98**plain {
			lines = append(lines, fmt.Sprintf("  The inputs' history, from unlabelled rows too, cut the error %s by %.0f%%", where, 100*(1 - *with / *plain)))
		} else {
			lines = append(lines, "  The inputs' history, from unlabelled rows too, gained nothing "+where)
		}
	}
	var ranked []string
	for _, input := range t.Inputs[:min(6, len(t.Inputs))] {
		if text := fmt.Sprintf("%s %.0f%%", input.Name, 100*input.Importance); input.Importance >= 0.005 {
			if lag := float64(input.Delay) + input.HalfLife; lag > 0 {
				text += fmt.Sprintf(" (lag %g)", lag)
			}
			ranked = append(ranked, text)
		}
	}
	if len(t.Inputs) > 1 && ranked != nil {
		lines = append(lines, labelled("  Inputs that matter most", ranked))
	}
	return append(lines, "  Model: "+t.model())
}

func (t TargetSummary) model() string {
	text := fmt.Sprintf("%s, %s kernel", t.Method, t.Kernel)
	if t.Method == Auto {
		text = "auto, " + phrase.Counted(int64(len(t.Views)), "view")
	}
	if t.Lengthscale > 0 {
		text += ", lengthscale " + phrase.Figure(t.Lengthscale)
	}
	text += fmt.Sprintf(", λ %.3g, effective dimension %.0f, %s solver", t.Lambda, t.EffectiveDimension, t.Solver)
	if t.Centres > 0 {
		text += " on " + phrase.Counted(int64(t.Centres), "centre")
	}
	if t.Iterations > 0 {
		text += fmt.Sprintf(" (%s, residual %.1g)", phrase.Counted(int64(t.Iterations), "step"), t.Residual)
	}
	return text
}

// labelled lists as many items as fit on a line.
func labelled(label string, items []string) string {
	if len(items) == 0 {
		return label + ": none"
	}
	line := label + ": " + items[0]
	for i, item := range items[1:] {
		if len(line)+len(item) > summaryWidth-16 {
			return fmt.Sprintf("%s and %d more", line, len(items)-1-i)
		}
		line += ", " + item
	}
	return line
}
