package mercer_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/table"
)

func randomTable(rows int) *table.Table {
	const columns = 12
	x := oracle.Normal(rand.New(rand.NewPCG(1, 1)), rows, columns)
	y := make([]float64, rows)
	for i, row := range x {
		y[i] = row[0]*row[1] + max(row[2], row[3]) + 0.1*row[4]
	}
	return oracle.Must(mercer.Arrays(slices.Concat(x...), columns, y))
}

func fixedRidge() mercer.Options {
	return mercer.Options{Kernel: kernel.Gaussian(3), Lambdas: []float64{1e-5}, Raw: true, Independent: true, NoValidate: true}
}

func benchmarkFit(b *testing.B, data table.Source, options mercer.Options) {
	for b.Loop() {
		oracle.Must(mercer.Fit(b.Context(), data, options))
	}
}

func BenchmarkFitExact(b *testing.B)     { benchmarkFit(b, randomTable(8000), fixedRidge()) }
func BenchmarkFitIterative(b *testing.B) { benchmarkFit(b, randomTable(20_000), fixedRidge()) }

func BenchmarkFitNystrom(b *testing.B) {
	options := fixedRidge()
	options.Centres = 2000
	benchmarkFit(b, randomTable(200_000), options)
}

func BenchmarkFitAuto(b *testing.B) {
	benchmarkFit(b, simulatedLog(1, 9000, 22, 6).source(), mercer.Options{})
}

func benchmarkPredict(b *testing.B, train, data table.Source, options mercer.Options) {
	model := oracle.Must(mercer.Fit(b.Context(), train, options))
	for b.Loop() {
		oracle.Must(model.Predict(b.Context(), data, mercer.RunOptions{}))
	}
}

func BenchmarkPredictRidge(b *testing.B) {
	benchmarkPredict(b, randomTable(8000), randomTable(100_000), fixedRidge())
}

func BenchmarkPredictAuto(b *testing.B) {
	train, data := simulatedLog(1, 9000, 22, 6).source(), simulatedLog(1, 100_000, 22, 6).source()
	b.Run("intervals", func(b *testing.B) { benchmarkPredict(b, train, data, mercer.Options{}) })
	b.Run("values", func(b *testing.B) { benchmarkPredict(b, train, data, mercer.Options{NoValidate: true}) })
}

// With few centres, nearly all of the time goes into making features.
func BenchmarkPredictWide(b *testing.B) {
	const rows, columns = 10_000, 500
	x, options := slices.Concat(oracle.Normal(rand.New(rand.NewPCG(1, 1)), rows, columns)...), fixedRidge()
	options.Kernel = kernel.Gaussian(20)
	benchmarkPredict(b, oracle.Must(mercer.Arrays(x[:20*columns], columns, x[:20])), oracle.Must(mercer.Arrays(x, columns, nil)), options)
}
