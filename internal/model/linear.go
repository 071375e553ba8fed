package model

import (
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/kernel"
)

// foldLinear returns a member without the linear terms of its kernel's sum, and for each target the
// slopes w with w·x = Σᵢ cᵢ·k(xᵢ, x) over those terms, so that they cost one product and not one a centre.
func (e *Ensemble) foldLinear(m Member, names []string) (rest *Member, slopes rows) {
	if m.Kernel.Kind == kernel.KindLinear {
		m.Kernel = kernel.Sum(m.Kernel)
	}
	if m.Kernel.Kind != kernel.KindSum {
		return &m, slopes
	}
	byName := map[string]float64{}
	m.Kernel.Parts = slices.DeleteFunc(slices.Clone(m.Kernel.Parts), func(k kernel.Kernel) bool {
		if k.Kind == kernel.KindProduct && len(k.Parts) == 1 {
			k = k.Parts[0].Scaled(k.Factor())
		}
		for i := 0; k.Kind == kernel.KindLinear && i < len(k.Columns); i++ {
			lengthscale := 1.0
			if len(k.Lengthscales) > 0 {
				lengthscale = k.Lengthscales[min(i, len(k.Lengthscales)-1)]
			}
			byName[k.Columns[i]] += m.Kernel.Factor() * k.Factor() / (lengthscale * lengthscale)
		}
		return k.Kind == kernel.KindLinear
	})
	steepness := make([]float64, len(names))
	for j, name := range names {
		steepness[j] = byName[name]
	}
	centres := e.centres(&m)
	slopes = linalg.NewRows[float64](m.Coefficients.Count, len(names))
	for t := range slopes.Count {
		for i, c := range m.Coefficients.Row(t) {
			linalg.Axpy(slopes.Row(t), c, centres.Row(i))
		}
		linalg.Multiply(slopes.Row(t), slopes.Row(t), steepness)
	}
	return &m, slopes
}
