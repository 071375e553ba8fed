package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// eachSet runs a test at both precisions on every instruction set of this processor.
func eachSet(t *testing.T, f64, f32 func(*testing.T)) {
	defer func(before instructionSet) { active = before }(active)
	for _, active = range available {
		t.Run(active.name+"/float64", f64)
		t.Run(active.name+"/float32", f32)
	}
}

func epsilon[T Float]() float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

func random[T Float](rng *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(rng.NormFloat64())
	}
	return values
}

func TestMicroKernelsMatchTheirTwins(t *testing.T) {
	eachSet(t, testTwins[float64], testTwins[float32])
}

func testTwins[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	own := micro[T]()
	h, twin := own.height, portableKernels[T](own.lanes, own.height)
	size := 4 * h * h
	a, b := random[T](rng, size), random[T](rng, size)
	triangle := slices.Clone(a)
	for i := range h {
		triangle[i*h+i] = T(h)
	}
	// The whole buffer is compared, so a write out of bounds shows too.
	compare := func(name string, call func(k *microKernels[T], dst []T)) {
		t.Helper()
		got := random[T](rng, size)
		want := slices.Clone(got)
		call(own, got)
		call(twin, want)
		for i := range got {
			if !(math.Abs(float64(got[i]-want[i])) <= 100*epsilon[T]()*(1+math.Abs(float64(want[i])))) {
				t.Fatalf("%s: element %d is %g, want %g", name, i, got[i], want[i])
			}
		}
	}
	compare("solveTile", func(k *microKernels[T], dst []T) { k.solveTile(&dst[1], &triangle[0], 1) })
	for _, n := range []int{1, 2, 3, 4, 5, 7, 8, 13} {
		length := n * own.lanes
		compare("product", func(k *microKernels[T], dst []T) { k.product(&dst[1], &a[0], &b[0], &a[0], n, -0.5) })
		compare("columnDots", func(k *microKernels[T], dst []T) { k.columnDots(&dst[1], &a[0], &b[0], n) })
		compare("dot", func(k *microKernels[T], dst []T) { dst[0] = k.dot(&a[0], &b[0], length) })
		compare("axpy", func(k *microKernels[T], dst []T) { k.axpy(&dst[1], &a[0], length, 3) })
		compare("scale", func(k *microKernels[T], dst []T) { k.scale(&dst[1], length, 3) })
		compare("multiply", func(k *microKernels[T], dst []T) { k.multiply(&dst[1], &a[0], &b[0], length) })
		for variant := range 8 {
			compare("pairs", func(k *microKernels[T], dst []T) {
				routine := []pairing[T]{k.dots4, k.dots1, k.distances3, k.distances1}[variant/2]
				routine(&dst[1], &a[0], &b[0], 2*h+1, 14*h, n+2, 2, 2, n, variant%2)
			})
		}
		compare("pairs from the first columns", func(k *microKernels[T], dst []T) {
			k.dots4(&dst[1], &a[0], &b[0], 2*h+1, 14*h, n+2, 2, 2, n, fromFirstColumns)
			k.dots1(&dst[size-3*h], &a[0], &b[0], h, 14*h, n+2, 1, 2, n, fromFirstColumns)
		})
		compare("root", func(k *microKernels[T], dst []T) {
			k.multiply(&dst[1], &a[0], &a[0], length)
			k.root(&dst[1], length)
		})
		c := &NewDecay[T](2, 1.7, true, 0.5, 0.25).constants[0]
		compare("decaySquare", func(k *microKernels[T], dst []T) { k.decaySquare(&dst[1], &dst[1], c, length) })
		compare("decayRoot", func(k *microKernels[T], dst []T) { k.decayRoot(&dst[1], &dst[1], c, length) })
		compare("decaySlope", func(k *microKernels[T], dst []T) { k.decaySlope(&dst[1], &dst[size/2], c, length) })
	}
}

func TestDecayMatchesExp(t *testing.T) { eachSet(t, testDecay[float64], testDecay[float32]) }

func testDecay[T Float](t *testing.T) {
	squares := make([]T, 40*Height[T]())
	for i := range squares {
		squares[i] = T(i) * 25 / T(len(squares))
	}
	squares[1] = T(math.Inf(1))
	got := slices.Clone(squares)
	NewDecay[T](1, 1, false, 0, 0).Apply(got)
	if got[0] != 1 || got[1] <= 0 || got[1] > 1e-12 {
		t.Errorf("the ends are %g and %g, want exactly 1 and nearly 0", got[0], got[1])
	}
	for i := 2; i < len(got); i++ {
		s := float64(squares[i])
		if off := math.Abs(float64(got[i])/math.Exp(-s) - 1); !(off <= (2+s)*epsilon[T]()) {
			t.Fatalf("exp(−%g) is off by %g", s, off)
		}
	}
}

func TestForcingAnInstructionSet(t *testing.T) {
	if set, err := choose("Portable"); err != nil || set.name != "portable" {
		t.Errorf("got %s, %v", set.name, err)
	}
	if _, err := choose("mmx"); err == nil {
		t.Error("an unknown set was accepted")
	}
}
