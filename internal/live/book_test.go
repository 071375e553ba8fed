package live_test

import (
	"errors"
	"math"
	"os"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
)

// releasedStream goes on from a state of 0.1.0 whose book has been changed.
func releasedStream(t *testing.T, change func(*model.Book)) (*live.Stream, error) {
	m := oracle.Must(mercer.Load("../../testdata/models/v1-auto-exact.mercer"))
	state := oracle.Must(modelfile.DecodeState(oracle.Must(os.ReadFile("../../testdata/states/v1-stream.state"))))
	change(state.Book)
	return live.NewStream(t.Context(), (*model.Model)(m), live.StreamOptions{Options: estimate.Options{State: &state, Continues: true}})
}

func nextEstimate(s *live.Stream) estimate.Estimate {
	return oracle.Must(s.Predict(live.Row{Numbers: make([]float64, len(s.Columns()))}))[0]
}

func TestADamagedBookIsRefused(t *testing.T) {
	for name, damage := range map[string]func(*model.Book){
		"short rows":          func(b *model.Book) { b.Rows.Length = 1 },
		"short misses":        func(b *model.Book) { b.Misses.Length = 3 },
		"a row's time":        func(b *model.Book) { b.Rows.Row(0)[0] = math.NaN() },
		"a row's series":      func(b *model.Book) { b.Rows.Row(0)[1] = 1 },
		"a row's prediction":  func(b *model.Book) { b.Rows.Row(0)[2] = math.Inf(1) },
		"a miss's time":       func(b *model.Book) { b.Misses.Row(0)[0] = math.Inf(1) },
		"a miss's series":     func(b *model.Book) { b.Misses.Row(0)[1] = -1 },
		"a miss's target":     func(b *model.Book) { b.Misses.Row(0)[2] = 1 },
		"a miss of no size":   func(b *model.Book) { b.Misses.Row(0)[3] = math.NaN() },
		"a miss of vast size": func(b *model.Book) { b.Misses.Row(0)[3] = 1e300 },
	} {
		if _, err := releasedStream(t, damage); note.KindOf(err) != note.BadFile {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheBookOfAnotherFitIsLeft(t *testing.T) {
	s := oracle.Must(releasedStream(t, func(b *model.Book) { b.Model++ }))
	if e := nextEstimate(s); e.Correction != 0 {
		t.Errorf("the correction is %v", e.Correction)
	}
}

func TestABooksLabelsCanBeWithdrawnAndGivenAgain(t *testing.T) {
	var given []live.Label
	whole := oracle.Must(releasedStream(t, func(*model.Book) {}))
	scale := whole.Content().Ensembles[0].Targets[0].Scale
	again := oracle.Must(releasedStream(t, func(b *model.Book) {
		for i := range b.Misses.Count {
			ago := int(b.Rows.Row(0)[0] - b.Misses.Row(i)[0])
			given = append(given, live.Label{Ago: ago, Value: b.Rows.Row(ago)[2] + scale*b.Misses.Row(i)[3]})
		}
		b.Misses.Count = 0
	}))
	without := oracle.Must(releasedStream(t, func(*model.Book) {}))
	for _, label := range given {
		if err := errors.Join(again.Label(label), without.Withdraw(label)); err != nil {
			t.Fatal(err)
		}
	}
	oracle.Close(t, "the next value", []float64{nextEstimate(again).Value}, []float64{nextEstimate(whole).Value}, 1e-12)
	if e := nextEstimate(without); e.Correction != 0 {
		t.Errorf("without labels the correction is %v", e.Correction)
	}
}

// The rows before the stream's first are those of the batch, which the model's tail lacks.
func TestALabelDoesNotCountBackAcrossABatch(t *testing.T) {
	m, options := fitted(t), mercer.RunOptions{State: new(mercer.State)}
	oracle.Must(m.Predict(t.Context(), logOf(100, 120), options))
	s := oracle.Must(m.NewStream(mercer.StreamOptions{RunOptions: options}))
	oracle.Must(s.Predict(mercer.Row{Time: time.Unix(120*60, 0).UTC(), Numbers: []float64{inputAt(120)}}))
	if err := s.Label(mercer.Label{Ago: 2, Value: 0.5}); note.KindOf(err) != note.BadData {
		t.Errorf("the label gave %v", err)
	}
}
