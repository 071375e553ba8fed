package job

import (
	"sync"

	"github.com/mercer/mercer/internal/device"
)

// Device is the job's. What is opened on it is closed, at the latest, when [Run] returns.
func (j *Job) Device() device.Device { return &j.placement }

// A placement is a device that remembers its workspaces, so that a job which fails leaves none open.
type placement struct {
	device.Device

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
