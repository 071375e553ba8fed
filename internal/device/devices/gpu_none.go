//go:build !cuda || !linux

package devices

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/note"
)

const hasGPU = false

func openGPU() (device.Device, error) {
	return nil, note.Fail(note.BadOption, "this build has no GPU back end, which takes Linux and the build tag cuda")
}
