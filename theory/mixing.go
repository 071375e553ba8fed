package theory

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mercer/mercer/note"
)

// A Law is the way in which mixing coefficients fall with the lag i.
type Law int

// The laws of decay.
const (
	IID        Law = iota // 0 at every lag
	Geometric             // A·exp(−B·i^T)
	Polynomial            // A·i^(−T)
	List                  // Values at lags 1, 2, …, then 0
)

// Mixing bounds the α- or φ-mixing coefficients of a process. The zero value is independence.
type Mixing struct {
	Law     Law
	A, B, T float64
	Values  []float64
}

// The largest values that α and φ can take.
const (
	maxAlpha = 0.25
	maxPhi   = 1
)

// directRows is the most rows for which a mixing sum is exact rather than its envelope.
const directRows = 1e6

// ParseMixing reads "iid", "geometric:a,b,t", "polynomial:a,t" or "list:v1,v2,…".
func ParseMixing(text string) (Mixing, error) {
	malformed := note.Fail(note.BadOption, "mixing {text:quoted} is not one of iid, geometric:a,b,t (a·exp(−b·iᵗ) at lag i), "+
		"polynomial:a,t (a/iᵗ) and list:v1,v2,…", text)
	name, list, hasNumbers := strings.Cut(text, ":")
	var numbers []float64
	if hasNumbers {
		for field := range strings.SplitSeq(list, ",") {
			number, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
			if err != nil {
				return Mixing{}, malformed
			}
			numbers = append(numbers, number)
		}
	}
	var m Mixing
	switch {
	case name == "iid" && !hasNumbers:
	case name == "geometric" && len(numbers) == 3:
		m = Mixing{Law: Geometric, A: numbers[0], B: numbers[1], T: numbers[2]}
	case name == "polynomial" && len(numbers) == 2:
		m = Mixing{Law: Polynomial, A: numbers[0], T: numbers[1]}
	case name == "list" && hasNumbers:
		m = Mixing{Law: List, Values: numbers}
	default:
		return Mixing{}, malformed
	}
	return m, m.check()
}

// String returns the text that ParseMixing reads.
func (m Mixing) String() string {
	switch m.Law {
	case Geometric:
		return fmt.Sprintf("geometric:%g,%g,%g", m.A, m.B, m.T)
	case Polynomial:
		return fmt.Sprintf("polynomial:%g,%g", m.A, m.T)
	case List:
		return "list:" + strings.ReplaceAll(strings.Trim(fmt.Sprint(m.Values), "[]"), " ", ",")
	}
	return "iid"
}

func (m Mixing) check() error {
	scaleAndPower := cmp.Or(atLeast("the mixing scale a", m.A, 0), positive("the mixing exponent t", m.T))
	switch m.Law {
	case IID:
		return nil
	case Geometric:
		return cmp.Or(scaleAndPower, positive("the mixing rate b", m.B))
	case Polynomial:
		return scaleAndPower
	case List:
		for _, value := range m.Values {
			if err := atLeast("a mixing coefficient", value, 0); err != nil {
				return err
			}
		}
		return nil
	}
	return note.Fail(note.BadOption, "there is no mixing law {law}", m.Law)
}

// At returns the coefficient at a lag of 1 or more, before it is capped at ¼ for α or 1 for φ.
func (m Mixing) At(lag int) float64 {
	switch m.Law {
	case Geometric:
		return m.A * math.Exp(-m.B*math.Pow(float64(lag), m.T))
	case Polynomial:
		return m.A * math.Pow(float64(lag), -m.T)
	case List:
		if lag >= 1 && lag <= len(m.Values) {
			return m.Values[lag-1]
		}
	}
	return 0
}

func checkExponent(p float64) error { return exponent("the exponent p", p) }

// sum returns Σ min(limit, coefficient)ᵖ over the lags 1 … n−1, which is Sₚ(n) for the limit ¼.
// Past a million rows it returns the envelope of the geometric and polynomial laws.
func (m Mixing) sum(n, p, limit float64) float64 {
	const smoothFrom = 1000 // the lag from which one Euler-Maclaurin correction is exact to rounding
	last := n - 1
	switch {
	case m.Law == List:
		last = min(last, float64(len(m.Values)))
	case m.Law == IID || m.A == 0:
		return 0
	case n > directRows:
		return m.envelope(n, p)
	}
	var total float64
	for lag := 1; float64(lag) <= last; lag++ {
		value := m.At(lag)
		if m.Law == Polynomial && lag >= smoothFrom && value <= limit {
			return total + math.Pow(m.A, p)*powerSum(float64(lag), math.Floor(last), m.T*p)
		}
		term := math.Pow(min(limit, value), p)
		if m.Law == Geometric && total+term*last == total {
			break
		}
		total += term
	}
	return total
}

// envelope bounds the sum of the coefficients' p-th powers over the lags 1 … n−1 by an integral:
//
//	geometric:   aᵖ·Γ(1 + 1/t)·(bp)^(−1/t)
//	polynomial:  aᵖ·(1 + ∫ x^(−tp) dx from 1 to n−1)
//
// For the other laws it is the sum itself.
func (m Mixing) envelope(n, p float64) float64 {
	switch m.Law {
	case Geometric:
		return math.Pow(m.A, p) * stretchedIntegral(m.B*p, m.T)
	case Polynomial:
		return math.Pow(m.A, p) * (1 + powerIntegral(1, max(n-1, 1), m.T*p))
	}
	return m.sum(n, p, math.Inf(1))
}

// stretchedIntegral returns ∫ exp(−b·xᵗ) dx over x > 0, which is Γ(1 + 1/t)·b^(−1/t).
func stretchedIntegral(b, t float64) float64 {
	logGamma, _ := math.Lgamma(1 + 1/t)
	return math.Exp(logGamma - math.Log(b)/t)
}

// powerIntegral returns ∫ x^(−u) dx.
func powerIntegral(from, to, u float64) float64 {
	span := math.Log(to / from)
	if math.Abs(1-u) < rounding {
		return span
	}
	return math.Pow(from, 1-u) * math.Expm1((1-u)*span) / (1 - u)
}

// powerSum returns Σ i^(−u) over from ≤ i ≤ to, for a large from, by Euler and Maclaurin's formula.
func powerSum(from, to, u float64) float64 {
	first, last := math.Pow(from, -u), math.Pow(to, -u)
	return powerIntegral(from, to, u) + (first+last)/2 + u*(first/from-last/to)/12
}

// EffectiveObservations returns Modha and Masry's count of the independent rows that m
// geometrically α-mixing ones are worth, ⌊m / ⌈(8m/b)^(1/(1+t))⌉⌋. It is far too
// pessimistic: the rates lose only logarithms to such dependence.
func (m Mixing) EffectiveObservations(rows float64) (float64, error) {
	if m.Law != Geometric {
		return 0, note.Fail(note.BadOption, "effective observations are defined for geometric mixing, not {mixing}", m)
	}
	if err := cmp.Or(m.check(), checkLabels(rows)); err != nil {
		return 0, err
	}
	return math.Floor(rows / ceil(math.Pow(8*rows/m.B, 1/(1+m.T)))), nil
}
