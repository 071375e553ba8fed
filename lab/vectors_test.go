package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/mixing"
	"github.com/mercer/mercer/theory"
)

// The vectors were computed apart from this code. They cover the packages theory and mixing too.
func TestVectors(t *testing.T) {
	data, err := os.ReadFile("testdata/theory_vectors.json")
	must(t, err)
	var file struct {
		Rtol, Atol float64
		Vectors    []struct {
			Function         string
			Inputs, Expected object
		}
	}
	must(t, json.Unmarshal(data, &file))
	if len(file.Vectors) != 64 {
		t.Fatalf("read %d vectors, want 64", len(file.Vectors))
	}
	near := func(got, want float64) bool { return math.Abs(got-want) <= file.Atol+file.Rtol*math.Abs(want) }
	for _, v := range file.Vectors {
		t.Run(v.Function, func(t *testing.T) {
			got, err := vectorFunctions[v.Function](v.Inputs)
			if v.Expected["error"] == true {
				if err == nil {
					t.Fatalf("got %v, want an error", got)
				}
				return
			}
			must(t, err)
			for key, want := range v.Expected {
				value := got[key]
				var same bool
				switch want := want.(type) {
				case float64:
					same = near(value.(float64), want)
				case []any:
					same = slices.EqualFunc(value.([]float64), v.Expected.list(key), near)
				default:
					same = value == want
				}
				if !same {
					t.Errorf("%s = %v, want %v", key, value, want)
				}
			}
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var vectorFunctions = map[string]func(in object) (object, error){
	"ridge_fit": fitVector,
	"tn_fit":    fitVector,
	"empirical_dimension": func(in object) (object, error) {
		var eigen mat.EigenSym
		if !eigen.Factorize(in.gram(in.rows("x")), false) {
			return nil, errors.New("no eigenvalues")
		}
		values := eigen.Values(nil)
		floats.Scale(1/float64(len(values)), values)
		return object{"N": theory.EffectiveDimension(values, in.number("lambda"))}, nil
	},
	"effective_size": func(in object) (object, error) {
		x, y := in.rows("x"), in.list("y")
		p, err := labelMap(in.gram(x), len(y), in.number("lambda"))
		var smoother, b mat.Dense
		var fitted mat.VecDense
		smoother.Mul(in.gram(x), p)
		b.Mul(smoother.T(), &smoother)
		fitted.MulVec(&smoother, mat.NewVecDense(len(y), y))
		floats.Sub(y, fitted.RawVector().Data)
		rho := mixing.NoiseCorrelations(y)
		tau := mixing.VarianceFactor(rho, diagonalSums(&b))
		return object{"H": float64(len(rho)), "tau": tau, "m_eff": float64(len(y)) / max(1, tau)}, err
	},
	"source_bounds": func(in object) (object, error) {
		in["m"], in["M"], in["eta"] = 1.0, 1.0, 0.5
		return boundVector(theory.SunWuIID)(in)
	},
	"effective_observations": func(in object) (object, error) {
		count, err := theory.Mixing{Law: theory.Geometric, B: in.number("b"), T: in.number("t")}.EffectiveObservations(in.number("m"))
		return object{"m_alpha": count}, err
	},
	"sw_alpha":   boundVector(theory.SunWuAlpha),
	"sw_phi":     boundVector(theory.SunWuPhi),
	"sw_iid":     boundVector(theory.SunWuIID),
	"tn_bound":   boundVector(theory.TongNgGeneral),
	"tn_theorem": boundVector(theory.TongNg),
	"sw_schedule": func(in object) (object, error) {
		s, err := theory.SunWuSchedule(in.number("m"), in.number("r"), in.mixing())
		return object{"theta": s.Theta, "lambda": s.Lambda, "rate": s.Rate, "p": s.Exponent, "log_power": s.LogPower}, err
	},
	"tn_schedule": func(in object) (object, error) {
		s, err := theory.TongNgSchedule(in.number("m"), in.number("r"), in.number("beta"))
		out := object{"lambda": s.Lambda, "rate": s.Rate, "log10_n": s.Log10Rows, "overflow": s.Overflow}
		if !s.Overflow {
			out["l"] = float64(s.Unlabelled)
		}
		return out, err
	},
	"circle_kernel": func(in object) (object, error) {
		return object{"K": each(in.list("u"), in.circle().function())}, nil
	},
	"circle_spectrum": func(in object) (object, error) {
		n, n2 := in.circle().dimensions(in.number("lambda"))
		return object{"kappa2": in.circle().kappa2(), "N": n, "N2": n2, "C0": in.circle().capacityConstant()}, nil
	},
	"lab_target": func(in object) (object, error) {
		f := in.target()
		return object{
			"f": f.atEach(in.points("x")), "G": math.Sqrt(f.powerNorm2(f.smoothness)), "M": f.labelBound(in.number("sigma")),
			"norm2": f.norm2, "approx2": f.approximation2(in.number("lambda")),
		}, nil
	},
	"lab_error": func(in object) (object, error) {
		l2, rkhs := exactErrors(in.target(), in.points("x"), in.list("coef"))
		return object{"l2_sq": l2, "rkhs_sq": rkhs}, nil
	},
	"process_path": func(in object) (object, error) {
		supply := func(key string) func() float64 { return replay(in.list(key), nil) }
		return object{"x": take(in.process().path(draws{supply("u"), supply("v"), supply("g")}), int(in.number("n")))}, nil
	},
	"process_mixing": func(in object) (object, error) {
		p, lags := in.process(), in.list("lags")
		rho := append(p.autocorrelation(1000), make([]float64, 1000)...)
		w := each(lags, func(lag float64) float64 { return rho[int(lag)-1] })
		alpha := each(lags, func(lag float64) float64 { return min(0.25, p.alpha().At(int(lag))) })
		if p.Kind == Renewal { // its α is at most w, which the polynomial law must in turn exceed
			for i := range alpha {
				alpha[i] = min(alpha[i], w[i])
			}
		}
		phi := slices.Repeat([]float64{1}, len(lags))
		if law, mixes := p.phi(); mixes {
			phi = each(lags, func(lag float64) float64 { return law.At(int(lag)) })
		}
		return object{"w": w, "alpha": alpha, "phi": phi}, nil
	},
	"exact_risk": func(in object) (object, error) {
		x := in.points("x")
		r, err := denseRisk(in.target(), append(x, in.points("x_unlabelled")...), len(x), in.number("lambda"), in.number("sigma"), in.list("rho"))
		return object{"bias2": r.bias2, "variance": r.variance, "risk": r.total(), "tau": r.tau}, err
	},
	"tn_limit_risk": func(in object) (object, error) {
		return object{"risk": in.target().semiLimitRisk(int(in.number("m")), in.number("lambda"), in.number("sigma"))}, nil
	},
	"loglog_slope": func(in object) (object, error) {
		slope, _ := logLogSlope(in.list("m"), in.list("error"))
		return object{"slope": slope}, nil
	},
}

func fitVector(in object) (object, error) {
	x, y := append(in.rows("x"), in.rows("x_unlabelled")...), in.list("y")
	p, err := labelMap(in.gram(x), len(y), in.number("lambda"))
	if err != nil {
		return nil, err
	}
	c, kernel := apply(p, y), in.kernel()
	var predictions []float64
	for _, point := range in.rows("x_test") {
		var sum float64
		for i := range x {
			sum += c[i] * kernel(x[i], point)
		}
		predictions = append(predictions, sum)
	}
	return object{"coef": c, "pred": predictions}, nil
}

func boundVector(theorem theory.Theorem) func(object) (object, error) {
	return func(in object) (object, error) {
		q := theory.Query{
			Theorem: theorem, Labels: in.number("m"), Lambda: in.number("lambda"), Exponent: in.number("p"), Dimension: in.number("N"),
			Assumptions: theory.Assumptions{
				Smoothness: in.number("r"), SourceNorm: in.number("G"), Capacity: in.number("beta"), CapacityConstant: in.number("C0"),
				Kappa: in.number("kappa"), LabelBound: in.number("M"), Eta: in.number("eta"), Mixing: in.mixing(),
			},
		}
		if in["l"] != nil {
			q.Unlabelled = new(in.number("l"))
		}
		b, err := q.Bound()
		out := object{"bound": b.Value, "vacuous": b.Vacuous, "approx": b.Approximation}
		for _, part := range b.Parts {
			out[part.Symbol] = part.Value
		}
		return out, err
	}
}

// An object is a JSON object, in which an absent key reads as zero.
type object map[string]any

func (o object) number(key string) float64 { value, _ := o[key].(float64); return value }
func (o object) child(key string) object   { value, _ := o[key].(map[string]any); return value }

func (o object) list(key string) (numbers []float64) {
	values, _ := o[key].([]any)
	for _, value := range values {
		numbers = append(numbers, value.(float64))
	}
	return numbers
}

func (o object) rows(key string) (rows [][]float64) {
	values, _ := o[key].([]any)
	for _, value := range values {
		rows = append(rows, object{"row": value}.list("row"))
	}
	return rows
}

func (o object) points(key string) []float64 { return slices.Concat(o.rows(key)...) }

func (o object) mixing() theory.Mixing {
	m := o.child("mixing")
	law := map[any]theory.Law{"geometric": theory.Geometric, "polynomial": theory.Polynomial, "list": theory.List}[m["type"]]
	return theory.Mixing{Law: law, A: m.number("a"), B: m.number("b"), T: m.number("t"), Values: m.list("values")}
}

func (o object) circle() circle {
	return circle{o.child("kernel").number("s"), int(o.child("kernel").number("J"))}
}

func (o object) target() *target {
	t := o.child("target")
	return newTarget(o.circle(), t.number("r"), t.number("a0"), int(t.number("T")))
}

func (o object) process() Process {
	p := o.child("process")
	return Process{Kind(fmt.Sprint(p["type"])), p.number("q") + p.number("t") + p.number("d")}
}

func (o object) kernel() func(a, b []float64) float64 {
	switch k := o.child("kernel"); k["type"] {
	case "linear":
		return floats.Dot
	case "gaussian":
		return func(a, b []float64) float64 {
			return math.Exp(-math.Pow(floats.Distance(a, b, 2)/k.number("h"), 2) / 2)
		}
	}
	k := o.circle().function()
	return func(a, b []float64) float64 { return k(a[0] - b[0]) }
}

func (o object) gram(x [][]float64) *mat.SymDense {
	kernel := o.kernel()
	return symmetric(len(x), func(i, j int) float64 { return kernel(x[i], x[j]) })
}
