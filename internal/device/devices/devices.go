// Package devices turns the option that names a device into one. It is the one place that knows them all.
package devices

import (
	"strings"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/note"
)

// The values of the option.
const (
	Auto = "auto"
	CPU  = "cpu"
	CUDA = "cuda"
)

// Names lists the devices. The conformance tests run on each that opens.
var Names = []string{CPU, CUDA}

// Open returns the device that an option names, in any case of letters. The empty option is Auto, which
// is the processors until [ForWork] says otherwise.
func Open(option string) (device.Device, error) {
	switch strings.ToLower(option) {
	case "", Auto, CPU:
		return cpu.Device, nil
	case CUDA:
		gpu, err := openGPU()
		if err != nil {
			return nil, note.Fail(note.KindOf(err), "{@Device=cuda}: {cause}; use auto or cpu", err)
		}
		return gpu, nil
	}
	return nil, note.Fail(note.BadOption, "{@Device} {name:quoted}: choose auto, cpu or cuda", option)
}

// WorthAGPU is the flops that repay a GPU's start: about a second of a server's processors. It is the
// same on any number of threads, as results must be.
const WorthAGPU = 1e12

// ForWork returns the device for work of so many flops. Where Auto would take a GPU, and this build
// could but cannot, a note says why.
func ForWork(option string, flops float64) (device.Device, note.List, error) {
	if option != "" && !strings.EqualFold(option, Auto) || flops < WorthAGPU || !hasGPU {
		d, err := Open(option)
		return d, nil, err
	}
	gpu, err := openGPU()
	if err != nil {
		return cpu.Device, note.List{note.New(note.Device, "A job of this size would gain from a GPU, but {cause}.", err)}, nil
	}
	return gpu, nil, nil
}
