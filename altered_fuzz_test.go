package mercer_test

import (
	"math"
	"os"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
)

// A job returns a panic as an error, so a test that only waits for a crash would miss one.
func FuzzNoAlteredFileIsABug(f *testing.F) {
	l := simulatedLog(1, 230, 5, 2)
	later := l.cut(200, 210)
	template := releasedModel("auto-exact")
	part := oracle.Must(template.Summarize(f.Context(), l.cut(0, 200).source(), mercer.SummarizeOptions{Centres: 8}))
	next := oracle.Must(template.Summarize(f.Context(), later.source(), mercer.SummarizeOptions{Centres: 8}))
	stream := oracle.Must(template.NewStream(mercer.StreamOptions{RunOptions: mercer.RunOptions{Continues: true}}))
	oracle.Must(stream.Predict(mercer.Row{Numbers: l.inputs()[0]}))
	if err := stream.Label(mercer.Label{Value: 1}); err != nil {
		f.Fatal(err)
	}
	files := []alterable{
		newAlterable(oracle.Must(part.MarshalBinary())),
		newAlterable(oracle.Must(stream.State().MarshalBinary())),
		newAlterable(oracle.Must(oracle.Must(part.Solve(f.Context(), mercer.Resources{})).MarshalBinary())),
	}
	for _, name := range []string{"auto-exact", "ridge-nystrom", "semi-exact"} {
		files = append(files, newAlterable(oracle.Must(os.ReadFile("testdata/models/v1-"+name+".mercer"))))
	}
	for i, text := range []string{"0", "-1", "1e308", "4611686018427387904", "null", "1e-320", "false", "true", "3"} {
		f.Add(uint8(i), uint16(41*i), text, uint16(0), 0.0)
		f.Add(uint8(i), uint16(0), "", uint16(i+1), []float64{math.NaN(), math.Inf(1), -1e300, 7}[i%4])
	}
	f.Fuzz(func(t *testing.T, which uint8, value uint16, text string, cell uint16, number float64) {
		file := files[int(which)%len(files)].altered(value, text, cell, number)
		if m, err := mercer.Unmarshal(file); err == nil {
			later.wantNoBug(t, m, nil)
		}
		if state := new(mercer.State); state.UnmarshalBinary(file) == nil {
			later.wantNoBug(t, template, state)
		}
		if altered, err := mercer.UnmarshalPart(file); err == nil {
			if sum, err := next.Add(altered); err == nil {
				altered = sum
			}
			if _, err := altered.Solve(t.Context(), mercer.Resources{Threads: 1}); note.KindOf(err) == note.Bug {
				t.Errorf("Solve: %v", err)
			}
		}
	})
}

// wantNoBug applies a model to the rows in every way. Any may fail, but not by a panic.
func (l testLog) wantNoBug(t *testing.T, m *mercer.Model, state *mercer.State) {
	ctx, run := t.Context(), mercer.RunOptions{State: state, Continues: true, Resources: mercer.Resources{Threads: 1}}
	errs := map[string]error{}
	var stream *mercer.Stream
	stream, errs["NewStream"] = m.NewStream(mercer.StreamOptions{History: 4, RunOptions: run})
	if stream != nil {
		_, errs["Stream.Predict"] = stream.Predict(mercer.Row{Numbers: l.inputs()[0]})
		errs["Stream.Label"] = stream.Label(mercer.Label{Value: 1})
	}
	_, errs["Score"] = m.Score(ctx, l.source(), run)
	_, errs["Summarize"] = m.Summarize(ctx, l.source(), mercer.SummarizeOptions{Centres: 8, RunOptions: run})
	if state == nil {
		_, errs["Explain"] = m.Explain(ctx, l.source(), 5, run)
		_, errs["Update"] = m.Update(ctx, l.source(), mercer.UpdateOptions{Resources: run.Resources})
	}
	for call, err := range errs {
		if note.KindOf(err) == note.Bug {
			t.Errorf("%s: %v", call, err)
		}
	}
}
