package views

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/kernel"
)

// A shape is the kind of kernel that a view has on its inputs.
type shape int

const (
	rough    shape = iota // a Matérn and a linear term
	smooth                // a Gaussian, with a finer one in a table and a linear term in a log
	straight              // a linear term, and a Matérn of only the calendar
	detailed              // a rough one with a finer Matérn
	additive              // a detailed one, and a Laplacian of each input by itself
)

const (
	// mostAdded is the most inputs that an additive view has, since each costs a kernel. A large table has none.
	mostAdded = 12
	// The finer copy of a shape has lengthscales so many times shorter.
	finerGaussian, finerMatern = 2, 5
)

// addShape adds the terms of a view's shape.
func (b *Bank) addShape(c *candidate, calendar []string) {
	columns := slices.Concat(c.inputs, calendar)
	if c.shape == straight {
		c.shaped = 1 + b.addLinear(c, columns)
		if len(calendar) > 0 {
			c.Add(c.variance(patternShare), b.pattern(c, calendar))
		}
		return
	}
	prior := logWidths
	if !b.dependence.Inputs || b.arePrincipal(columns) {
		prior = tableWidths
	}
	scales := b.lengthscales(c, c.inputs, inputLength*math.Sqrt(float64(b.width(columns))), prior)
	b.taper(scales, c)
	for range calendar {
		scales = append(scales, c.Free(calendarLength, calendarWidth))
	}
	k := kernel.Matern32().On(columns...)
	if c.shape == smooth {
		k = kernel.Gaussian().On(columns...)
	}
	c.Add(c.variance(shapeShare), tune.Factor{Kernel: k, Lengthscales: scales})
	if c.shape == smooth && !b.dependence.Inputs {
		c.shaped = 1 + c.addFiner(k, scales, finerGaussian)
		return
	}
	c.shaped = 1 + b.addLinear(c, columns)
	if c.shape == detailed || c.shape == additive {
		c.addFiner(k, scales, finerMatern)
	}
	if c.shape == additive {
		b.addSingles(c)
	}
}

// addLinear returns its term's number.
func (b *Bank) addLinear(c *candidate, columns []string) int {
	slopes := b.lengthscales(c, columns, math.Sqrt(float64(b.width(columns))), slopeWidths)
	b.taper(slopes, c)
	return c.Add(c.variance(linearShare), tune.Factor{Kernel: kernel.Linear().On(columns...), Lengthscales: slopes})
}

// addFiner adds a copy of a shape whose lengthscales follow that one's, and returns its term's number.
func (c *candidate) addFiner(k kernel.Kernel, scales []tune.Param, ratio float64) int {
	common := c.Shift(detailWidths.common)
	finer := make([]tune.Param, len(scales))
	for i, scale := range scales {
		finer[i] = tune.Param{Centre: scale.Centre / ratio, Shifts: append(slices.Clip(scale.Shifts), common, c.Shift(detailWidths.own))}
	}
	return c.Add(c.variance(detailShare), tune.Factor{Kernel: k, Lengthscales: finer})
}

// addSingles gives each numeric input a curve of its own, which may turn sharply, as a forest of stumps would.
func (b *Bank) addSingles(c *candidate) {
	for _, name := range c.inputs {
		if f := b.byName[name]; f.Kind == features.Bent || f.Kind == features.Signal && b.isNumber(b.Plan.Filter(f.A).Channel) {
			curve := tune.Factor{Kernel: kernel.Laplacian().On(name), Lengthscales: []tune.Param{c.Free(addedLength, patternWidths.own)}}
			c.Add(c.variance(addedShare/float64(len(c.inputs))), curve)
		}
	}
}

func (b *Bank) arePrincipal(columns []string) bool { return b.byName[columns[0]].Kind == features.Mix }

// taper expects less of principal directions that had less spread before they were scaled. A straight view
// undoes that scaling, and is then ridge on the channels. Any other undoes half of it.
func (b *Bank) taper(scales []tune.Param, c *candidate) {
	const firstShorter = 2 // since few directions then count
	power := 0.5
	if c.shape == straight {
		power = 1
	}
	for i, name := range c.inputs {
		if f := b.byName[name]; f.Kind == features.Mix {
			scales[i].Centre *= math.Pow(f.Scale/b.byName[c.inputs[0]].Scale, power) / firstShorter
		}
	}
}
