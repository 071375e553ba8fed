package gains

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/validate"
)

// A Formula is a target as a constant plus some terms, in the users' units.
type Formula struct {
	Constant float64 `json:"constant"`
	Terms    []Term  `json:"terms"`
	// Error is the RMSE of these very numbers on the Labels that the model holds and believes.
	Error  float64 `json:"error"`
	Labels int     `json:"labels"`
	// HeldOut is the RMSE with coefficients that were fitted without each label, and ModelHeldOut the
	// model's on the same labels. They are nil if the model was not validated.
	HeldOut      *float64 `json:"held_out"`
	ModelHeldOut *float64 `json:"model_held_out"`
}

// A Term is a coefficient times a filtered input f. On each row, with x the input as it was Delay steps ago,
//
//	f ← f + Alpha·(x − f)
//
// At the first row, f and all of x's past are that row's reading. For a category or the group,
// x is 1 where the input is the Word, and otherwise 0.
type Term struct {
	Input        string  `json:"input"`
	Word         *string `json:"word,omitempty"`
	Coefficient  float64 `json:"coefficient"`
	Delay        int     `json:"delay"`
	TimeConstant float64 `json:"time_constant"` // −1/ln(1 − Alpha), in steps
	Alpha        float64 `json:"alpha"`
}

// A formula takes at most mostTerms candidates, each of which removes at least leastGain of the squared error.
const mostTerms, leastGain = 12, 0.03

// formula returns the least-squares line on a few of the first-order lags that the model keeps, or nil if it overflows.
func (s *study) formula() *Formula {
	chosen := s.chooseTerms()
	z := linalg.Stack(linalg.Filled(s.x.Count, 1.0))
	for _, c := range chosen {
		z.Append(c.values)
	}
	coefficients := leastSquares(z, s.y, s.weights)
	f := &Formula{Terms: []Term{}, Labels: s.x.Count}
	left := slices.Clone(s.y)
	for k, c := range chosen {
		coefficient := coefficients[k+1] * (s.target.Scale / c.scale)
		if len(c.terms) == 1 {
			coefficient = rounded(coefficient, termDigits)
		}
		linalg.Axpy(left, -coefficient*(c.scale/s.target.Scale), c.values)
		f.Constant -= coefficient * c.centre
		f.add(c.terms, coefficient)
	}
	place := places(s.columns)
	slices.SortStableFunc(f.Terms, func(a, b Term) int { return place[a.Input] - place[b.Input] })
	offset := stat.Mean(left, s.weights)
	floats.AddConst(-offset, left)
	f.Error = s.target.Scale * rootMeanSquare(left)
	f.Constant += s.target.Original(offset)
	if finite(f.Constant+f.Error) == nil {
		return nil
	}
	// The constant may be far larger than the target's spread, so it takes as many more digits.
	f.Constant = rounded(f.Constant, termDigits+int(math.Log10(1+math.Abs(f.Constant)/s.target.Scale)))
	s.testFormula(f, z)
	return f
}

// add takes a multiple of some terms, and joins each to any that is like it.
func (f *Formula) add(terms []Term, times float64) {
	for _, term := range terms {
		k := slices.IndexFunc(f.Terms, func(t Term) bool {
			return t.Input == term.Input && t.Word == term.Word && t.Delay == term.Delay && t.Alpha == term.Alpha
		})
		share := times * term.Coefficient
		if k < 0 {
			k, term.Coefficient = len(f.Terms), 0
			f.Terms = append(f.Terms, term)
		}
		f.Terms[k].Coefficient = rounded(f.Terms[k].Coefficient+share, blendDigits)
	}
}

// termDigits are enough for terms that partly cancel, and blendDigits for those of a blend, which all but do.
const termDigits, blendDigits = 6, 12

func rounded(v float64, digits int) float64 {
	const allDigits = 17
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', min(digits, allDigits), 64), 64)
	return v
}

func rootMeanSquare(values []float64) float64 {
	return floats.Norm(values, 2) / math.Sqrt(float64(len(values)))
}

// A candidate is the sum f of some terms. Its values at the labels are (f − centre)/scale.
type candidate struct {
	terms         []Term
	centre, scale float64
	values        []float64
}

