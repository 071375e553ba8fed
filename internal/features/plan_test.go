package features

import "testing"

func identifiedPlan() *Plan {
	return &Plan{
		Inputs:   []Input{{Name: "flow", CorrelationLength: 2.5, StaleAfter: 4, StuckAfter: 30}, {Name: "mode", Levels: []string{"off", "on"}}},
		Channels: []Channel{{Centre: 1.5, Scale: 0.25}, {Input: 1, Scale: 1}},
		Filters:  []Filter{{HalfLife: 6}, {Channel: 1, Delay: 3}},
		Origin:   1741824000000000000, Step: 6e11, Depth: 4,
	}
}

// Saved states hold the identity, so another value would orphan them all. The first release gives this one.
func TestIdentityIsPinned(t *testing.T) {
	const released uint64 = 9078272451224242785
	if got := identifiedPlan().Identity(); got != released {
		t.Errorf("the identity is %d, want %d", got, released)
	}
}

func TestIdentityFollowsOnlyWhatAMemoryDependsOn(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*Plan)
		same   bool
	}{
		"an input's name":   {func(p *Plan) { p.Inputs[0].Name = "heat" }, false},
		"a half-life":       {func(p *Plan) { p.Filters[0].HalfLife = 7 }, false},
		"a channel's scale": {func(p *Plan) { p.Channels[0].Scale = 2 }, false},
		"a labelled range":  {func(p *Plan) { p.Channels[0].High = 9 }, true},
		"a feature":         {func(p *Plan) { p.Features = []Feature{{Kind: Clock}} }, true},
	} {
		changed := identifiedPlan()
		test.change(changed)
		if same := changed.Identity() == identifiedPlan().Identity(); same != test.same {
			t.Errorf("after a change of %s, the identity is the same: %v", name, same)
		}
	}
}
