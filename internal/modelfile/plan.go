package modelfile

import (
	"github.com/mercer/mercer/internal/features"
)

type planFile struct {
	Inputs      []inputFile    `json:"inputs"`
	Channels    []channelFile  `json:"channels"`
	Filters     []filterFile   `json:"filters,omitempty"`
	Loops       []loopFile     `json:"loops,omitempty"`
	Features    []featureFile  `json:"features"`
	Group       string         `json:"group,omitempty"`
	Weight      string         `json:"weight,omitempty"`
	Exclude     []string       `json:"exclude,omitempty"`
	Timed       bool           `json:"timed"`
	Calendar    bool           `json:"calendar"`
	Independent bool           `json:"independent"`
	Origin      int64          `json:"origin"`
	Step        float64        `json:"step"`
	Pause       float64        `json:"pause"`
	Depth       int            `json:"depth"`
	Landmarks   []landmarkFile `json:"landmarks,omitempty"`
	Zones       []zoneFile     `json:"zones,omitempty"`
}

type zoneFile struct {
	From   int64 `json:"from"`
	Offset int64 `json:"offset"`
}

type inputFile struct {
	Name              string        `json:"name"`
	Levels            []string      `json:"levels,omitempty"`
	CorrelationLength float64       `json:"correlation_length"`
	StaleAfter        float64       `json:"stale_after"`
	StuckAfter        int           `json:"stuck_after,omitempty"`
	Running           bool          `json:"running,omitempty"`
	ZeroFails         bool          `json:"zero_fails,omitempty"`
	Floor             float64       `json:"floor,omitempty"`
	Ceiling           float64       `json:"ceiling,omitempty"`
	Total             bool          `json:"total,omitempty"`
	Steps             []stepFile    `json:"steps,omitempty"`
	Estimate          *estimateFile `json:"estimate,omitempty"`
}

type stepFile struct {
	Time   float64 `json:"time"`
	Series int     `json:"series"`
	Gain   float64 `json:"gain"`
	Offset float64 `json:"offset"`
}

type estimateFile struct {
	Centre       float64   `json:"centre"`
	Scale        float64   `json:"scale"`
	Peers        []int     `json:"peers,omitempty"`
	Correlations []float64 `json:"correlations,omitempty"`
	Persistence  []float64 `json:"persistence,omitempty"`
	Interval     float64   `json:"interval,omitempty"`
}

type landmarkFile struct {
	Time   float64   `json:"time"`
	Series int       `json:"series"`
	Inputs []int     `json:"inputs"`
	Values []float64 `json:"values"`
}

func saveInput(in features.Input) inputFile {
	return inputFile{
		in.Name, in.Levels, in.CorrelationLength, in.StaleAfter, in.StuckAfter, in.Running, in.ZeroFails, in.Floor, in.Ceiling, in.Total,
		each(in.Steps, func(s features.Step) stepFile { return stepFile{s.Time, s.Series, s.Gain, s.Offset} }),
		(*estimateFile)(in.Estimate),
	}
}

func (in inputFile) load() features.Input {
	steps := each(in.Steps, func(s stepFile) features.Step {
		return features.Step{Place: features.Place{Time: s.Time, Series: s.Series}, Gain: s.Gain, Offset: s.Offset}
	})
	return features.Input{
		Name: in.Name, Levels: in.Levels, CorrelationLength: in.CorrelationLength, StaleAfter: in.StaleAfter, StuckAfter: in.StuckAfter,
		Repair:   features.Repair{Running: in.Running, ZeroFails: in.ZeroFails, Floor: in.Floor, Ceiling: in.Ceiling, Total: in.Total, Steps: steps},
		Estimate: (*features.Estimate)(in.Estimate),
	}
}

func (l landmarkFile) load() features.Landmark {
	return features.Landmark{Place: features.Place{Time: l.Time, Series: l.Series}, Inputs: l.Inputs, Values: l.Values}
}

