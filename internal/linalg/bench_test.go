package linalg

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/mercer/mercer/internal/parallel"
)

func eachSize(b *testing.B, f64, f32 func(*testing.B, parallel.Team, int) (flops float64)) {
	for _, n := range []int{400, 2000, 6000} {
		for i, run := range []func(*testing.B, parallel.Team, int) float64{f64, f32} {
			b.Run(fmt.Sprintf("float%d/%d", 64>>i, n), func(b *testing.B) {
				flops := run(b, parallel.NewTeam(context.Background(), 0), n)
				b.ReportMetric(flops*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}

func noise[T Float](shape Shape, n int) *Matrix[T] {
	m := New[T](shape, n, n)
	copy(m.data, random[T](rand.New(rand.NewPCG(1, 1)), len(m.data)))
	return m
}

func BenchmarkProduct(b *testing.B) { eachSize(b, benchProduct[float64], benchProduct[float32]) }

func benchProduct[T Float](b *testing.B, team parallel.Team, n int) float64 {
	c, x, y := noise[T](Full, n), noise[T](Full, n), noise[T](Full, n)
	for b.Loop() {
		must(b, Product(team, c, 1, x, y))
	}
	return 2 * float64(n) * float64(n) * float64(n)
}

func BenchmarkCholesky(b *testing.B) { eachSize(b, benchCholesky[float64], benchCholesky[float32]) }

func benchCholesky[T Float](b *testing.B, team parallel.Team, n int) float64 {
	a, l := noise[T](Lower, n), noise[T](Lower, n)
	for i := range n {
		*a.At(i, i) = T(n)
	}
	for b.Loop() {
		must(b, Cholesky(team, l, func(_, p, lo, hi int) { copy(l.Panel(p, lo, hi), a.Panel(p, lo, hi)) }))
	}
	return float64(n) * float64(n) * float64(n) / 3
}

func BenchmarkDecay(b *testing.B) {
	for _, root := range []bool{false, true} {
		b.Run(fmt.Sprint("float64/root=", root), func(b *testing.B) { benchDecay[float64](b, root) })
		b.Run(fmt.Sprint("float32/root=", root), func(b *testing.B) { benchDecay[float32](b, root) })
	}
}

func benchDecay[T Float](b *testing.B, root bool) {
	decay, squares := NewDecay[T](1, 1, root, 1, 0), Allocate[T](3072)
	for b.Loop() {
		decay.Apply(squares)
	}
	b.ReportMetric(b.Elapsed().Seconds()*1e9/float64(b.N*len(squares)), "ns/value")
}
