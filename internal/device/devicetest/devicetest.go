// Package devicetest is for tests that every device must pass.
package devicetest

import (
	"testing"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/devices"
	"github.com/mercer/mercer/kernel"
)

// Each runs a test on every device, and skips those that this build or this machine lacks.
func Each(t *testing.T, test func(t *testing.T, d device.Device)) {
	t.Helper()
	for _, name := range devices.Names {
		t.Run(name, func(t *testing.T) {
			d, err := devices.Open(name)
			if err != nil {
				t.Skip(err)
			}
			test(t, d)
		})
	}
}

// Kernels returns a kernel of every kind, and an expression of several, on the columns a, b and c.
func Kernels() (all []kernel.Kernel) {
	left := kernel.Sum(kernel.Gaussian(1).On("a"), kernel.Constant())
	right := kernel.Sum(kernel.Linear().Scaled(2), kernel.Matern32(1).On("b", "c"))
	for _, k := range []kernel.Kernel{
		kernel.Gaussian(1.5), kernel.Laplacian(1, 2, 3), kernel.Matern32(0.7), kernel.Matern52(2, 1, 4), kernel.Linear(), kernel.Linear(2, 3, 1),
		kernel.Polynomial(3, 4).Scaled(0.3), kernel.Periodic(3, 1.5), kernel.Circle(8).On("a", "b"), kernel.Constant().Scaled(2),
		kernel.Product(left, right).Scaled(0.5),
	} {
		all = append(all, k.On("a", "b", "c"))
	}
	return all
}
