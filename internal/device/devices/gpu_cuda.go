//go:build cuda && linux

package devices

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cuda"
)

const hasGPU = true

func openGPU() (device.Device, error) { return cuda.Open() }
