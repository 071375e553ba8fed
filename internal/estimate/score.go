package estimate

import (
	"fmt"
	"math"
	"strings"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Scores compare a model's predictions with labels. Warnings are the sentences of the Notes.
type Scores struct {
	Targets  []Score   `json:"targets"`
	Warnings []string  `json:"warnings"`
	Notes    note.List `json:"notes,omitempty"`
}

// A Score is one target's part of [Scores]. Excluded rows do not count.
type Score struct {
	Name string `json:"name"`
	Agreement
	Expected *float64 `json:"expected"` // the RMSE that the fit announced for later rows
	// Stale says that the RMSE is over 1.5 times the expected one, by more than chance explains,
	// or that the model loses to the mean of these labels.
	Stale bool `json:"stale"`
	// Periods compares the means of each period's labelled rows, if a period was asked for.
	Periods *Agreement `json:"periods,omitempty"`
	// Series has each one that has a label, if the model has a group.
	Series []SeriesScore `json:"series,omitempty"`
}

// A SeriesScore is one series' part of a [Score].
type SeriesScore struct {
	Group string `json:"group"`
	Agreement
	Periods *Agreement `json:"periods,omitempty"`
}

// An Agreement is how well predictions match some labels, or the means of some periods.
type Agreement struct {
	Labelled int64    `json:"labelled"`
	RMSE     float64  `json:"rmse"`
	MAE      float64  `json:"mae"`
	R2       *float64 `json:"r2"`       // nil if the labels are all the same
	Bias     float64  `json:"bias"`     // the mean of prediction less label
	Coverage *float64 `json:"coverage"` // the share of labels inside their intervals
	// Slope and Intercept are those of the least-squares line of predictions on labels. They are nil where R2 is.
	Slope     *float64 `json:"slope"`
	Intercept *float64 `json:"intercept"`
}

// scoreSums holds running means, of values divided by headroom, so that no size overflows or vanishes.
type scoreSums struct {
	count, inside, intervals float64
	bias, mae, rmse          float64
	mean, spread             float64 // of the labels, by Welford's method
	tilt                     float64 // the slope of the misses on the labels
}

const headroom = 4

func (s *scoreSums) add(label float64, e Estimate) {
	s.count++
	share := 1 / s.count
	old, fresh := math.Sqrt(1-share), math.Sqrt(share)
	miss := e.Value/headroom - label/headroom
	surprise := miss - s.bias
	s.bias += share * surprise
	s.mae += share * (math.Abs(miss) - s.mae)
	s.rmse = math.Hypot(old*s.rmse, fresh*miss)
	step := label/headroom - s.mean
	s.mean += share * step
	kept := old * s.spread
	s.spread = old * math.Hypot(s.spread, fresh*step)
	if s.spread > 0 { // the covariance's update, divided by the new variance
		s.tilt = s.tilt*(kept/s.spread)*(kept/s.spread) + share*(1-share)*(step/s.spread)*(surprise/s.spread)
	}
	if !math.IsNaN(e.Low) {
		s.intervals++
	}
	if e.Low <= label && label <= e.High {
		s.inside++
	}
}

// A model is stale at staleRatio times its announced error, and staleSpreads of what chance gives.
const staleRatio, staleSpreads = 1.5, 3

func (s *scoreSums) agreement() Agreement {
	finite := func(v float64) float64 { return min(max(v, -math.MaxFloat64), math.MaxFloat64) }
	a := Agreement{Labelled: int64(s.count), RMSE: finite(headroom * s.rmse), MAE: finite(headroom * s.mae), Bias: finite(headroom * s.bias)}
	if s.spread > 0 {
		left := s.rmse / s.spread
		a.R2 = new(finite(1 - left*left))
	}
	if s.spread > 0 && math.Abs(s.tilt) <= math.MaxFloat64 {
		a.Slope = new(1 + s.tilt)
		a.Intercept = new(finite(headroom * (s.bias - s.tilt*s.mean)))
	}
	if s.intervals > 0 {
		a.Coverage = new(s.inside / s.intervals)
	}
	return a
}

func (s *scoreSums) score(stated summary.Target) Score {
	score := Score{Name: stated.Name, Agreement: s.agreement()}
	if later := stated.Error.Later; later != nil {
		score.Expected = new(*later)
		// The RMSE of n normal errors has a relative spread of 1/√(2n).
		score.Stale = score.RMSE > *later*max(staleRatio, 1+staleSpreads/math.Sqrt(2*s.count)) || s.losesToMean(stated)
	}
	return score
}

// losesToMean reports an R² below 0. That says nothing of a few labels, or of a quiet stretch, whose own
// mean no model could match.
func (s *scoreSums) losesToMean(stated summary.Target) bool {
	const leastLabels, quiet = 10, 0.5 // quiet is a share of the error that the fit found for the mean
	baseline := stated.Error.Baseline
	return s.count >= leastLabels && s.rmse > s.spread && baseline != nil && headroom*s.spread >= quiet**baseline
}

// targetColumns finds the targets in a table, which must have one at least.
func (r *Run) targetColumns(schema *table.Schema) (*labels.Columns, error) {
	columns, err := labels.Bind(schema, r.Model.Targets(), "")
	if err != nil {
		return nil, err
	}
	return columns, columns.Lacking
}

// Score predicts the data's labelled rows, and compares. Unless per is "", it also compares their means over such periods.
func (r *Run) Score(data table.Source, per string) (*Scores, error) {
	if len(r.options.Spec) > 0 {
		return nil, note.Fail(note.BadOption, "a score has no chances, so {@Spec} cannot apply")
	}
	sums, err := r.sumScores(data, per)
	if err != nil {
		return nil, err
	}
	scores := &Scores{Notes: r.finish()}
	if r.Decoder.Restarts > 0 && r.options.State == nil {
		scores.Notes.Add(note.Flattered, "The rows start before the training log ends. Any labels that the model was fitted on flatter these scores.")
	}
	for t, stated := range r.Model.Summary.Targets {
		if sums[t].rows.count == 0 {
			scores.Notes.Add(note.NoLabels, "No row has a value of {target}.", stated.Name)
			continue
		}
		score := sums[t].score(stated, r.Decoder)
		scores.Targets = append(scores.Targets, score)
		if sums[t].rows.losesToMean(stated) {
			scores.Notes.Add(note.StaleModel, "The model of {target} has gone stale: its error is {error:figure}, and the mean of these labels does better. Check the sensors, and then update it or fit it again.",
				score.Name, score.RMSE)
		} else if score.Stale {
			scores.Notes.Add(note.StaleModel, "The model of {target} has gone stale: its error is {error:figure} where it announced {expected:figure}. Check the sensors, and then update it or fit it again.",
				score.Name, score.RMSE, *score.Expected)
		}
	}
	if scores.Targets == nil {
		return nil, note.Fail(note.BadData, "no row has a value of {targets} to compare with; join some with {@Labels}", strings.Join(r.Model.Targets(), " or "))
	}
	scores.Notes = scores.Notes.With(table.NotesOf(data)...)
	scores.Warnings = scores.Notes.Spell(note.InGo)
	return scores, nil
}

// String gives the scores in plain words.
func (s Scores) String() string {
	const mostSeries = 20
	var lines []string
	for _, t := range s.Targets {
		line := t.line(t.Name, "label")
		if t.Expected != nil {
			line += fmt.Sprintf(" (the fit announced an RMSE of %s)", phrase.Figure(*t.Expected))
		}
		lines = append(lines, line)
		lines = append(lines, t.Periods.ofMeans("  ")...)
		for _, series := range t.Series[:min(mostSeries, len(t.Series))] {
			lines = append(lines, series.line("  "+series.Group, "label"))
			lines = append(lines, series.Periods.ofMeans("    ")...)
		}
		if more := len(t.Series) - mostSeries; more > 0 {
			lines = append(lines, fmt.Sprintf("  … and %d more series; the scores' JSON has them all", more))
		}
	}
	for _, warning := range s.Warnings {
		lines = append(lines, "Note: "+warning)
	}
	return summary.Lines(lines)
}

func (a *Agreement) line(name, noun string) string {
	line := fmt.Sprintf("%s: %s, RMSE %s, MAE %s, bias %s", name, phrase.Counted(a.Labelled, noun), phrase.Figure(a.RMSE), phrase.Figure(a.MAE), phrase.Figure(a.Bias))
	if a.R2 != nil {
		line += fmt.Sprintf(", R² %.3f", *a.R2)
	}
	if a.Slope != nil {
		line += fmt.Sprintf(", slope %s, intercept %s", phrase.Figure(*a.Slope), phrase.Figure(*a.Intercept))
	}
	if a.Coverage != nil {
		line += ", interval coverage " + phrase.Percent(*a.Coverage)
	}
	return line
}

// ofMeans returns a line on the means of periods, or none for nil.
func (a *Agreement) ofMeans(indent string) []string {
	if a == nil {
		return nil
	}
	return []string{a.line(indent+"means", "period")}
}
