// Command gpu times a solver or a prediction on the GPU, from arrays in the host's memory to a result
// there. It is mercer's side of bench/gpu.py.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
	"time"
	"unsafe"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/devices"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/kernel"
)

// The kernel and the penalty of bench/gpu.py.
const columns, lengthscale, lambda = 12, 3, 1e-5

var (
	folder  = flag.String("folder", ".", "has x.f64, y.f64 and queries.f64, and gets predicted.f64")
	solver  = flag.String("solver", "", "the solver to time; without one, y holds coefficients and the prediction is timed")
	centres = flag.Int("centres", 0, "for nystrom")
	runs    = flag.Int("runs", 1, "how often to do the job")
	profile = flag.String("profile", "", "a file for a profile of the job")
)

// A report is what the command prints.
type report struct {
	GPU      string    `json:"gpu"`
	StartUp  float64   `json:"start_up"`
	Seconds  []float64 `json:"seconds"`
	Steps    int       `json:"steps"`
	Centres  int       `json:"centres"`
	Residual float64   `json:"residual"`
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	x, errX := read("x", columns)
	y, errY := read("y", x.Count)
	queries, errQueries := read("queries", columns)
	if err := errors.Join(errX, errY, errQueries); err != nil {
		return err
	}
	began := time.Now()
	gpu, err := devices.Open(devices.CUDA)
	if err != nil {
		return err
	}
	r := report{GPU: gpu.Name(), StartUp: time.Since(began).Seconds()}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err := cmp.Or(err, pprof.StartCPUProfile(file)); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	j := job{
		System:  solve.System{Kernel: kernel.Gaussian(lengthscale).On("x"), Names: linalg.Filled(columns, "x"), X: x, Y: y, Noise: lambda * float64(x.Count)},
		Options: solve.Options{Team: parallel.NewTeam(context.Background(), 0), Device: gpu, Solver: *solver, Centres: *centres},
		queries: queries,
	}
	var predicted linalg.Rows[float64]
	for range *runs {
		if predicted, err = j.time(&r); err != nil {
			return err
		}
	}
	return cmp.Or(os.WriteFile(path("predicted"), asBytes(predicted.Data), 0o644), json.NewEncoder(os.Stdout).Encode(r))
}

type job struct {
	solve.System
	solve.Options
	queries linalg.Rows[float64]
}

// time adds a run to the report, and returns its predictions.
func (j job) time(r *report) (linalg.Rows[float64], error) {
	began := time.Now()
	stop := func() { r.Seconds = append(r.Seconds, time.Since(began).Seconds()) }
	if j.Solver == "" {
		defer stop()
		return j.predict(j.X, j.Y)
	}
	solution, err := solve.Solve(j.System, j.Options)
	stop()
	if err != nil {
		return linalg.Rows[float64]{}, err
	}
	r.Steps = solution.Iterations
	r.Centres = solution.Centres.Count
	r.Residual = solution.Residual
	if solution.Centres.Count > 0 {
		return j.predict(solution.Centres, solution.Coefficients)
	}
	return j.predict(j.X, solution.Coefficients)
}

func (j job) predict(centres, coefficients linalg.Rows[float64]) (linalg.Rows[float64], error) {
	work := j.Device.Open()
	defer work.Close()
	return work.Double().Points(j.Team, device.Bind(j.Kernel, j.Names, centres.Row(0)), centres).Predict(j.Team, coefficients, j.queries)
}

func path(name string) string { return filepath.Join(*folder, name+".f64") }

func read(name string, length int) (linalg.Rows[float64], error) {
	data, err := os.ReadFile(path(name))
	rows := linalg.NewRows[float64](len(data)/8/max(1, length), length)
	copy(asBytes(rows.Data), data)
	return rows, err
}

func asBytes(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}
