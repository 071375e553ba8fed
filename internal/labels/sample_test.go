package labels

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/table"
)

// admitted returns the labels of a first fit on some rows, in so many bytes.
func admitted(t *testing.T, c Chunk, policy Policy, memory int64) *First {
	data := oracle.Must(table.New(
		table.Field{Name: "x", Numbers: c.X.Column(len(names) - 1)},
		table.Field{Name: "y", Numbers: c.Y.Data},
		table.Field{Name: "w", Numbers: c.Weights},
	))
	j := oracle.Must(job.Start(t.Context(), job.Resources{MaxMemory: memory}))
	found := oracle.Must(survey.Read(j, data, survey.Roles{Targets: []string{"y"}, Weight: "w"}))
	source := Source{Job: j, Survey: found, Policy: policy, Solver: solve.Auto}
	plan := found.Plan(survey.Raw)
	return oracle.Must(source.Read(plan, oracle.Must(source.Designs(plan.Width())))).Samples[0].Admit(0, 1)
}

func TestOnlyAPolicyThatScreensFindsSlipsKneesAndBounds(t *testing.T) {
	c := rowsFrom(0, 300, func(i int) float64 { return max(0, honest(i)) })
	c.Y.Data[7] = 1e6
	c.Y.Data[50] = 8
	first := admitted(t, c, Policy{Screens: true}, 0)
	target := first.Targets[0]
	if !slices.Equal(first.Slips, []int{7}) || first.Tally.Wild != 1 || first.Store.Set().Len() != 299 {
		t.Errorf("the slips are %v, which leave %d labels", first.Slips, first.Store.Set().Len())
	}
	if knee := target.Original(target.Knees[1]); target.Floor != 0 || !target.Piled || !(math.Abs(knee-2.1) < 0.05) {
		t.Errorf("the target is %+v, with a knee at %g", target, knee)
	}
	first = admitted(t, c, Policy{}, 0)
	if target := first.Targets[0]; first.Store.Set().Len() != 300 || target.Knees != [2]float64{} || target.Floor != -math.MaxFloat64 {
		t.Errorf("without screening, %d labels have the target %+v", first.Store.Set().Len(), target)
	}
}

func TestAFirstFitBeyondMemoryIsSummedOverEveryRow(t *testing.T) {
	const count = 3000
	slipped, _ := slipAt(runLength) // the first that the sample lacks
	c := rowsFrom(0, count, func(i int) float64 { return min(slipped(i), 50) })
	first := admitted(t, c, Policy{Screens: true}, 200<<10)
	times := first.Store.Set().X.Column(0)
	if first.Store.Whole() || len(times) > count/2 || times[len(times)-recentLabels] != count-recentLabels {
		t.Fatalf("%d labels are held", len(times))
	}
	target := first.Targets[0]
	slip := Slip{Value: target.Standard(50)}
	slip.Time = runLength
	solution := oracle.Must(first.Store.Doubting([]Slip{slip}).Solve(problem(t, 1))).Solutions[0]
	var fit, size float64
	for i := range count {
		if i != runLength {
			fit += weightAt(i) / first.Unit * inputAt(i) * target.Standard(honest(i))
			size += weightAt(i) / first.Unit * inputAt(i) * inputAt(i)
		}
	}
	oracle.Close(t, "slope", solution.Coefficients.Row(0), []float64{fit / (size + penalty)}, 1e-6)
}
