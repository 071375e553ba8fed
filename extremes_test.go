package mercer_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/table"
)

var extremeCases = flag.Uint64("extreme-cases", 150, "how many random fits TestExtremesGiveAnErrorOrAWorkingModel tries")

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// mostly returns the usual value three times in four.
func mostly[T any](random *rand.Rand, usual T, others ...T) T {
	if random.IntN(4) > 0 {
		return usual
	}
	return oneOf(random, others...)
}

// extremeLog has columns that may be huge, denormal, constant, spiky or blank.
func extremeLog(random *rand.Rand) testLog {
	l := simulatedLog(random.Uint64(), oneOf(random, 1, 2, 3, 5, 13, 25, 49, 97, 130), oneOf(random, 1, 1, 2, 7), 1)
	for _, name := range []string{"a", "b", "y"} {
		values, size, spike := l.column(name), mostly(random, 1, 0, 5e-324, 1e-310, 1e-170, 1e170, 4e307), mostly(random, 0, 1e308, -1e308, 1e12, math.NaN())
		for i := range values {
			if values[i] *= size; spike != 0 && random.IntN(12) == 0 {
				values[i] = spike
			}
		}
	}
	if random.IntN(4) == 0 {
		l = l.with("c", func(i int) float64 { return onlyIf(i%9 == 8, float64(i%2)) })
	}
	if times, run := l.fields[0].Times, mostly(random, 1, 4, 1000); random.IntN(3) > 0 {
		for i := range times {
			times[i] = times[i/run*run]
		}
		return l
	}
	return l.without("time")
}

func extremeOptions(random *rand.Rand, l testLog) (testLog, mercer.Options) {
	o := mercer.Options{
		Method: oneOf(random, mercer.Auto, mercer.Ridge, mercer.Semi), Solver: oneOf(random, mercer.AutoSolver, mercer.Exact, mercer.Iterative, mercer.Nystrom),
		Independent: mostly(random, false, true), NoValidate: mostly(random, false, true), Folds: mostly(random, 0, 2, 50),
	}
	if o.MaxMemory = mostly[int64](random, 0, 20_000, 1<<20); o.Solver == mercer.Nystrom {
		o.Centres = oneOf(random, 0, 1, 7, 500)
	}
	if o.Method != mercer.Auto {
		o.Kernel = oneOf(random, kernel.Gaussian(), kernel.Laplacian(), kernel.Matern52(), kernel.Linear(), kernel.Polynomial(9), kernel.Periodic(2), kernel.Circle(4), kernel.Constant())
		o.Raw, o.Lambdas = mostly(random, false, true), mostly(random, []float64{oneOf(random, 0, 1e-300, 1e-9, 1e-3, 5, 1e300)}, nil)
		if o.Kernel.NeedsLengthscale() {
			o.Lengthscales = mostly(random, []float64{oneOf(random, 1e-300, 1e-3, 1, 1, 1e6, 1e300)}, nil)
		}
	}
	if random.IntN(4) == 0 {
		groups, names := oneOf(random, 1, 2, 1000), make([]string, len(l.truth))
		for i := range names {
			names[i] = fmt.Sprint("unit ", i%groups)
		}
		l, o.Group = l.withField(table.Field{Name: "unit", Strings: names}), "unit"
	}
	if random.IntN(4) == 0 {
		l, o.Weight = l.with("w", func(int) float64 { return mostly(random, 1, 0, 1e-190, 1e-5, 1e90) }), "w"
	}
	return l, o
}

func TestExtremesGiveAnErrorOrAWorkingModel(t *testing.T) {
	fitted := uint64(0)
	for seed := range *extremeCases {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 9))
			l, o := extremeOptions(random, extremeLog(random))
			o.Threads = 1
			model, err := mercer.Fit(t.Context(), l.source(), o)
			if err != nil {
				return
			}
			fitted++
			file, err := model.MarshalBinary()
			if err == nil {
				model, err = mercer.Unmarshal(file)
			}
			if err != nil {
				t.Fatalf("%v, with %+v", err, o)
			}
			p, err := model.Predict(t.Context(), l.source(), mercer.RunOptions{})
			if err != nil {
				return
			}
			if got := p.Targets[0]; !o.NoValidate && model.Summary().Targets[0].Error.Later != nil && slices.ContainsFunc(slices.Concat(got.Low, got.High), math.IsNaN) {
				t.Errorf("an interval is NaN, with %+v", o)
			}
			exercise(t, model, l)
		})
	}
	if 2*fitted < *extremeCases {
		t.Errorf("only %d of %d cases gave a model", fitted, *extremeCases)
	}
}