// candidates are the lags and blends that can be typed in and, among a few series, a level for each.
func (s *study) candidates() (all []candidate) {
	for _, signal := range s.signals {
		channel := &s.plan.Channels[signal.Channel]
		input := &s.plan.Inputs[channel.Input]
		term := Term{Input: input.Name, Coefficient: 1, Delay: signal.Delay, TimeConstant: signal.HalfLife / math.Ln2, Alpha: rounded(1-math.Exp2(-1/signal.HalfLife), termDigits)}
		switch {
		case signal.estimated:
		case channel.Level >= 0:
			term.Word = new(input.Levels[channel.Level])
			all = append(all, candidate{[]Term{term}, 0, 1, signal.values})
		case channel.Period == 0 && !s.sensors[channel.Input].isTotal:
			all = append(all, candidate{[]Term{term}, channel.Centre, channel.Scale, signal.values})
		}
	}
	for _, b := range s.blends {
		c, isTypeable := candidate{centre: linalg.Dot(b.slopes, b.means), scale: 1, values: s.valuesOf(b)}, true
		for j, slope := range b.slopes {
			if slope != 0 {
				c.terms = append(c.terms, Term{Input: s.plan.Inputs[j].Name, Coefficient: slope, Alpha: 1})
				isTypeable = isTypeable && !s.sensors[j].isTotal
			}
		}
		if isTypeable {
			all = append(all, c)
		}
	}
	for k := 0; k < len(s.series) && len(s.series) <= mostTerms; k++ {
		values := make([]float64, s.x.Count)
		for i := range values {
			if features.PlaceOf(s.x.Row(i)).Series == k {
				values[i] = 1
			}
		}
		all = append(all, candidate{[]Term{{Input: s.plan.Group, Word: new(s.series[k].Name), Coefficient: 1, Alpha: 1}}, 0, 1, values})
	}
	return all
}

// chooseTerms takes candidates for as long as each gains more than the best of so many would by chance.
func (s *study) chooseTerms() (chosen []candidate) {
	typeable := s.candidates()
	weighed := func(values []float64) []float64 {
		mean, centred := stat.Mean(values, s.weights), make([]float64, len(values))
		for i := range values {
			centred[i] = (values[i] - mean) * math.Sqrt(s.weights[i])
		}
		return centred
	}
	var candidates [][]float64
	for _, c := range typeable {
		candidates = append(candidates, weighed(standardised(c.values)))
	}
	picking, count := newSelection(weighed(s.y), candidates), s.worth*float64(s.x.Count)
	price, exact := 2+2*math.Log(float64(len(candidates))), rounding*picking.square()
	for len(chosen) < min(mostTerms, s.x.Count/2) && picking.square() > exact {
		best, gain := picking.best()
		if share := gain / picking.square(); best < 0 || share < leastGain || -count*math.Log1p(-min(1, share)) < price {
			break
		}
		picking.take(best)
		chosen = append(chosen, typeable[best])
	}
	return chosen
}

// leastSquares returns the coefficients on the rows of z. A trace of a penalty settles those that the labels do not.
func leastSquares(z rows, y, weights []float64) []float64 {
	const penalty = 1e-12
	gram, side := normalEquations(z, y, weights)
	for j := range z.Count {
		gram.SetSym(j, j, gram.At(j, j)*(1+penalty)+penalty)
	}
	solved := mat.NewVecDense(z.Count, nil)
	_ = solved.SolveVec(gram, side) // a poor condition shows in the formula's stated error
	return solved.RawVector().Data
}

// testFormula fits the coefficients without each fold, and compares the misses there with the model's.
func (s *study) testFormula(f *Formula, z rows) {
	missed := map[features.Place]float64{}
	for _, fold := range validate.NewPlan(s.layout(s.x)).Folds {
		weights := slices.Clone(s.weights)
		for _, i := range fold.Out {
			weights[i] = 0
		}
		coefficients := leastSquares(z, s.y, weights)
		for _, i := range fold.Scored {
			missed[features.PlaceOf(s.x.Row(i))] = s.y[i] - linalg.Dot(coefficients, z.Column(i))
		}
	}
	var own, models []float64
	for _, i := range s.tested() {
		if miss, known := missed[features.PlaceOf(s.x.Row(i))]; known {
			own = append(own, miss)
			models = append(models, s.missed[i])
		}
	}
	if own != nil {
		f.HeldOut = finite(s.target.Scale * rootMeanSquare(own))
		f.ModelHeldOut = finite(s.target.Scale * rootMeanSquare(models))
	}
}
