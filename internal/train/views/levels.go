package views

import (
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/kernel"
)

const (
	// codeShare is the prior's centre for the variance of a level's own effect, as a share of the target's.
	codeShare = 0.2
	// codeScale is so short that a Laplacian of two codes is 1 if they are equal, and otherwise 0.
	codeScale = 1.0 / 32
)

// addLevels gives each level of a large category an effect of its own. With the variance v, and the
// noise σ², that of a level with n labels is shrunk by nv/(nv + σ²).
func (b *Bank) addLevels(c *candidate) {
	for _, f := range b.Plan.Features {
		if f.Kind == features.Code {
			equality := tune.Factor{Kernel: kernel.Laplacian().On(f.Name), Lengthscales: []tune.Param{{Centre: codeScale}}}
			c.Add(c.variance(codeShare), equality)
		}
	}
}
