// Package diagnose says how dependent a log's rows are, what its labels are worth, and what more
// labels would buy.
//
// Lags, lengths and spacings are in steps: the log's usual time between rows, or rows if it has no times.
package diagnose

import (
	"github.com/mercer/mercer/mixing"
	"github.com/mercer/mercer/note"
)

// A Diagnosis is what [Run] finds for one target. All its numbers are finite.
type Diagnosis struct {
	Target      string  `json:"target"`
	Rows        int64   `json:"rows"`
	StepSeconds float64 `json:"step_seconds"` // 0 if the log has no times
	Labelled    int64   `json:"labelled"`
	Unlabelled  int64   `json:"unlabelled"`
	// EffectiveLabels estimates how many labels with independent noise would do as well.
	EffectiveLabels float64 `json:"effective_labels"`

	// Findings are the conclusions in plain words, a short paragraph each.
	Findings []string `json:"findings"`

	// Inputs and Residuals are empty if the rows were declared independent.
	Inputs    []Series `json:"inputs"`
	Residuals *Series  `json:"residuals"` // the labels, less what the inputs explain
	// Stationary says that no series shows a change, so that nothing speaks against the theory.
	Stationary bool `json:"stationary"`

	Capacity Capacity `json:"capacity"`
	// Gaps and Later follow the errors of those names in [mercer.Errors]. Both are nil with too
	// few labels, and Gaps also where there are too few blank rows for twice the labels.
	Gaps    *Curve   `json:"gaps"`
	Later   *Curve   `json:"later"`
	Spacing *Spacing `json:"spacing"` // nil without Residuals
	// Halving is nil for independent rows, for bunched labels, and with too few labels or too many for a backtest.
	Halving *Halving `json:"halving"`

	// Notes are the fit's, and what the diagnosis left out. Warnings are their sentences.
	Warnings []string  `json:"warnings"`
	Notes    note.List `json:"notes,omitempty"`
}

// A Series describes how one column depends on its own past.
type Series struct {
	Name string `json:"name"`
	// CorrelationLength is the lag at which the autocorrelation falls to 1/e, or 0 if none shows.
	CorrelationLength float64       `json:"correlation_length"`
	Decay             mixing.Decay  `json:"decay"`
	Changes           []Change      `json:"changes"`
	Correlations      []Correlation `json:"correlations"` // at ever wider lags, for a plot
}

// A Correlation is the autocorrelation at one lag.
type Correlation struct {
	Lag   float64 `json:"lag"`
	Value float64 `json:"value"`
}

// A Change is a sign that a series is not stationary.
type Change struct {
	mixing.Change
	At float64 `json:"at"` // how far through the log, from 0 to 1
}

// Capacity is the effective dimension N(λ) of the fit's kernel on a sample of all rows, labelled
// or not, and the law N = Constant·λ^(−Beta) that its last stretch follows.
type Capacity struct {
	Kernel   string      `json:"kernel"`
	Rows     int         `json:"rows"` // in the sample
	Curve    []Dimension `json:"curve"`
	Beta     float64     `json:"beta"`
	Constant float64     `json:"constant"`
	Fit      Dimension   `json:"fit"` // the fit's own, on the labelled rows
}

// A Dimension is N(λ) at one λ.
type Dimension struct {
	Lambda float64 `json:"lambda"`
	Value  float64 `json:"dimension"`
}

// A Curve is the error against the number of labels, when they are spread as the log's are.
type Curve struct {
	Measured []Point `json:"measured"` // ascending, up to all the labels
	// Forecast is for twice and four times the labels. It is empty, and Slope and the gains are 0, where labels are bunched,
	// and for the later rows of an ordered log, whose error depends mostly on conditions that are still to come.
	Forecast []Point `json:"forecast"`
	Slope    float64 `json:"slope"` // of ln Error on ln Labels, as extrapolated
	// Gain is the share of the error that twice the labels would remove. It is likely to lie between 0 and GainHigh.
	Gain     float64 `json:"gain"`
	GainHigh float64 `json:"gain_high"`
	// Optimism is the factor, 1 or more, by which the fits' own errors have been raised, since
	// fits to half the labels missed the other half by more than they announced.
	Optimism float64 `json:"optimism"`
}

// A Point is a root mean square error in the target's units, with a range of about 90%.
type Point struct {
	Labels int64   `json:"labels"`
	Error  float64 `json:"error"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Spacing says how far apart labels are.
type Spacing struct {
	Now float64 `json:"now"` // the median
	// Even is the spacing of the same labels spread evenly over the log, and Doubled that of twice as many.
	Even    float64 `json:"even"`
	Doubled float64 `json:"doubled"`
	// Distance is the mean time from a row to the nearest label of its series. Even spacing gives a quarter of itself.
	Distance float64 `json:"distance"`
}

// Halving is what half as many samples would cost a model that learns from each label as it comes.
type Halving struct {
	// Error is the RMSE of a backtest on the log's later half, and Halved that with every other one of those labels.
	Error  float64 `json:"error"`
	Halved float64 `json:"halved"`
	// Cost is the share by which the error is forecast to rise.
	Cost float64 `json:"cost"`
}
