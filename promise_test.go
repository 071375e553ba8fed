package mercer_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/lab"
)

var (
	plantCount = flag.Uint64("plants", 36, "how many random plants test the promise of the status ok")
	firstPlant = flag.Uint64("first-plant", 0, "the seed of the first of those")
)

// An outcome is how one plant's predictions did on the rows of one kind that are marked ok.
type outcome struct {
	seed                   uint64
	rows, covered, missSum float64 // misses are in the spreads of the plant's values
}

func (o outcome) coverage() float64 { return o.covered / o.rows }

// leastRows is the fewest of a kind on which a plant is judged.
const leastRows = 30

// judgePlant fits a plant's log, and returns an outcome for each kind of row.
func judgePlant(t *testing.T, traits lab.Traits) map[string]outcome {
	t.Helper()
	log, outcomes := traits.Log(), map[string]outcome{}
	var values []float64
	for _, r := range log.Records {
		if !math.IsNaN(r.Value) {
			values = append(values, r.Value)
		}
	}
	spread := stat.StdDev(values, nil)
	var model *mercer.Model
	for _, where := range []string{"gaps", "later"} {
		data, records := openPlant(t, log, where == "later")
		run := mercer.RunOptions{Continues: traits.Sampling == "untimed"}
		if model == nil {
			var err error
			if model, err = mercer.Fit(t.Context(), data, mercer.Options{Targets: []string{"purity"}, Group: "unit"}); err != nil {
				t.Errorf("%+v: %v", traits, err)
				return nil
			}
			run = mercer.RunOptions{State: model.Start()}
		}
		p := oracle.Must(model.Predict(t.Context(), data, run)).Targets[0]
		for i, r := range records {
			if p.Status[i] != mercer.OK || math.IsNaN(r.Value) || r.Label != "" && traits.Fault != "copied labels" {
				continue
			}
			for kind, is := range map[string]bool{"": true, ", at the fault": r.Affected, ", noisy": r.Noisy, ", quiet": traits.Noise == "uneven" && !r.Noisy} {
				if !is {
					continue
				}
				o := outcomes[where+kind]
				o.seed = traits.Seed
				o.rows++
				o.missSum += (p.Value[i] - r.Value) / spread
				if p.Low[i] <= r.Value && r.Value <= p.High[i] {
					o.covered++
				}
				outcomes[where+kind] = o
			}
		}
	}
	maps.DeleteFunc(outcomes, func(_ string, o outcome) bool { return o.rows < leastRows })
	return outcomes
}

const unjudged = "not judged, "

// shortfall names the traits under which the promise is known not to hold, or is "". Such plants are only printed.
func shortfall(traits lab.Traits) string {
	switch {
	case traits.Pattern == "campaigns":
		return "labels in three short campaigns"
	case traits.Pattern == "early" && (traits.Drift == "trend" || traits.Drift == "step"):
		return "a level that moves after the labels end"
	}
	return ""
}

// Of any kind of row, about 90% of those marked ok lie in their 90% interval, and predictions are means.
// One plant's errors depend on each other, so the promise is of the mean over plants: of all, and of those
// with each trait. With -v the test prints every such mean, and the worst seeds.
func TestOKMeansItOnRandomPlants(t *testing.T) {
	groups := map[string][]outcome{}
	for seed := *firstPlant; seed < *firstPlant+*plantCount; seed++ {
		traits := lab.DrawTraits(seed)
		var outcomes map[string]outcome
		t.Run(fmt.Sprint(seed), func(t *testing.T) { outcomes = judgePlant(t, traits) }) // which removes its files
		for kind, o := range outcomes {
			if why := shortfall(traits); why != "" {
				groups[unjudged+why+": "+kind] = append(groups[unjudged+why+": "+kind], o)
				continue
			}
			groups[kind] = append(groups[kind], o)
			for _, name := range traits.Names() {
				if !strings.Contains(kind, ",") || strings.HasSuffix(kind, "fault") && strings.HasPrefix(name, "fault") {
					groups[kind+": "+name] = append(groups[kind+": "+name], o)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		judgeGroup(t, name, groups[name])
	}
}

func judgeGroup(t *testing.T, name string, outcomes []outcome) {
	t.Helper()
	const (
		about, unbiased = 0.05, 0.05 // "about 90%", and "the right total" in spreads of the target
		// Chance is allowed three standard errors. From plant to plant, coverage and bias spread by about so much.
		standardErrors, coverageSpread, biasSpread = 3, 0.12, 0.25
		worst                                      = 3
	)
	slices.SortFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.coverage(), b.coverage()) })
	n := float64(len(outcomes))
	var coverage, bias float64
	var seeds string
	for i, o := range outcomes {
		coverage += o.coverage() / n
		bias += o.missSum / o.rows / n
		if i < worst {
			seeds += fmt.Sprintf(" %d (%.2f)", o.seed, o.coverage())
		}
	}
	chance := standardErrors / math.Sqrt(n)
	isBiased := math.Abs(bias) > unbiased+chance*biasSpread && strings.HasPrefix(name, "gaps") // later, a drift goes on unseen
	isOff := math.Abs(coverage-0.9) > about+chance*coverageSpread
	line := fmt.Sprintf("%-45s %4d plants cover %.2f, with the bias %+.2f; worst seeds:%s", name, len(outcomes), coverage, bias, seeds)
	switch {
	case (isOff || isBiased) && !strings.HasPrefix(name, unjudged):
		t.Error("broken: ", line)
	case testing.Verbose():
		t.Log(line)
	}
}
