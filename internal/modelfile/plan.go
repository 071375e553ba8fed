package modelfile

import (
	"github.com/mercer/mercer/internal/features"
)

type planFile struct {
	Inputs      []inputFile   `json:"inputs"`
	Channels    []channelFile `json:"channels"`
	Filters     []filterFile  `json:"filters,omitempty"`
	Features    []featureFile `json:"features"`
	Group       string        `json:"group,omitempty"`
	Weight      string        `json:"weight,omitempty"`
	Exclude     []string      `json:"exclude,omitempty"`
	Timed       bool          `json:"timed"`
	Calendar    bool          `json:"calendar"`
	Independent bool          `json:"independent"`
	Origin      int64         `json:"origin"`
	Step        float64       `json:"step"`
	Pause       float64       `json:"pause"`
	Depth       int           `json:"depth"`
}

type inputFile struct {
	Name              string   `json:"name"`
	Levels            []string `json:"levels,omitempty"`
	CorrelationLength float64  `json:"correlation_length"`
	StaleAfter        float64  `json:"stale_after"`
	StuckAfter        int      `json:"stuck_after,omitempty"`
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
}

type featureFile struct {
	Name   string        `json:"name"`
	Kind   features.Kind `json:"kind"`
	A      int           `json:"a"`
	B      int           `json:"b"`
	Period float64       `json:"period,omitempty"`
	Phase  float64       `json:"phase,omitempty"`
	Scale  float64       `json:"scale"`
	Squash float64       `json:"squash,omitempty"`
}

func savePlan(p features.Plan) planFile {
	return planFile{
		each(p.Inputs, func(i features.Input) inputFile { return inputFile(i) }),
		each(p.Channels, func(c features.Channel) channelFile { return channelFile(c) }),
		each(p.Filters, func(f features.Filter) filterFile { return filterFile(f) }),
		each(p.Features, func(f features.Feature) featureFile { return featureFile(f) }),
		p.Group, p.Weight, p.Exclude, p.Timed, p.Calendar, p.Independent, p.Origin, p.Step, p.Pause, p.Depth,
	}
}

func (p planFile) load() features.Plan {
	return features.Plan{
		Inputs:   each(p.Inputs, func(i inputFile) features.Input { return features.Input(i) }),
		Channels: each(p.Channels, func(c channelFile) features.Channel { return features.Channel(c) }),
		Filters:  each(p.Filters, func(f filterFile) features.Filter { return features.Filter(f) }),
		Features: each(p.Features, func(f featureFile) features.Feature { return features.Feature(f) }),
		Group:    p.Group, Weight: p.Weight, Exclude: p.Exclude,
		Timed: p.Timed, Calendar: p.Calendar, Independent: p.Independent,
		Origin: p.Origin, Step: p.Step, Pause: p.Pause, Depth: p.Depth,
	}
}
