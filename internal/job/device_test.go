package job

import (
	"testing"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
)

// counting is a device, and its own workspace, that counts how often it is closed.
type counting struct {
	device.Device
	device.Workspace
	closed int
}

func (c *counting) Open() device.Workspace { return c }
func (c *counting) Close()                 { c.closed++ }

func TestAFailedJobClosesItsWorkspaces(t *testing.T) {
	d := &counting{Device: cpu.Device}
	_, err := Run(t.Context(), Resources{}, func(j *Job) (int, error) {
		j.placement.Device = d
		j.Device().Open()
		panic("midway")
	})
	if err == nil || d.closed != 1 {
		t.Errorf("got %v, with %d workspaces closed", err, d.closed)
	}
}
