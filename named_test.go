package mercer_test

import (
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
)

// uneven is a Gaussian kernel whose columns have the lengthscales 1, 2, 3 and so on, so their order shows.
type uneven struct{ broken *atomic.Bool }

func (k uneven) Fill(dst, x, rows []float64) {
	if k.broken != nil && k.broken.Load() {
		panic("the kernel is broken")
	}
	for i := range dst {
		var square float64
		for j, v := range x {
			step := (v - rows[i*len(x)+j]) / float64(j+1)
			square += step * step
		}
		dst[i] = math.Exp(-square / 2)
	}
}

func TestOwnKernelGetsItsColumnsInThePromisedOrder(t *testing.T) {
	kernel.Register("uneven", uneven{})
	l := simulatedLog(1, 60, 1, 0)
	for i, name := range []string{"x2", "x10", "x1"} {
		values := l.column(abc[i])
		l = l.without(abc[i]).with(name, func(i int) float64 { return values[i] })
	}
	predicted := func(k kernel.Kernel) []float64 {
		return l.cut(40, 60).predicted(t, l.cut(0, 40).fit(t, textbook(mercer.Ridge, k))).Value
	}
	own, builtIn := kernel.Named("uneven"), kernel.Gaussian(1, 2, 3)
	oracle.Close(t, "by name", predicted(own), predicted(builtIn.On("x1", "x10", "x2")), 1e-8)
	oracle.Close(t, "as listed", predicted(own.On("x2", "x1", "x10")), predicted(builtIn.On("x2", "x1", "x10")), 1e-8)
}

func TestAPanicInOwnKernelIsAnError(t *testing.T) {
	broken := new(atomic.Bool)
	kernel.Register("breakable", uneven{broken})
	l := simulatedLog(1, 1500, 5, 0)
	for _, threads := range []int{1, 4} {
		options := textbook(mercer.Ridge, kernel.Named("breakable"))
		options.Threads = threads
		broken.Store(false)
		fitted := l.fit(t, options)
		broken.Store(true)
		_, fitting := mercer.Fit(t.Context(), l.source(), options)
		_, predicting := fitted.Predict(t.Context(), l.source(), mercer.RunOptions{Resources: options.Resources})
		for what, err := range map[string]error{"Fit": fitting, "Predict": predicting} {
			if note.KindOf(err) != note.Bug || !strings.Contains(err.Error(), "the kernel is broken") {
				t.Errorf("%s on %d threads gave %v", what, threads, err)
			}
		}
	}
}
