package tune

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/devicetest"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

func TestSearchFollowsAValleyForEachTarget(t *testing.T) {
	evaluations := 0
	valley := func(p Point, l, lambda int) float64 {
		along, across := float64(p.Lengthscale-l), float64(p.Lambda-lambda+2*(p.Lengthscale-l))
		return 1 + 0.01*along*along + 0.2*across*across
	}
	best := oracle.Must(Search(Point{20, 23}, 2, []Loss{
		func(p Point) ([]float64, error) { return []float64{valley(p, 8, 12), valley(p, 15, 3)}, nil },
		func(p Point) ([]float64, error) {
			evaluations++
			return []float64{valley(p, 6, 15), valley(p, 19, 0)}, nil
		},
	}))
	if best[0] != (Point{6, 15}) || best[1] != (Point{19, 0}) || evaluations > 80 {
		t.Errorf("found %v in %d evaluations", best, evaluations)
	}
}

func TestMaximiseFindsTheNoiseAndTheInputThatMatters(t *testing.T) { devicetest.Each(t, testMaximise) }

func testMaximise(t *testing.T, d device.Device) {
	random, names := rand.New(rand.NewPCG(1, 1)), []string{"a", "b"}
	x, y := oracle.Normal(random, 300, 2), make([]float64, 300)
	for i, row := range x {
		y[i] = math.Sin(2*row[0]) + 0.1*random.NormFloat64()
	}
	var p Process
	common := p.Shift(1)
	p.Add(p.Free(1, 2), Factor{kernel.Matern52().On(names...), []Param{{2, []int{common, p.Shift(2)}}, {2, []int{common, p.Shift(2)}}}})
	p.SetNoise(p.Free(0.2, 2))
	team, blocks := parallel.NewTeam(context.Background(), 2), []Block{{X: linalg.Stack(x...), Y: y}}

	tuner := Tuner{Device: d}
	defer tuner.Close()
	gradient, numeric := oracle.Must(tuner.expand(team, &p, names, blocks, toInformation)).gradient, make([]float64, len(p.shifts))
	for i := range p.shifts {
		for _, step := range []float64{0.02, -0.02} {
			p.shifts[i].value = step
			numeric[i] += oracle.Must(tuner.expand(team, &p, names, blocks, toLoss)).loss / (2 * step)
		}
		p.shifts[i].value = 0
	}
	oracle.Close(t, "gradient", gradient, numeric, 0.03)

	if err := tuner.Maximise(team, &p, names, blocks, 12); err != nil {
		t.Fatal(err)
	}
	if scales := p.Terms()[0].Parts[0].Lengthscales; scales[1] < 10*scales[0] || math.Abs(p.Noise()/0.01-1) > 0.25 {
		t.Errorf("lengthscales %v, noise %g", scales, p.Noise())
	}
}
