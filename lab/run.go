package lab

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/parallel"
)

// A Point is an experiment's outcome for one number of labels. Errors are root mean squares
// over the replicates of ‖f̂ − f‖. A figure that does not apply, or costs too much, is 0.
type Point struct {
	Labels        int     `json:"labels"`
	Unlabelled    int     `json:"unlabelled"`
	Lambda        float64 `json:"lambda"`
	Error         float64 `json:"error"`
	StandardError float64 `json:"standard_error"`
	LargestError  float64 `json:"largest_error"`
	Risk          float64 `json:"risk,omitempty"`        // the same as Error, with the exact mean over the noise
	Limit         float64 `json:"limit,omitempty"`       // Semi's exact error from endless unlabelled, independent rows
	RidgeError    float64 `json:"ridge_error,omitempty"` // of Ridge on the same labels
	Bound         float64 `json:"bound,omitempty"`       // at 90% confidence
	Vacuous       bool    `json:"vacuous"`
}

// A Result is a measured learning curve.
type Result struct {
	Name       string     `json:"name"`
	Experiment Experiment `json:"experiment"`
	Points     []Point    `json:"points"`
	Slope      float64    `json:"slope"` // of ln Error on ln m
	SlopeError float64    `json:"slope_standard_error"`
	Rate       float64    `json:"rate"`   // the schedule's exponent: its error is of order m^(−Rate)
	Proved     bool       `json:"proved"` // a theorem promises Rate in this setting
}

// Run carries out the experiment on so many threads, or on all for 0. The result does not depend on them.
func (e Experiment) Run(ctx context.Context, threads int) (*Result, error) {
	p, err := e.plan()
	if err != nil {
		return nil, err
	}
	r := runner{plan: p, team: parallel.NewTeam(ctx, max(threads, 0))}
	result := &Result{Name: e.String(), Experiment: p.Experiment, Rate: p.rate, Proved: p.proved}
	var labels, errors []float64
	for _, planned := range p.points {
		point, err := r.measureMethod(p.Method, planned)
		if err != nil {
			return nil, err
		}
		if p.Method == Residual || point.Unlabelled > 0 {
			planned.Unlabelled = 0
			ridge, err := r.measureMethod(Ridge, planned)
			if err != nil {
				return nil, err
			}
			point.RidgeError = ridge.Error
		}
		if p.Method == Semi && p.Process.Kind == IID && point.Unlabelled > 0 {
			point.Limit = math.Sqrt(p.target.semiLimitRisk(point.Labels, point.Lambda, p.Noise))
		}
		result.Points = append(result.Points, point)
		labels = append(labels, float64(point.Labels))
		errors = append(errors, point.Error)
	}
	result.Slope, result.SlopeError = logLogSlope(labels, errors)
	return result, nil
}

// logLogSlope returns the least-squares slope of ln y on ln x, and its standard error.
func logLogSlope(x, y []float64) (slope, standardError float64) {
	logX, logY := make([]float64, len(x)), make([]float64, len(x))
	for i := range x {
		logX[i], logY[i] = math.Log(x[i]), math.Log(y[i])
	}
	spread := stat.Variance(logX, nil)
	slope = stat.Covariance(logX, logY, nil) / spread
	unexplained := max(stat.Variance(logY, nil)/spread-slope*slope, 0)
	return slope, math.Sqrt(unexplained / float64(len(x)-2))
}

type runner struct {
	*plan
	team parallel.Team
}

// measureMethod measures at the point's λ or, when tuning, walks from it while the error falls.
func (r runner) measureMethod(method Method, start Point) (Point, error) {
	const coarse, maxSteps = 3, 12 // by judgement: λ may move some 500,000-fold, and is found within √3
	best, err := r.measure(method, start)
	if err != nil || !r.Tuned {
		return best, err
	}
	for _, stride := range []float64{coarse, math.Sqrt(coarse)} {
		from := best.Lambda
		for _, factor := range []float64{1 / stride, stride} {
			for range maxSteps {
				start.Lambda = best.Lambda * factor
				next, err := r.measure(method, start)
				if err != nil {
					return Point{}, err
				}
				if next.Error >= best.Error {
					break
				}
				best = next
			}
			if best.Lambda != from {
				break
			}
		}
	}
	return best, nil
}

func (r runner) measure(method Method, point Point) (Point, error) {
	rho := r.noiseProcess().autocorrelation(point.Labels - 1)
	errors2, risks := make([]float64, r.Replicates), make([]float64, r.Replicates)
	err := r.team.Try(r.Replicates, func(i int) (err error) {
		errors2[i], risks[i], err = r.replicate(method, point, i, rho)
		return err
	})
	if err != nil {
		return Point{}, err
	}
	mean, spread := stat.MeanStdDev(errors2, nil)
	point.Error = math.Sqrt(mean)
	point.Risk = math.Sqrt(stat.Mean(risks, nil))
	point.StandardError = stat.StdErr(spread, float64(r.Replicates)) / (2 * point.Error)
	for _, error2 := range errors2 {
		point.LargestError = max(point.LargestError, math.Sqrt(error2))
	}
	return point, nil
}

// replicate draws one path and returns the squared error of the fit to it, and its exact risk or 0.
// Every method and λ sees the same labelled rows.
func (r runner) replicate(method Method, point Point, index int, rho []float64) (error2, exact float64, err error) {
	m := point.Labels
	rows := m + point.Unlabelled
	chained := r.target.kernel.terms == 0
	wantsRisk := method == r.Method && method != Residual && m*len(rho) <= maxOverlaps
	input, noise := r.paths(r.Seed, uint64(m)*maxReplicates+uint64(index))

	x := make([]float64, m) // the rows that must be kept
	if chained || rows <= maxDenseRows && wantsRisk {
		x = make([]float64, rows)
	}
	for i := range x {
		x[i] = input()
	}
	signal := r.target.atEach(x[:m])
	y := make([]float64, m)
	for i := range y {
		y[i] = signal[i] + noise()
	}

	var expected risk
	if chained {
		c := newChain(x, m, point.Lambda)
		if wantsRisk {
			expected = c.risk(r.target, signal, r.Noise, rho)
		}
		return c.error2(r.target, y), expected.total(), nil
	}
	if rows <= maxDenseRows && wantsRisk {
		if expected, err = denseRisk(r.target, x, m, point.Lambda, r.Noise, rho); err != nil {
			return 0, 0, err
		}
	}
	w, err := fourierFit(method, r.target.kernel, x[:m], y, point.Unlabelled, replay(x[m:], input), point.Lambda)
	if err != nil {
		return 0, 0, err
	}
	return r.target.seriesError2(w), expected.total(), nil
}

// replay returns a function that gives the values in turn, and then those of rest.
func replay(values []float64, rest func() float64) func() float64 {
	return func() (next float64) {
		if len(values) == 0 {
			return rest()
		}
		next, values = values[0], values[1:]
		return next
	}
}
