//go:build cuda && linux

package cuda

import (
	"cmp"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/mercer/mercer/note"
)

// A library is one of NVIDIA's, loaded at run time. Its functions take whole words and return a status.
type library struct {
	title       string
	handle      uintptr
	outOfMemory uint32 // the status that says so
	symbols     sync.Map
}

// toolkitFolder is where NVIDIA's installers put the libraries. They leave it off the loader's path.
const toolkitFolder = "/usr/local/cuda/lib64"

func load(title, file string, outOfMemory uint32) (*library, error) {
	handle, err := purego.Dlopen(file, purego.RTLD_LAZY)
	if err != nil {
		handle, _ = purego.Dlopen(filepath.Join(toolkitFolder, file), purego.RTLD_LAZY)
	}
	if handle == 0 {
		return nil, note.Fail(note.Device, "{library} cannot be loaded: {cause}", title, err)
	}
	return &library{title: title, handle: handle, outOfMemory: outOfMemory}, nil
}

func loadDriver() (*library, error) {
	const outOfMemory = 2
	return load("NVIDIA's driver", "libcuda.so.1", outOfMemory)
}

// toolkits are the files of CUDA 13 and CUDA 12. A cuSOLVER goes with its own cuBLAS, and needs a
// driver of the same major version or later.
var toolkits = []struct {
	driver       int32
	blas, solver string
}{
	{13000, "libcublas.so.13", "libcusolver.so.12"},
	{12000, "libcublas.so.12", "libcusolver.so.11"},
}

// loadToolkit loads the latest that a driver can run.
func loadToolkit(driver int32) (blas, solver *library, err error) {
	const blasOutOfMemory, solverOutOfMemory = 3, 2
	var first error
	for _, toolkit := range toolkits {
		if toolkit.driver > driver {
			continue
		}
		blas, err = load("cuBLAS", toolkit.blas, blasOutOfMemory)
		if err == nil {
			solver, err = load("cuSOLVER", toolkit.solver, solverOutOfMemory)
		}
		if err == nil {
			return blas, solver, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, nil, first
}

func (l *library) symbol(name string) (uintptr, error) {
	if known, ok := l.symbols.Load(name); ok {
		return known.(uintptr), nil
	}
	found, err := purego.Dlsym(l.handle, name)
	if err != nil {
		return 0, note.Fail(note.Device, "{library} lacks {function}; install a later one", l.title, name)
	}
	l.symbols.Store(name, found)
	return found, nil
}

// call takes whole numbers, pointers, and slices for their first elements. The memory stays pinned
// only until it returns.
func (l *library) call(name string, args ...any) error {
	function, err := l.symbol(name)
	if err != nil {
		return err
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		switch v := reflect.ValueOf(arg); {
		case v.CanInt():
			words[i] = uintptr(v.Int())
		case v.CanUint():
			words[i] = uintptr(v.Uint())
		case !v.IsNil():
			pinner.Pin(v.UnsafePointer())
			words[i] = v.Pointer()
		}
	}
	result, _, _ := purego.SyscallN(function, words...)
	switch status := uint32(result); status {
	case 0:
		return nil
	case l.outOfMemory:
		return errOutOfMemory
	default:
		return note.Fail(note.Device, "{function} failed with status {status} of {library}", name, int(status), l.title)
	}
}

// advice is what to do about a GPU that has too little memory.
const advice = "use {@Solver=nystrom} with fewer {@Centres}, or {@Device=cpu}"

var errOutOfMemory = note.Fail(note.TooLarge, "the GPU has run out of memory; "+advice)
