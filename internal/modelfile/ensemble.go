package modelfile

import (
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/kernel"
)

type ensembleFile struct {
	Method     string       `json:"method"`
	Lambda     float64      `json:"lambda"`
	Targets    []targetFile `json:"targets"`
	Members    []memberFile `json:"members"`
	WeightUnit float64      `json:"weight_unit"`
	storeFile
	learningFile
	GapScale float64      `json:"gap_scale"`
	Novelty  *noveltyFile `json:"novelty,omitempty"`
}

type noveltyFile struct {
	Noise float64 `json:"noise"`
	Unit  float64 `json:"unit"`
	Usual float64 `json:"usual"`
	Most  float64 `json:"most"`
}

func (e *ensembleFile) arrays(v visitor) {
	for t := range e.Targets {
		v.item("targets", t).matrix("held_out", &e.Targets[t].heldOut)
	}
	for k := range e.Members {
		e.Members[k].arrays(v.item("members", k))
	}
	e.storeFile.arrays(v)
	e.learningFile.arrays(v)
}

func saveEnsemble(e model.Ensemble) ensembleFile {
	saved := ensembleFile{
		Method: e.Estimator.Name, Lambda: e.Lambda,
		Targets: each(e.Targets, saveTarget), Members: each(e.Members, saveMember),
		WeightUnit: e.WeightUnit, GapScale: e.GapScale, Novelty: (*noveltyFile)(e.Novelty),
	}
	saved.learningFile = saveLearning(e.Learning)
	var normal [][]float64
	saved.storeFile, normal = saveStore(e.Store)
	for k, sums := range normal {
		saved.Members[k].sums = sums
	}
	return saved
}

func (e ensembleFile) load() model.Ensemble {
	estimator, _ := model.EstimatorNamed(e.Method) // it is among the file's needs
	return model.Ensemble{
		Estimator: estimator, Lambda: e.Lambda, Learning: e.learningFile.load(),
		Targets: each(e.Targets, targetFile.load), Members: each(e.Members, memberFile.load),
		Store: e.storeFile.load(each(e.Members, func(m memberFile) []float64 { return m.sums })), WeightUnit: e.WeightUnit, GapScale: e.GapScale, Novelty: (*model.Novelty)(e.Novelty),
	}
}

type targetFile struct {
	Name        string           `json:"name"`
	Centre      float64          `json:"centre"`
	Scale       float64          `json:"scale"`
	Floor       float64          `json:"floor"`
	Ceiling     float64          `json:"ceiling"`
	Knees       [2]float64       `json:"knees"`
	Piled       bool             `json:"piled,omitempty"`
	Tied        float64          `json:"tied,omitempty"`
	Span        float64          `json:"span,omitempty"`
	Baseline    float64          `json:"baseline"`
	Calibration *calibrationFile `json:"calibration,omitempty"`
	Sensitivity []float64        `json:"sensitivity,omitempty"`

	heldOut rows // each a time, a series, a label, its prediction, and 1 if that looked forward
}

const heldOutWidth = 5

func saveTarget(t model.Target) targetFile {
	saved := targetFile{t.Name, t.Centre, t.Scale, t.Floor, t.Ceiling, t.Knees, t.Piled, t.Tied, t.Span, t.Baseline, optional(t.Calibration, saveCalibration), t.Sensitivity, rows{}}
	for _, h := range t.HeldOut {
		saved.heldOut.Append([]float64{h.Time, float64(h.Series), h.Label, h.Prediction, asNumber(h.Forward)})
	}
	return saved
}

func (t targetFile) load() model.Target {
	loaded := model.Target{
		Target:   labels.Target{Name: t.Name, Centre: t.Centre, Scale: t.Scale, Floor: t.Floor, Ceiling: t.Ceiling, Knees: t.Knees, Piled: t.Piled, Tied: t.Tied, Span: t.Span},
		Baseline: t.Baseline, Calibration: optional(t.Calibration, calibrationFile.load), Sensitivity: t.Sensitivity,
	}
	for i := range t.heldOut.Count {
		cells := t.heldOut.Row(i)
		loaded.HeldOut = append(loaded.HeldOut, model.HeldOut{Place: features.PlaceOf(cells), Label: cells[2], Prediction: cells[3], Forward: cells[4] != 0})
	}
	return loaded
}

type memberFile struct {
	View   string     `json:"view"`
	Kernel kernelFile `json:"kernel"`
	Drift  []termFile `json:"drift,omitempty"`
	Noise  float64    `json:"noise,omitempty"`
	Warp   *warpFile  `json:"warp,omitempty"`
	Reach  float64    `json:"reach,omitempty"`
	Gaps   float64    `json:"gaps"`
	Later  float64    `json:"later"`
	Solver string     `json:"solver"`

	centres, coefficients, driftCoefficients rows
	sums                                     []float64
}

type termFile struct {
	Variance float64 `json:"variance"`
	Scale    float64 `json:"scale"`
}

type warpFile struct {
	Sign   float64 `json:"sign"`
	Shift  float64 `json:"shift"`
	Power  float64 `json:"power"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Gaps   float64 `json:"gaps"`
	Later  float64 `json:"later"`
}

func (m *memberFile) arrays(v visitor) {
	v.matrix("centres", &m.centres)
	v.matrix("coefficients", &m.coefficients)
	v.matrix("drift_coefficients", &m.driftCoefficients)
	v.vector("sums", &m.sums)
}

func saveMember(m model.Member) memberFile {
	return memberFile{
		m.View, saveKernel(m.Kernel), each(m.Drift, func(t drift.Term) termFile { return termFile(t) }),
		m.Noise, (*warpFile)(m.Warp), m.Reach, m.Gaps, m.Later, m.Solver,
		m.Centres, m.Coefficients, m.DriftCoefficients, nil,
	}
}

func (m memberFile) load() model.Member {
	return model.Member{
		View: m.View, Kernel: m.Kernel.load(), Drift: each(m.Drift, func(t termFile) drift.Term { return drift.Term(t) }),
		Noise: m.Noise, Warp: (*model.Warp)(m.Warp), Reach: m.Reach, Gaps: m.Gaps, Later: m.Later, Solver: m.Solver,
		Centres: m.centres, Coefficients: m.coefficients, DriftCoefficients: m.driftCoefficients,
	}
}

type kernelFile struct {
	Kind         kernel.Kind  `json:"kind"`
	Variance     float64      `json:"variance,omitempty"`
	Columns      []string     `json:"columns,omitempty"`
	Lengthscales []float64    `json:"lengthscales,omitempty"`
	Degree       int          `json:"degree,omitempty"`
	Period       float64      `json:"period,omitempty"`
	Name         string       `json:"name,omitempty"`
	Parts        []kernelFile `json:"parts,omitempty"`
}

func saveKernel(k kernel.Kernel) kernelFile {
	return kernelFile{k.Kind, k.Variance, k.Columns, k.Lengthscales, k.Degree, k.Period, k.Name, each(k.Parts, saveKernel)}
}

func (k kernelFile) load() kernel.Kernel {
	return kernel.Kernel{
		Kind: k.Kind, Variance: k.Variance, Columns: k.Columns, Lengthscales: k.Lengthscales,
		Degree: k.Degree, Period: k.Period, Name: k.Name, Parts: each(k.Parts, kernelFile.load),
	}
}