type channelFile struct {
	Name    string  `json:"name"`
	Input   int     `json:"input"`
	Centre  float64 `json:"centre"`
	Scale   float64 `json:"scale"`
	Floor   float64 `json:"floor"`
	Ceiling float64 `json:"ceiling"`
	Level   int     `json:"level"`
	Period  float64 `json:"period,omitempty"`
	Phase   float64 `json:"phase,omitempty"`
	Blank   float64 `json:"blank"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
}

type filterFile struct {
	Channel  int     `json:"channel"`
	Delay    int     `json:"delay,omitempty"`
	HalfLife float64 `json:"half_life,omitempty"`
	Repeats  int     `json:"repeats,omitempty"`
	Period   float64 `json:"period,omitempty"`
	Turned   bool    `json:"turned,omitempty"`
}

type loopFile struct {
	Order     int           `json:"order"`
	Drives    []int         `json:"drives"`
	Terms     []productFile `json:"terms"`
	Bounds    [][2]float64  `json:"bounds"`
	Low       float64       `json:"low"`
	High      float64       `json:"high"`
	Memory    int           `json:"memory"`
	Witnesses []witnessFile `json:"witnesses"`
}

type productFile struct {
	Weight  float64 `json:"weight"`
	Factors [3]int  `json:"factors"`
}

type witnessFile struct {
	Signal int     `json:"signal"`
	Share  float64 `json:"share"`
}

func saveLoop(l features.Loop) loopFile {
	return loopFile{
		l.Order, l.Drives, each(l.Terms, func(t features.Term) productFile { return productFile(t) }), l.Bounds, l.Low, l.High, l.Memory,
		each(l.Witnesses, func(w features.Witness) witnessFile { return witnessFile(w) }),
	}
}

func (l loopFile) load() features.Loop {
	return features.Loop{
		Order: l.Order, Drives: l.Drives, Bounds: l.Bounds, Low: l.Low, High: l.High, Memory: l.Memory,
		Terms:     each(l.Terms, func(t productFile) features.Term { return features.Term(t) }),
		Witnesses: each(l.Witnesses, func(w witnessFile) features.Witness { return features.Witness(w) }),
	}
}

type featureFile struct {
	Name    string        `json:"name"`
	Kind    features.Kind `json:"kind"`
	A       int           `json:"a"`
	B       int           `json:"b"`
	Period  float64       `json:"period,omitempty"`
	Phase   float64       `json:"phase,omitempty"`
	Weights []float64     `json:"weights,omitempty"`
	Centre  float64       `json:"centre,omitempty"`
	Scale   float64       `json:"scale"`
	Squash  float64       `json:"squash,omitempty"`
}

func savePlan(p features.Plan) planFile {
	return planFile{
		each(p.Inputs, saveInput),
		each(p.Channels, func(c features.Channel) channelFile { return channelFile(c) }),
		each(p.Filters, func(f features.Filter) filterFile { return filterFile(f) }),
		each(p.Loops, saveLoop),
		each(p.Features, func(f features.Feature) featureFile { return featureFile(f) }),
		p.Group, p.Weight, p.Exclude, p.Timed, p.Calendar, p.Independent, p.Origin, p.Step, p.Pause, p.Depth,
		each(p.Landmarks, func(l features.Landmark) landmarkFile { return landmarkFile{l.Time, l.Series, l.Inputs, l.Values} }),
		each(p.Zones, func(z features.Zone) zoneFile { return zoneFile(z) }),
	}
}

func (p planFile) load() features.Plan {
	return features.Plan{
		Inputs:   each(p.Inputs, inputFile.load),
		Channels: each(p.Channels, func(c channelFile) features.Channel { return features.Channel(c) }),
		Filters:  each(p.Filters, func(f filterFile) features.Filter { return features.Filter(f) }),
		Loops:    each(p.Loops, loopFile.load),
		Features: each(p.Features, func(f featureFile) features.Feature { return features.Feature(f) }),
		Group:    p.Group, Weight: p.Weight, Exclude: p.Exclude,
		Timed: p.Timed, Calendar: p.Calendar, Independent: p.Independent,
		Origin: p.Origin, Step: p.Step, Pause: p.Pause, Depth: p.Depth,
		Landmarks: each(p.Landmarks, landmarkFile.load),
		Zones:     each(p.Zones, func(z zoneFile) features.Zone { return features.Zone(z) }),
	}
}
