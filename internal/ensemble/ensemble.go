// Package ensemble is the fitted model of targets that share their rows: a weighted list of members,
// each a kernel with centres, coefficients and drift, and a calibration for each target.
package ensemble

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
)

type rows = linalg.Rows[float64]

// The methods.
const (
	Auto  = "auto"
	Ridge = "ridge"
	Semi  = "semi"
)

// An Ensemble holds its training rows, so that it can take more.
type Ensemble struct {
	Method  string   `json:"method"`
	Lambda  float64  `json:"lambda"` // of ridge and semi
	Targets []Target `json:"targets"`
	Members []Member `json:"members"`

	// X is in time order. For semi it has unlabelled rows too, which are NaN in Y.
	X          rows      `json:"-" tensor:"x"`
	Y          rows      `json:"-" tensor:"y"` // a row for each target, standardised
	Weights    []float64 `json:"-" tensor:"weights"`
	WeightUnit float64   `json:"weight_unit"` // the user's weight that counts as 1
	Doubted    []Slip    `json:"doubted,omitempty"`
	// Totals are over all rows. If Sampled, X is only some of them, and the members keep sums.
	Totals   features.Totals `json:"totals"`
	Sampled  bool            `json:"sampled"`
	Thinning int             `json:"thinning,omitempty"` // see Intake
	// Orthonormal says that the sums are in the basis of [solve.Sums.Orthonormalise].
	Orthonormal bool `json:"orthonormal,omitempty"`

	GapScale float64  `json:"gap_scale"`
	Novelty  *Novelty `json:"novelty,omitempty"`
}

