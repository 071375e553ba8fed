//go:build cuda && linux

// Package cuda is the device that runs on an NVIDIA GPU. It loads the driver, cuBLAS and cuSOLVER at run
// time, without cgo. Its own kernels are in the folder kernels, and are embedded as PTX.
package cuda

import (
	"cmp"
	_ "embed"
	"runtime"
	"strings"
	"sync"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/note"
)

//go:generate kernels/generate.sh

//go:embed kernels/kernels.ptx
var ptx string

// An address is one in the GPU's memory.
type address uintptr

// A handle is an object of the driver's or a library's.
type handle uintptr

// A GPU is the first one that the driver shows. It stays open for as long as the process lasts.
//
// Operations queue in one stream, which is what makes cuBLAS and cuSOLVER repeat their results. Only
// rows that pass through take the lanes.
type GPU struct {
	name   string
	memory uint64

	driver, blas, solver                   *library
	context, module, stream, pool          handle
	blasHandle, solverHandle, solverParams handle

	calling sync.Mutex // a library's handle serves one call at a time
	kernels sync.Map   // by name

	streaming sync.Mutex // guards the lanes
	lanes     [2]lane
}

var opened = sync.OnceValues(open)

// Open returns the GPU. The first call takes some tenths of a second.
func Open() (*GPU, error) { return opened() }

// The oldest driver and GPU that run the embedded PTX: CUDA 12.4, and compute capability 7.5.
const leastDriver, leastCapability = 12040, 75

func open() (g *GPU, err error) {
	g = new(GPU)
	if g.driver, err = loadDriver(); err != nil {
		return nil, err
	}
	var version int32
	if err := g.driver.call("cuDriverGetVersion", &version); err != nil {
		return nil, err
	}
	if version < leastDriver {
		return nil, note.Fail(note.Device, "NVIDIA's driver is older than CUDA 12.4")
	}
	var loading sync.WaitGroup // the toolkit's large files load while the driver starts
	var toolkitErr error
	loading.Go(func() { g.blas, g.solver, toolkitErr = loadToolkit(version) })
	err = g.startDriver()
	loading.Wait()
	if err := cmp.Or(err, toolkitErr); err != nil {
		return nil, err
	}
	return g, g.startToolkit()
}

func (g *GPU) startDriver() error {
	const capabilityMajor, capabilityMinor = 75, 76 // CUdevice_attribute
	var ordinal, major, minor int32
	if err := g.driver.call("cuInit", 0); err != nil {
		return note.Fail(note.Device, "NVIDIA's driver finds no GPU that it can use: {cause}", err)
	}
	name := make([]byte, 256)
	err := cmp.Or(
		g.driver.call("cuDeviceGet", &ordinal, 0),
		g.driver.call("cuDeviceGetName", name, len(name), ordinal),
		g.driver.call("cuDeviceTotalMem_v2", &g.memory, ordinal),
		g.driver.call("cuDeviceGetAttribute", &major, capabilityMajor, ordinal),
		g.driver.call("cuDeviceGetAttribute", &minor, capabilityMinor, ordinal),
	)
	if err != nil {
		return err
	}
	g.name, _, _ = strings.Cut(string(name), "\x00")
	if 10*major+minor < leastCapability {
		return note.Fail(note.Device, "the {gpu} is older than compute capability 7.5", g.name)
	}
	if err := g.driver.call("cuDevicePrimaryCtxRetain", &g.context, ordinal); err != nil {
		return err
	}
	const nonBlocking = 1 // so that no other library's default stream waits for ours
	return cmp.Or(
		g.call(g.driver, "cuModuleLoadData", &g.module, []byte(ptx+"\x00")),
		g.call(g.driver, "cuStreamCreate", &g.stream, nonBlocking),
		g.call(g.driver, "cuStreamCreate", &g.lanes[0].stream, nonBlocking),
		g.call(g.driver, "cuStreamCreate", &g.lanes[1].stream, nonBlocking),
		g.startPool(ordinal),
	)
}

func (g *GPU) startToolkit() error {
	err := cmp.Or(
		g.call(g.blas, "cublasCreate_v2", &g.blasHandle),
		g.call(g.solver, "cusolverDnCreate", &g.solverHandle),
		g.call(g.solver, "cusolverDnCreateParams", &g.solverParams),
	)
	if err != nil {
		return err
	}
	return cmp.Or(
		g.call(g.blas, "cublasSetStream_v2", g.blasHandle, g.stream),
		g.call(g.solver, "cusolverDnSetStream", g.solverHandle, g.stream),
	)
}

// call makes the GPU's context current first. That ties it to a thread, which the goroutine must not
// leave until the call is over.
func (g *GPU) call(l *library, name string, args ...any) error {
	g.calling.Lock()
	defer g.calling.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := g.driver.call("cuCtxSetCurrent", g.context); err != nil {
		return err
	}
	return l.call(name, args...)
}

// Name is the GPU's own, such as "NVIDIA H200".
func (g *GPU) Name() string { return g.name }

const (
	plannedShare = 0.8    // of the GPU's memory; the context and the libraries take some
	blockRows    = 8192   // a symmetric update of so many runs at the speed of any longer one
	exactRows    = 30_000 // a factorisation of so many takes about as long as the GPU's start
)

// Traits are those of [device.Device].
func (g *GPU) Traits() device.Traits {
	return device.Traits{Memory: plannedShare * float64(g.memory), BlockRows: blockRows, ExactRows: exactRows}
}

// Open is that of [device.Device].
func (g *GPU) Open() device.Workspace { return &workspace{gpu: g, held: map[address]int{}} }
