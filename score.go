package mercer

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// Scores compare a model's predictions with labels.
type Scores struct {
	Targets  []Score  `json:"targets"`
	Warnings []string `json:"warnings"`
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
	// Stale says that the RMSE is over 1.5 times the expected one, by more than chance explains.
	Stale bool `json:"stale"`
}

// scoreSums holds running means, of quartered values, so that no size overflows or vanishes.
type scoreSums struct {
	count, inside, intervals float64
	bias, mae, rmse          float64
	mean, spread             float64 // of the labels, by Welford's method
}

func (s *scoreSums) add(label float64, r ensemble.Result, i int) {
	s.count++
	miss, step, share := r.Value[i]/4-label/4, label/4-s.mean, 1/s.count
	s.bias, s.mae, s.mean = s.bias+share*(miss-s.bias), s.mae+share*(math.Abs(miss)-s.mae), s.mean+share*step
	old, fresh := math.Sqrt(1-share), math.Sqrt(share)
	s.rmse, s.spread = math.Hypot(old*s.rmse, fresh*miss), old*math.Hypot(s.spread, fresh*step)
	if r.Status != nil && !math.IsNaN(r.Low[i]) {
		if s.intervals++; r.Low[i] <= label && label <= r.High[i] {
			s.inside++
		}
	}
}

func (s *scoreSums) score(stated TargetSummary) Score {
	finite := func(v float64) float64 { return min(max(v, -math.MaxFloat64), math.MaxFloat64) }
	score := Score{Name: stated.Name, Labelled: int64(s.count), RMSE: finite(4 * s.rmse), MAE: finite(4 * s.mae), Bias: finite(4 * s.bias)}
	if s.spread > 0 {
		left := s.rmse / s.spread
		score.R2 = new(finite(1 - left*left))
	}
	if s.intervals > 0 {
		score.Coverage = new(s.inside / s.intervals)
	}
	if later := stated.Error.Later; later != nil {
		// The RMSE of n normal errors has a relative spread of 1/√(2n).
		score.Expected, score.Stale = new(*later), score.RMSE > *later*max(1.5, 1+3/math.Sqrt(2*s.count))
	}
	return score
}

// Score predicts the data's labelled rows, and compares.
func (m *Model) Score(ctx context.Context, data table.Source, options RunOptions) (*Scores, error) {
	r, err := m.newRun(ctx, data.Schema(), options, nil)
	if err != nil {
		return nil, err
	}
	columns, err := m.targetColumns(data.Schema())
	if err != nil {
		return nil, err
	}
	sums := make([]scoreSums, len(columns))
	err = r.watched("scoring", data).Scan(ctx, func(b *table.Batch) error {
		excluded, labelled := r.decoder.Excluded(b), []int{}
		for i := range b.Len {
			for _, j := range columns {
				if j >= 0 && !b.Columns[j].IsMissing(i) && (excluded == nil || !excluded[i]) {
					labelled = append(labelled, i)
					break
				}
			}
		}
		results, err := r.predict(b, labelled)
		for t, result := range results {
			for k := 0; columns[t] >= 0 && k < len(labelled); k++ {
				if label := b.Columns[columns[t]].Numbers[labelled[k]]; !math.IsNaN(label) {
					sums[t].add(label, result, k)
				}
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	scores := &Scores{Warnings: append([]string{}, r.finish()...)}
	if r.decoder.Restarts > 0 && options.State == nil {
		scores.Warnings = append(scores.Warnings, "The rows start before the training log ends. Any labels that the model was fitted on flatter these scores.")
	}
	for t, stated := range m.saved.Stated.Targets {
		if sums[t].count == 0 {
			scores.Warnings = append(scores.Warnings, fmt.Sprintf("No row has a value of %s.", stated.Name))
			continue
		}
		score := sums[t].score(stated)
		if scores.Targets = append(scores.Targets, score); score.Stale {
			scores.Warnings = append(scores.Warnings, fmt.Sprintf("The model of %s has gone stale: its error is %s where it announced %s. Check the sensors, and then update it or fit it again.",
				score.Name, phrase.Figure(score.RMSE), phrase.Figure(*score.Expected)))
		}
	}
	if scores.Targets == nil {
		return nil, fmt.Errorf("no row has a value of %s to compare with; join some with --labels", strings.Join(m.Targets(), " or "))
	}
	return scores, nil
}

// targetColumns finds each target in a table, with −1 for one that it lacks. It needs one at least.
func (m *Model) targetColumns(schema *table.Schema) (columns []int, err error) {
	found := false
	for _, name := range m.Targets() {
		j, lacking := schema.Find(name)
		if lacking == nil && !schema.Columns[j].Type.HoldsNumbers() {
			return nil, fmt.Errorf("column %q holds words, not numbers", name)
		}
		if columns, found = append(columns, j), found || lacking == nil; lacking != nil {
			err = lacking
		}
	}
	if found {
		return columns, nil
	}
	return nil, err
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
			line += fmt.Sprintf(", interval coverage %.0f%%", 100**t.Coverage)
		}
		if t.Expected != nil {
			line += fmt.Sprintf(" (the fit announced an RMSE of %s)", phrase.Figure(*t.Expected))
		}
		lines = append(lines, printable(line))
	}
	for _, warning := range s.Warnings {
		lines = append(lines, printable("Note: "+warning))
	}
	return strings.Join(lines, "\n")
}
