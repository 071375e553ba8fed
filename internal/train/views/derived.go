package views

import (
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// columnsOf returns, for each filter that some rows have as a feature, its place among the plan's.
func (b *Bank) columnsOf(names []string) map[features.Filter]int {
	places := map[features.Filter]int{}
	for i, f := range b.Plan.Features {
		if features.Column(i) < len(names) && f.Name == names[features.Column(i)] && f.Kind == features.Signal && f.B < 0 {
			places[b.Plan.Filter(f.A)] = i
		}
	}
	return places
}

// signalIn returns the signal behind feature i on a row.
func (b *Bank) signalIn(row []float64, i int) float64 {
	f := &b.Plan.Features[i]
	return unsquashed(f, row[features.Column(i)]) / f.Scale
}

// signalsOf returns the signals behind some of the plan's features on the rows x, with a row for each feature.
func (b *Bank) signalsOf(x linalg.Rows[float64], which []int) linalg.Rows[float64] {
	const band = 64 // rows that stay in cache
	values := linalg.NewRows[float64](len(which), x.Count)
	for lo := 0; lo < x.Count; lo += band {
		for k, i := range which {
			signal := values.Row(k)
			for r := lo; r < min(lo+band, x.Count); r++ {
				signal[r] = b.signalIn(x.Row(r), i)
			}
		}
	}
	return values
}

// channelPlaces returns, for each channel, which feature it is among columns with the given names.
func (b *Bank) channelPlaces(names []string) []int {
	places, which := b.columnsOf(names), make([]int, len(b.Plan.Channels))
	for c := range which {
		which[c] = places[features.Filter{Channel: c}]
	}
	return which
}

// channelsOf returns the channels of some rows whose columns have the given names, with a row for each channel.
func (b *Bank) channelsOf(x linalg.Rows[float64], names []string) linalg.Rows[float64] {
	return b.signalsOf(x, b.channelPlaces(names))
}

// Derive gives the plan the features that the inputs' own distribution calls for: bends and principal
// directions. They come from labelled and blank rows alike.
func (b *Bank) Derive(team parallel.Team, names []string, labelled, blank linalg.Rows[float64]) error {
	const mostRows = 4000
	if len(b.Plan.Channels) == 0 || b.held || b.dependence.Inputs && len(b.Plan.Channels) < leastMixed {
		return nil
	}
	taken := linalg.Spread(labelled.Count, mostRows)
	sample := func(most int) linalg.Rows[float64] {
		which := linalg.Spread(len(taken)+blank.Count, most)
		x := linalg.NewRows[float64](len(which), labelled.Length)
		for i, k := range which {
			if k < len(taken) {
				copy(x.Row(i), labelled.Row(taken[k]))
			} else {
				copy(x.Row(i), blank.Row(k-len(taken)))
			}
		}
		return b.channelsOf(x, names)
	}
	if err := b.addDirections(team, sample(mostMixRows)); err != nil || b.areSpectra() || b.dependence.Inputs {
		return err
	}
	b.addBends(sample(len(taken) + blank.Count))
	return nil
}

// mayBeSpectra reports inputs that do not persist, and are more than a plant's table has. They get no lags.
func (b *Bank) mayBeSpectra() bool {
	const mostInTable = 256
	return len(b.Plan.Channels) > mostInTable && !b.dependence.Inputs
}

// areSpectra reports channels that are so many, and so alike, that their principal directions replace them.
func (b *Bank) areSpectra() bool {
	return len(b.Plan.Channels) > mostRemembered && b.named(directionPrefix) != nil
}

// named lists the plan's features whose names start so.
func (b *Bank) named(prefix string) (names []string) {
	for _, name := range b.Plan.FeatureNames() {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names
}

// widened returns a set with the bends and directions that its rows lack, as the next reading will have
// them, and the names of its columns.
func (b *Bank) widened(set *labels.Set, names []string) (*labels.Set, []string) {
	added := slices.DeleteFunc(slices.Clone(b.Plan.Features[len(names)-features.Column(0):]), func(f features.Feature) bool {
		return f.Kind != features.Bent && !strings.HasPrefix(f.Name, directionPrefix)
	})
	if len(added) == 0 {
		return set, names
	}
	wider, places, channels := *set, b.channelPlaces(names), make([]float64, len(b.Plan.Channels))
	wider.X = linalg.NewRows[float64](set.Len(), len(names)+len(added))
	for i := range set.Len() {
		row := wider.X.Row(i)
		copy(row, set.X.Row(i))
		for c, place := range places {
			channels[c] = b.signalIn(row, place)
		}
		for k := range added {
			row[len(names)+k] = added[k].Shaped(added[k].Of(channels))
		}
	}
	for _, f := range added {
		names = append(slices.Clip(names), f.Name)
	}
	return &wider, names
}

// IsPlain reports a feature of the plain view that is an input as it stands.
func IsPlain(f features.Feature) bool { return strings.HasPrefix(f.Name, nowPrefix) }
