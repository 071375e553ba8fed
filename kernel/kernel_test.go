package kernel_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mercer/mercer/kernel"
)

func Example() {
	k := kernel.Product(kernel.Sum(kernel.Matern52(), kernel.Linear()).On("flow", "temp"), kernel.Periodic(24, 1).On("hour"))
	fmt.Println(k, k.NeedsLengthscale(), k.WithLengthscale(2).NeedsLengthscale())
	// Output: (matern52 + linear) × periodic true false
}

func TestMethodsLeaveTheOriginalAlone(t *testing.T) {
	k := kernel.Sum(kernel.Gaussian(0, 3), kernel.Constant())
	changed := k.On("a", "b").WithLengthscale(5).Scaled(2).Scaled(3)
	if !slices.Equal(changed.Parts[0].Lengthscales, []float64{5, 3}) || changed.Factor() != 6 || k.Parts[0].Lengthscales[0] != 0 || k.Parts[0].Columns != nil {
		t.Errorf("%+v from %+v", changed, k)
	}
}

func TestCheckRefuses(t *testing.T) {
	for _, k := range []kernel.Kernel{
		{}, kernel.Sum(), kernel.Gaussian(-1), kernel.Gaussian(1, 2).On("a"), kernel.Polynomial(0), kernel.Periodic(0), kernel.Circle(3),
		kernel.Named("unknown"), kernel.Product(kernel.Linear().Scaled(-1)),
	} {
		if k.Check() == nil {
			t.Errorf("%+v passed", k)
		}
	}
}
