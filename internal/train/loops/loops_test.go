package loops

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mercer/mercer/internal/features"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
)

// runsOf drives a system with white noise, and returns runs with the drive now and a step ago, and noisy labels.
func runsOf(seed uint64, noise float64, next func(last, before, drive float64) float64) (runs []Run, clean []Run) {
	random := rand.New(rand.NewPCG(seed, 1))
	var last, before, drive float64
	for range 4 {
		var run, truth Run
		for range 300 {
			now := random.NormFloat64()
			last, before = next(last, before, drive), last
			run.Drives.Append([]float64{now, drive})
			run.Y = append(run.Y, last+noise*random.NormFloat64())
			truth.Y = append(truth.Y, last)
			drive = now
		}
		truth.Drives = run.Drives
		runs, clean = append(runs, run), append(clean, truth)
	}
	return runs, clean
}

func find(t *testing.T, runs []Run) *Found {
	return oracle.Must(Find(parallel.NewTeam(t.Context(), 2), runs, 2))
}

func spring(last, before, drive float64) float64 {
	return 1.6*last - 0.85*before - 0.03*last*last*last + 0.3*drive
}

func TestALoopRecoversAStiffeningSpringFromNoisyLabels(t *testing.T) {
	runs, _ := runsOf(1, 0.1, spring)
	_, fresh := runsOf(2, 0, spring)
	found := find(t, runs)
	if found == nil {
		t.Fatal("no loop was found")
	}
	if rmse := math.Sqrt(meanSquare(&found.Loop, fresh)); rmse > 0.04 || found.Flattery > 0.3 {
		t.Errorf("the loop misses by %g, with the flattery %g: %+v", rmse, found.Flattery, found.Loop)
	}
}

func TestNoLoopIsFoundWhereNoneWouldServe(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for name, system := range map[string]func(last, before, drive float64) float64{
		"noise of its own":  func(last, _, drive float64) float64 { return 0.9*last + 0.1*drive + 0.4*random.NormFloat64() },
		"two stable states": func(last, _, drive float64) float64 { return 1.2*last - 0.2*last*last*last + 0.02*drive + 0.001 },
	} {
		runs, _ := runsOf(4, 0, system)
		for i := range runs[1].Y { // so that the second system shows both of its states
			runs[1].Y[i] *= -1
		}
		linalg.Scale(runs[1].Drives.Data, -1)
		if found := find(t, runs); found != nil {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

func TestTheSlopesAreThoseOfTheSimulation(t *testing.T) {
	runs, _ := runsOf(5, 0.05, spring)
	l, spare := draft(parallel.NewTeam(t.Context(), 1), bounded(runs), runs, true)
	l.Terms = append(l.Terms, features.Term{Weight: -0.02, Factors: spare[1].Factors})
	design := linearised(l, runs[:1])
	for k := range l.Terms {
		const nudge = 1e-7
		values := Simulate(l, runs[0])[Order:]
		l.Terms[k].Weight += nudge
		slopes := Simulate(l, runs[0])[Order:]
		l.Terms[k].Weight -= nudge
		linalg.Axpy(slopes, -1, values)
		linalg.Scale(slopes, 1/nudge)
		oracle.Close(t, "the slopes", design.Column(k), slopes, 1e-2)
	}
}
