package mercer_test

import (
	"bytes"
	"encoding"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
)

// unchanged returns a check that some values still have the files that they have now.
func unchanged(t *testing.T, values ...encoding.BinaryMarshaler) func(after string) {
	var files [][]byte
	for _, value := range values {
		files = append(files, oracle.Must(value.MarshalBinary()))
	}
	return func(after string) {
		t.Helper()
		for i, value := range values {
			if !bytes.Equal(oracle.Must(value.MarshalBinary()), files[i]) {
				t.Errorf("%s changed value %d", after, i)
			}
		}
	}
}

// troubledLog has a floor, and from row 300 on a label below that, a slip, a blank and an input out of range.
func troubledLog() testLog {
	l := simulatedLog(1, 420, 3, 2)
	y := l.column("y")
	l = l.with("y", func(i int) float64 { return max(0, y[i]) })
	return l.changed("y", 303, -3).changed("y", 360, slip/3).changed("a", 310, math.NaN()).changed("b", 330, 9)
}

// The calls run side by side, so that the race detector sees a write even if it is undone.
func TestNoCallChangesAModel(t *testing.T) {
	l := troubledLog()
	past, later := l.cut(0, 300), l.cut(300, 420)
	auto := past.fit(t, mercer.Options{})
	semi := quickRidge()
	semi.Method = mercer.Semi
	for name, m := range map[string]*mercer.Model{"auto": auto, "semi": past.fit(t, semi), "sums": past.summed(t, auto, 0, 300)} {
		check := unchanged(t, m)
		var calls sync.WaitGroup
		calls.Go(func() { l.changed("y", 297, 0.1).cut(150, 420).update(t, m) })
		calls.Go(func() { later.update(t, m) })
		calls.Go(func() { later.summed(t, m, 0, 120) })
		calls.Go(func() { later.predicted(t, m) })
		calls.Go(func() { later.streamed(t, m) })
		calls.Wait()
		check("a call on " + name)
	}
}

// streamed passes the rows through a new stream, each with its label.
func (l testLog) streamed(t *testing.T, m *mercer.Model) {
	stream := oracle.Must(m.NewStream(mercer.StreamOptions{History: 8}))
	for i, inputs := range l.inputs() {
		oracle.Must(stream.Predict(mercer.Row{Time: time.Unix(0, l.fields[0].Times[i]).UTC(), Numbers: inputs}))
		if err := stream.Label(mercer.Label{Value: l.truth[i]}); err != nil {
			t.Error(err)
		}
	}
}

func TestNoCallChangesAPart(t *testing.T) {
	l := troubledLog()
	for name, log := range map[string]testLog{"with times": l, "without times": l.without("time")} {
		template := log.cut(0, 150).fit(t, mercer.Options{})
		a := oracle.Must(template.Summarize(t.Context(), log.cut(0, 300).source(), mercer.SummarizeOptions{}))
		b := oracle.Must(template.Summarize(t.Context(), log.cut(300, 420).source(), mercer.SummarizeOptions{}))
		check := unchanged(t, a, b)
		oracle.Must(b.Add(a))
		sum := oracle.Must(a.Add(b))
		check("Add " + name)
		check = unchanged(t, a, b, sum)
		oracle.Must(sum.Solve(t.Context(), mercer.Resources{}))
		check("Solve " + name)
	}
}