// A Target has the standardised value (y − Centre)/Scale. The rest is in standardised units.
type Target struct {
	Name   string  `json:"name"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
	// Floor and Ceiling, in the target's own units, bound predictions.
	Floor   float64 `json:"floor"`
	Ceiling float64 `json:"ceiling"`
	// Beyond the Knees, where only a label or two lie, predictions count half.
	Knees       [2]float64            `json:"knees"`
	Piled       bool                  `json:"piled,omitempty"` // the bounds are where labels pile up, and move with new ones
	Baseline    float64               `json:"baseline"`        // the mean square error of the mean
	Calibration *validate.Calibration `json:"calibration,omitempty"`
	// HeldOut has some of validation's results, each a time, a series, a label, its prediction, and 1
	// if that looked forward.
	HeldOut rows `json:"-" tensor:"held_out"`
}

// Standard returns a value's standardised one.
func (t *Target) Standard(y float64) float64 { return (y - t.Centre) / t.Scale }

// Held keeps a standardised value within the target's bounds.
func (t *Target) Held(z float64) float64 {
	return min(max(z, t.Standard(t.Floor)), t.Standard(t.Ceiling))
}

// Tempered halves how far a standardised prediction goes beyond the knees. A knee of 0 is none.
func (t *Target) Tempered(z float64) float64 {
	if t.Knees[0] < 0 && z < t.Knees[0] {
		return (z + t.Knees[0]) / 2
	}
	if t.Knees[1] > 0 && z > t.Knees[1] {
		return (z + t.Knees[1]) / 2
	}
	return z
}

// Value returns a standardised value in the target's units, within its bounds.
func (t *Target) Value(z float64) float64 { return min(max(t.Centre+t.Scale*z, t.Floor), t.Ceiling) }

// A Member is one kernel fit. What the members' weights leave of 1 goes to the mean.
type Member struct {
	View   string        `json:"view"`
	Kernel kernel.Kernel `json:"kernel"`
	Drift  drift.Terms   `json:"drift,omitempty"`
	Noise  float64       `json:"noise,omitempty"` // of auto
	Warp   *Warp         `json:"warp,omitempty"`
	Reach  float64       `json:"reach,omitempty"` // the history that its features need
	Gaps   float64       `json:"gaps"`
	Later  float64       `json:"later"`

	Solver            string    `json:"solver"`
	Centres           rows      `json:"-" tensor:"centres"` // none if they are the rows X
	Coefficients      rows      `json:"-" tensor:"coefficients"`
	DriftCoefficients rows      `json:"-" tensor:"drift_coefficients"`
	Sums              []float64 `json:"-" tensor:"sums"`
}

// Labelled lists the rows of X that have labels.
func (e *Ensemble) Labelled() []int {
	return slices.DeleteFunc(linalg.Count(e.X.Count), func(i int) bool { return math.IsNaN(e.Y.Row(0)[i]) })
}

// Places returns the labelled rows' times and series.
func (e *Ensemble) Places() linalg.Rows[float64] {
	if e.X.Count == 0 {
		return rows{}
	}
	return e.X.Columns(0, features.AgeColumn).Pick(e.Labelled())
}

// Subset returns an untrained ensemble of some rows, and some targets.
func (e *Ensemble) Subset(which, targets []int) *Ensemble {
	part := &Ensemble{Method: e.Method, Lambda: e.Lambda, Targets: linalg.Pick(e.Targets, targets), Members: slices.Clone(e.Members), WeightUnit: e.WeightUnit, GapScale: e.GapScale}
	if part.X, part.Y, part.Weights = e.X, e.Y.Pick(targets), e.Weights; len(which) == e.X.Count {
		part.Totals, part.Sampled = e.Totals, e.Sampled
		return part
	}
	part.X, part.Y, part.Weights = e.X.Pick(which), part.Y.PickColumns(which), linalg.Pick(e.Weights, which)
	part.Totals = part.OwnTotals()
	return part
}

// Thinned returns an untrained ensemble of about so many rows, evenly spread. If rows without labels
// abound, half are labels, and the weights restore the balance.
func (e *Ensemble) Thinned(count int) *Ensemble {
	labelled := e.Labelled()
	blank := slices.DeleteFunc(linalg.Count(e.X.Count), func(i int) bool { return !math.IsNaN(e.Y.Row(0)[i]) })
	labels := linalg.Pick(labelled, linalg.Spread(len(labelled), max(count/2, count-len(blank))))
	blanks := linalg.Pick(blank, linalg.Spread(len(blank), count-len(labels)))
	part := e.Subset(slices.Sorted(slices.Values(slices.Concat(labels, blanks))), linalg.Count(len(e.Targets)))
	part.Weights = slices.Clone(part.Weights)
	for i, z := range part.Y.Row(0) {
		if math.IsNaN(z) {
			part.Weights[i] *= float64(len(blank)) / float64(len(blanks)) * float64(len(labels)) / float64(len(labelled))
		}
	}
	part.Totals, part.Sampled = part.OwnTotals(), false
	return part
}

// IsFinite reports whether every coefficient and calibration is.
func (e *Ensemble) IsFinite() bool {
	for _, t := range e.Targets {
		if c := t.Calibration; c != nil && !(c.Gaps.Variance+c.Later.Variance+t.Baseline < math.MaxFloat64) {
			return false
		}
	}
	for _, m := range e.Members {
		if square := linalg.Dot(m.Coefficients.Data, m.Coefficients.Data); !(square < math.MaxFloat64) {
			return false
		}
	}
	return true
}

// OwnTotals sums over the rows X.
func (e *Ensemble) OwnTotals() (t features.Totals) {
	for i, w := range e.Weights {
		if math.IsNaN(e.Y.Row(0)[i]) {
			t.BlankWeight += w
		} else {
			t.Labels, t.LabelWeight = t.Labels+1, t.LabelWeight+w
		}
	}
	return t
}

// Leader is the index of the member with the most weight.
func (e *Ensemble) Leader() (best int) {
	for i, m := range e.Members {
		if m.Gaps+m.Later > e.Members[best].Gaps+e.Members[best].Later {
			best = i
		}
	}
	return best
}

// Reads adds the names of the features that the ensemble reads.
func (e *Ensemble) Reads(names map[string]bool) {
	for _, m := range e.Members {
		m.Kernel.Map(func(leaf kernel.Kernel) kernel.Kernel {
			for _, column := range leaf.Columns {
				names[column] = true
			}
			return leaf
		})
	}
}

// KeepColumns drops all other features from the rows that the ensemble holds.
func (e *Ensemble) KeepColumns(columns []int) {
	e.X = e.X.PickColumns(columns)
	for i := range e.Members {
		e.Members[i].Centres = e.Members[i].Centres.PickColumns(columns)
	}
}

func (e *Ensemble) centres(m *Member) rows {
	if m.Centres.Count > 0 {
		return m.Centres
	}
	return e.X
}

// Check reports an ensemble, read from a file, whose parts do not fit together. Unless it is solved,
// it needs neither rows nor coefficients.
func (e *Ensemble) Check(names []string, solved bool) error {
	n, targets := e.X.Count, len(e.Targets)
	shaped := func(r rows, count, length int) bool { return r.Count == count && r.Length == length }
	sound := targets > 0 && len(e.Members) > 0 && len(e.Weights) == n && slices.Contains([]string{Auto, Ridge, Semi}, e.Method) &&
		(n == 0 && !solved || e.X.Length == len(names) && shaped(e.Y, targets, n) && (!solved || len(e.Labelled()) > 0)) && (solved || e.Sampled)
	for i := range e.Members {
		m := &e.Members[i]
		if err := cpu.Check(m.Kernel, names); err != nil {
			return err
		}
		centres := e.centres(m)
		sound = sound && centres.Length == len(names) && len(m.Drift) <= drift.MaxTerms && (len(m.Drift) == 0 || e.Method == Auto) &&
			(!e.Sampled || m.Centres.Count > 0 && len(m.Sums) == solve.TotalsLength(m.Centres.Count, targets)) &&
			(!solved || shaped(m.Coefficients, targets, centres.Count) && (len(m.Drift) == 0 || shaped(m.DriftCoefficients, targets, n)))
	}
	if !sound {
		return errors.New("the sizes of its arrays do not agree")
	}
	return nil
}
