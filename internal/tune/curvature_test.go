package tune

import (
	"math/rand/v2"
	"testing"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
)

func TestAFactoredCurvatureEqualsItsProduct(t *testing.T) {
	const count, rank = 70, 9
	random, team := rand.New(rand.NewPCG(1, 2)), parallel.NewTeam(t.Context(), 2)
	u, h := linalg.NewRows[float64](count, rank), linalg.NewRows[float64](count, count)
	for i := range u.Data {
		u.Data[i] = random.NormFloat64()
	}
	raise, g := make([]float64, count), make([]float64, count)
	for i := range count {
		raise[i], g[i] = 0.1+random.Float64(), random.NormFloat64()
		for j := range count {
			h.Row(i)[j] = linalg.Dot(u.Row(i), u.Row(j))
		}
	}
	oracle.Close(t, "step", oracle.Must(factored{u}.solve(team, raise, g)), oracle.Must(dense{h}.solve(team, raise, g)), 1e-9)
	oracle.Close(t, "form", []float64{factored{u}.along(g)}, []float64{dense{h}.along(g)}, 1e-9)
}
