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

// Open returns the device that an option names, in any case of letters. The empty option is Auto.
func Open(option string) (device.Device, error) {
	switch strings.ToLower(option) {
	case "", Auto, CPU:
		return cpu.Device, nil
	case CUDA:
		return nil, note.Fail(note.BadOption, "{@Device=cuda}: this build has no GPU back end; use auto or cpu")
	}
	return nil, note.Fail(note.BadOption, "{@Device} {name:quoted}: choose auto, cpu or cuda", option)
}
