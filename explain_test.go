package mercer_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

func TestExplanationHasTheRowsAndHeldOutLabelsOfTheLog(t *testing.T) {
	for _, timed := range []bool{true, false} {
		l := newLiveLog(liveCut, timed, "a", "b")
		model, data := l.fit(t, mercer.Options{}), l.table(0, liveCut)
		e := sure(model.Explain(t.Context(), data, 100, mercer.RunOptions{}))[0]
		predicted := sure(model.Predict(t.Context(), data, mercer.RunOptions{State: model.Start()})).Targets[0]
		rowOf := func(p mercer.Point) int {
			step := p.At - 1
			if timed {
				step = (p.At - float64(l.rows[0].Time.Unix())) / 3600
			}
			return 2*int(math.Round(step)) + int(p.Group[0]-'a')
		}
		if len(e.Rows) != 100 || e.Stride != 3 || len(e.Labels) != 100 || len(e.Forward) == 0 || len(e.Gaps) == 0 {
			t.Fatalf("%d rows at a stride of %d, %d labels, and %d and %d held out", len(e.Rows), e.Stride, len(e.Labels), len(e.Forward), len(e.Gaps))
		}
		for _, p := range e.Rows {
			if i := rowOf(p); p.Value != predicted.Value[i] || p.Low != predicted.Low[i] {
				t.Fatalf("row %d is %+v, and is predicted as %v", i, p, predicted.Value[i])
			}
		}
		for _, points := range [][]mercer.Point{e.Labels, e.Forward, e.Gaps} {
			for _, p := range points {
				if i := rowOf(p); math.Abs(p.Label-l.y[i]) > 1e-12 {
					t.Fatalf("row %d is %+v, and has the label %v", i, p, l.y[i])
				}
			}
		}
	}
}

func TestShapeIsTheSteadyResponse(t *testing.T) {
	truth := func(x float64) float64 { return (x - 50) * (x - 50) / 100 }
	random, x, y := rand.New(rand.NewPCG(1, 1)), make([]float64, 600), make([]float64, 600)
	for i := range x {
		if x[i] = 50; i > 0 {
			x[i] += 0.95*(x[i-1]-50) + 2*random.NormFloat64()
		}
		y[i] = truth(x[max(0, i-3)])
	}
	data := sure(table.New(table.Field{Name: "x", Numbers: x}, table.Field{Name: "y", Numbers: y}))
	shape := sure(sure(mercer.Fit(t.Context(), data, mercer.Options{})).Explain(t.Context(), data, 1000, mercer.RunOptions{}))[0].Shapes[0]
	for k, at := range shape.X {
		if want := truth(at); math.Abs(shape.Y[k]-want) > 0.15+0.3*want {
			t.Errorf("at %.1f the shape is %.2f, and the truth %.2f", at, shape.Y[k], want)
		}
	}
	if len(shape.X) < 10 {
		t.Errorf("the shape has %d points", len(shape.X))
	}
}
