//go:build cuda && linux

package cuda

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
)

var team = parallel.NewTeam(context.Background(), 0)

func gpu(t testing.TB) *GPU {
	t.Helper()
	g, err := Open()
	if err != nil {
		t.Skip(err)
	}
	return g
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

//go:embed kernels/*.cu kernels/*.cuh
var sources embed.FS

func TestThePTXComesFromTheSource(t *testing.T) {
	hash := sha256.New()
	for _, pattern := range []string{"kernels/*.cu", "kernels/*.cuh"} {
		for _, name := range oracle.Must(fs.Glob(sources, pattern)) {
			hash.Write(oracle.Must(sources.ReadFile(name)))
		}
	}
	if !strings.HasPrefix(ptx, fmt.Sprintf("// source %x\n", hash.Sum(nil))) {
		t.Error("the kernels have changed; run go generate -tags cuda ./internal/device/cuda")
	}
}

// cloud returns rows of normal values, and a Gaussian kernel on them.
func cloud(seed uint64, count, width int) (linalg.Rows[float64], *device.Kernel) {
	random, x := rand.New(rand.NewPCG(seed, 0)), linalg.NewRows[float64](count, width)
	for i := range x.Data {
		x.Data[i] = random.NormFloat64()
	}
	return x, device.Bind(kernel.Gaussian(3).On("x"), linalg.Filled(width, "x"), make([]float64, width))
}

func TestRowsStreamThroughInChunks(t *testing.T) {
	w := gpu(t).Open()
	defer w.Close()
	centres, k := cloud(1, 300, 5)
	c, _ := cloud(2, 5, centres.Count)
	ours, theirs := w.Double().Points(team, k, centres), cpu.Device.Open().Double().Points(team, k, centres)
	weigh := func(r, j int) (scale, offset float64) { return float64(j%7) / 7, float64(r - j%3) }
	for _, count := range []int{mostChunkRows, 3*mostChunkRows + 1} {
		x, _ := cloud(3, count, 5)
		oracle.Close(t, "predicted", oracle.Must(ours.Predict(team, c, x)).Data, oracle.Must(theirs.Predict(team, c, x)).Data, 1e-11)
		oracle.Close(t, "normal", oracle.Must(ours.Normal(team, c, x, weigh)).Data, oracle.Must(theirs.Normal(team, c, x, weigh)).Data, 1e-9)
	}
}

func TestAnInverseInSeveralBands(t *testing.T) {
	const n = 4500
	x, k := cloud(1, n, 5)
	diagonalOn := func(d device.Device) []float64 {
		w := d.Open()
		defer w.Close()
		a, rows := w.Double(), linalg.Count(n)[70:]
		l := a.Matrix(linalg.Full, 0, 0)
		must(t, a.Points(team, k, x).Factor(team, l, linalg.Filled(n, 0.1)))
		l.Load(oracle.Must(l.Host()))
		must(t, l.Invert(team, l, a.Matrix(linalg.Full, 0, 0), rows, 0))
		return oracle.Must(l.Diagonal())
	}
	oracle.Close(t, "inverse", diagonalOn(gpu(t)), diagonalOn(cpu.Device), 1e-9)
}

func TestAMatrixOfMoreThan2To32Elements(t *testing.T) {
	const n = 66_000
	g := gpu(t)
	if testing.Short() || g.Traits().Memory < 4*n*n {
		t.Skip("it takes 17 GB")
	}
	w := g.Open()
	defer w.Close()
	x, k := cloud(1, n, 12)
	points, l := w.Single().Points(team, k, x), w.Single().Matrix(linalg.Full, 0, 0)
	const noise = 100
	must(t, points.Factor(team, l, linalg.Filled[float64](n, noise)))
	c, product := linalg.NewRows[float32](1, linalg.Padded[float32](n)), linalg.NewRows[float32](1, linalg.Padded[float32](n))
	y := x.Column(0)
	linalg.Convert(c.Data, y)
	must(t, errors.Join(l.Solve(team, c), points.Multiply(team, product, c)))
	linalg.Axpy(product.Data, noise, c.Data)
	got := make([]float64, n)
	linalg.Convert(got, product.Data[:n])
	oracle.Close(t, "labels", got, y, 2e-3)
}

func freeMemory(t *testing.T, g *GPU) (free int64) {
	must(t, g.call(g.driver, "cuStreamSynchronize", g.stream))
	must(t, g.call(g.driver, "cuMemGetInfo_v2", &free, new(int64)))
	return free
}

func TestRunningOutOfMemoryIsAClearErrorAndLeavesNothingBehind(t *testing.T) {
	g := gpu(t)
	before := freeMemory(t, g)
	w := g.Open()
	side := int(math.Sqrt(g.Traits().Memory / 8 * 0.7))
	w.Double().Matrix(linalg.Full, side, side)
	err := w.Double().Matrix(linalg.Lower, side, side).Cholesky(team)
	if note.KindOf(err) != note.TooLarge || !strings.Contains(err.Error(), "GiB more of the GPU's memory") {
		t.Errorf("got %v", err)
	}
	w.Close()
	if lost := before - freeMemory(t, g); lost > poolKeeps {
		t.Errorf("%d bytes were not given back", lost)
	}
	w = g.Open()
	defer w.Close()
	w.Double().Matrix(linalg.Full, side, side)
	must(t, w.Err())
}

func TestManyGoroutinesGetTheSameBytes(t *testing.T) {
	g := gpu(t)
	x, k := cloud(1, 700, 5)
	results := make([][]float64, 8)
	must(t, parallel.NewTeam(context.Background(), len(results)).Try(len(results), func(i int) error {
		w := g.Open()
		defer w.Close()
		points, l := w.Double().Points(team, k, x), w.Double().Matrix(linalg.Full, 0, 0)
		c := linalg.Stack(x.Column(0))
		if err := cmp.Or(points.Factor(team, l, linalg.Filled(x.Count, 0.1)), l.Solve(team, c)); err != nil {
			return err
		}
		fitted, err := points.Predict(team, c, x)
		results[i] = fitted.Data
		return err
	}))
	for _, result := range results {
		oracle.Close(t, "fitted", result, results[0], 0)
	}
}

func BenchmarkMultiply(b *testing.B) {
	w := gpu(b).Open()
	defer w.Close()
	benchmarkMultiply(b, w.Double())
	benchmarkMultiply(b, w.Single())
}

func benchmarkMultiply[T linalg.Float](b *testing.B, a device.Algebra[T]) {
	const n, width = 200_000, 12
	x, _ := cloud(1, n, width)
	for _, k := range []kernel.Kernel{kernel.Gaussian(3), kernel.Matern32(3)} {
		points := a.Points(team, device.Bind(k.On("x"), linalg.Filled(width, "x"), make([]float64, width)), x)
		for _, sides := range []int{1, mostSides} {
			v, dst := linalg.NewRows[T](sides, n), linalg.NewRows[T](sides, n)
			linalg.Convert(v.Data, x.Data[:len(v.Data)])
			b.Run(fmt.Sprintf("float%d/%s/sides=%d", 8*sizeOf[T](), k, sides), func(b *testing.B) {
				for b.Loop() {
					must(b, points.Multiply(team, dst, v))
				}
				b.ReportMetric(float64(b.N)*n*n/b.Elapsed().Seconds()/1e9, "Gvalues/s")
			})
		}
	}
}
