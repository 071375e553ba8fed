package job

import (
	"sync"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/device/devices"
	"github.com/mercer/mercer/note"
)

// Expect tells the job of so many flops, for which it may move to a GPU. It never moves back.
func (j *Job) Expect(flops float64) error {
	if j.Accelerated() {
		return nil
	}
	d, notes, err := devices.ForWork(j.resources.Device, flops)
	if err != nil {
		return err
	}
	j.placement.Device = d
	j.placement.notes = notes
	return nil
}

// Foresee starts, in the background, the device that Expect would take for so many flops.
func (j *Job) Foresee(flops float64) {
	if flops >= devices.WorthAGPU {
		go devices.ForWork(j.resources.Device, flops) //nolint:errcheck // Expect gets the same outcome
	}
}

// Device is the job's as it stands. What is opened on it is closed, at the latest, when [Run] returns.
func (j *Job) Device() device.Device { return &j.placement }

// Accelerated reports whether that is other than the processors.
func (j *Job) Accelerated() bool { return cpu.Or(j.placement.Device) != cpu.Device }

// DeviceNotes say that the job ran on a GPU, or why it could not.
func (j *Job) DeviceNotes() note.List {
	if j.Accelerated() {
		return note.List{note.New(note.Device, "The GPU was used: {name}.", j.placement.Name())}
	}
	return j.placement.notes
}

// A placement is a device that remembers its workspaces, so that a job which fails leaves none open.
type placement struct {
	device.Device
	notes note.List

	mu     sync.Mutex
	opened []device.Workspace
}

func (p *placement) Open() device.Workspace {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.opened = append(p.opened, p.Device.Open())
	return p.opened[len(p.opened)-1]
}

func (p *placement) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.opened {
		w.Close()
	}
}
