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
	Name     string   `json:"name"`
	Labelled int64    `json:"labelled"`
	RMSE     float64  `json:"rmse"`
	MAE      float64  `json:"mae"`
	R2       *float64 `json:"r2"`       // nil if the labels are all the same
	Bias     float64  `json:"bias"`     // the mean of prediction less label
	Coverage *float64 `json:"coverage"` // the share of labels inside their intervals
	Expected *float64 `json:"expected"` // the RMSE that the fit announced for later rows
	// Stale says that the RMSE is over 1.5 times the expected one, by more than chance explains,
	// or that the model loses to the mean of these labels.
	Stale bool `json:"stale"`
}

// scoreSums holds running means, of values divided by headroom, so that no size overflows or vanishes.
type scoreSums struct {
	count, inside, intervals float64
	bias, mae, rmse          float64
	mean, spread             float64 // of the labels, by Welford's method
}

const headroom = 4

func (s *scoreSums) add(label float64, e Estimate) {
	s.count++
	share := 1 / s.count
	old, fresh := math.Sqrt(1-share), math.Sqrt(share)
	miss := e.Value/headroom - label/headroom
	s.bias += share * (miss - s.bias)
	s.mae += share * (math.Abs(miss) - s.mae)
	s.rmse = math.Hypot(old*s.rmse, fresh*miss)
	step := label/headroom - s.mean
	s.mean += share * step
	s.spread = old * math.Hypot(s.spread, fresh*step)
	if !math.IsNaN(e.Low) {
		s.intervals++
	}
	if e.Low <= label && label <= e.High {
		s.inside++
	}
}

// A model is stale at staleRatio times its announced error, and staleSpreads of what chance gives.
const staleRatio, staleSpreads = 1.5, 3

func (s *scoreSums) score(stated summary.Target) Score {
	finite := func(v float64) float64 { return min(max(v, -math.MaxFloat64), math.MaxFloat64) }
	score := Score{Name: stated.Name, Labelled: int64(s.count), RMSE: finite(headroom * s.rmse), MAE: finite(headroom * s.mae), Bias: finite(headroom * s.bias)}
	if s.spread > 0 {
		left := s.rmse / s.spread
		score.R2 = new(finite(1 - left*left))
	}
	if s.intervals > 0 {
		score.Coverage = new(s.inside / s.intervals)
	}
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

// Score predicts the data's labelled rows, and compares.
func (r *Run) Score(data table.Source) (*Scores, error) {
	sums, err := r.sumScores(data)
	if err != nil {
		return nil, err
	}
	scores := &Scores{Notes: r.finish()}
	if r.Decoder.Restarts > 0 && r.options.State == nil {
		scores.Notes.Add(note.Flattered, "The rows start before the training log ends. Any labels that the model was fitted on flatter these scores.")
	}
	for t, stated := range r.Model.Summary.Targets {
		if sums[t].count == 0 {
			scores.Notes.Add(note.NoLabels, "No row has a value of {target}.", stated.Name)
			continue
		}
		score := sums[t].score(stated)
		scores.Targets = append(scores.Targets, score)
		if sums[t].losesToMean(stated) {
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

func (r *Run) sumScores(data table.Source) ([]scoreSums, error) {
	columns, err := r.targetColumns(data.Schema())
	if err != nil {
		return nil, err
	}
	sums := make([]scoreSums, len(columns.Targets))
	seen := observer{columns, r.Decoder.GroupColumn, map[spanOf]spanSum{}}
	return sums, r.job.Scan("scoring", data, func(b *table.Batch) error {
		excluded, scored := r.Decoder.Exclusion.Mark(b), []int{}
		for i := range b.Len {
			if seen.wants(b, i) && (excluded == nil || !excluded[i]) {
				scored = append(scored, i)
			}
		}
		results, err := r.predict(b, scored)
		if err != nil {
			return err
		}
		for k, i := range scored {
			for t := range sums {
				if label, e := seen.pair(b, i, t, Of(results[t], k)); !math.IsNaN(label) {
					sums[t].add(label, e)
				}
			}
		}
		return nil
	})
}

// String gives the scores in plain words.
func (s Scores) String() string {
	var lines []string
	for _, t := range s.Targets {
		line := fmt.Sprintf("%s: %s, RMSE %s, MAE %s, bias %s", t.Name, phrase.Counted(t.Labelled, "label"), phrase.Figure(t.RMSE), phrase.Figure(t.MAE), phrase.Figure(t.Bias))
		if t.R2 != nil {
			line += fmt.Sprintf(", R² %.3f", *t.R2)
		}
		if t.Coverage != nil {
			line += ", interval coverage " + phrase.Percent(*t.Coverage)
		}
		if t.Expected != nil {
			line += fmt.Sprintf(" (the fit announced an RMSE of %s)", phrase.Figure(*t.Expected))
		}
		lines = append(lines, line)
	}
	for _, warning := range s.Warnings {
		lines = append(lines, "Note: "+warning)
	}
	return summary.Lines(lines)
}
