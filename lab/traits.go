package lab

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// Traits say how a plant is logged, and what goes wrong with it. [DrawTraits] names each one's choices.
type Traits struct {
	Seed                                   uint64
	Rows, Labels, Units                    int // of each unit; a third as many rows again come later
	Sampling, Pattern, Noise, Drift, Fault string
}

var (
	samplings = []string{"minutes", "ten minutes", "hours", "with pauses", "untimed"}
	patterns  = []string{"scattered", "regular", "campaigns", "early"}
	noises    = []string{"even", "uneven", "heavy-tailed", "persistent"}
	drifts    = []string{"steady", "fouling", "trend", "step"}

	logRows, logLabels = span{1000, 2500}, span{60, 250}
)

// DrawTraits returns those of a seed. Successive seeds take each fault in turn.
func DrawTraits(seed uint64) Traits {
	const plantsPerFleet, fleet = 5, 3
	random := newRandom(seed, traitStream)
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	t := Traits{
		Seed: seed, Rows: int(logRows.draw(random)), Labels: int(logLabels.draw(random)), Units: 1,
		Sampling: pick(samplings), Pattern: pick(patterns), Noise: pick(noises), Drift: pick(drifts),
		Fault: faults[seed%uint64(len(faults))].name,
	}
	if random.IntN(plantsPerFleet) == 0 {
		t.Units = fleet
		t.Rows /= 2
		t.Labels /= 2
	}
	return t
}

// Names lists the traits that are choices.
func (t Traits) Names() []string {
	return []string{"sampling " + t.Sampling, "labels " + t.Pattern, "noise " + t.Noise, "drift " + t.Drift, "fault " + t.Fault, fmt.Sprint("units ", t.Units)}
}

// A Record is one row of a plant's log, with what the log does not show.
type Record struct {
	Time     time.Time
	Unit     int
	Readings []float64 // NaN for a blank
	Label    string    // as the laboratory wrote it, or ""
	// Value is what the laboratory would have measured, or NaN if the plant made nothing.
	Value           float64
	Later           bool // it comes after the rows that are fitted on
	Affected, Noisy bool // by the fault; more than other rows
}

// A Log is a plant's records, unit after unit.
type Log struct {
	Traits
	Records []Record
}

// Log runs the plant. The same traits always give the same log.
func (t Traits) Log() Log {
	l, random := Log{Traits: t}, newRandom(t.Seed, labelStream)
	spoil := faults[slices.IndexFunc(faults, func(f fault) bool { return f.name == t.Fault })].spoil
	for unit := range t.Units {
		u := unitLog{Traits: t, random: random, records: t.run(unit, random)}
		u.labelled = t.sampled(random)
		for _, i := range u.labelled {
			u.label(i)
		}
		spoil(u)
		l.Records = append(l.Records, u.records...)
	}
	return l
}

func (t Traits) step() time.Duration {
	switch t.Sampling {
	case "minutes":
		return time.Minute
	case "hours":
		return time.Hour
	}
	return 10 * time.Minute
}

// run returns a unit's records without labels. Units share the plant's responses, and differ in their level and their inputs.
func (t Traits) run(unit int, random *rand.Rand) []Record {
	const (
		unitLevel, trendSize, stepSize = 0.5, 1.5, 1.5 // in points of purity
		noiseMemory                    = 40
		rowsPerPause, longestPause     = 300, 100
	)
	p, readings := newPlant(t.Seed, t.step()), make([]float64, len(gauges))
	p.random = random
	if t.Drift != "fouling" {
		p.fouling = wander{}
	}
	for range warmUpRows {
		p.advance(readings)
	}
	start, level := time.Date(2024, time.March, 4, 0, 0, 0, 0, time.UTC), unitLevel*float64(unit)
	lasting, stepAt := newWander(random, noiseMemory, 1), t.Rows/4+random.IntN(t.Rows/2)
	records := make([]Record, t.Rows*4/3)
	for i := range records {
		if t.Sampling == "with pauses" && random.IntN(rowsPerPause) == 0 {
			for range random.IntN(longestPause) {
				p.advance(readings)
			}
		}
		r := Record{Time: start.Add(p.clock), Unit: unit, Readings: make([]float64, len(gauges)), Later: i >= t.Rows}
		r.Value = p.advance(r.Readings) + level
		r.Noisy = t.Noise == "uneven" && r.Readings[feedFlow] > gauges[feedFlow].level
		r.Value += p.laboratoryNoise * t.noise(random, r.Noisy, lasting.next(random))
		switch {
		case t.Drift == "trend":
			r.Value -= trendSize * float64(i) / float64(t.Rows)
		case t.Drift == "step" && i >= stepAt:
			r.Value -= stepSize
		}
		for j, g := range gauges {
			r.Readings[j] = math.Round(r.Readings[j]*math.Pow10(g.decimals)) / math.Pow10(g.decimals)
		}
		records[i] = r
	}
	return records
}

// noise returns a label's, in units of the laboratory's usual.
func (t Traits) noise(random *rand.Rand, noisy bool, lasting float64) float64 {
	const louder, labelsPerLoud = 5, 15
	white := random.NormFloat64()
	switch {
	case noisy, t.Noise == "heavy-tailed" && random.IntN(labelsPerLoud) == 0:
		return louder * white
	case t.Noise == "persistent":
		return white + 2*lasting
	}
	return white
}

// sampled lists the rows that have labels, in order.
func (t Traits) sampled(random *rand.Rand) (rows []int) {
	const campaigns = 3
	switch t.Pattern {
	case "scattered":
		rows = random.Perm(t.Rows)[:t.Labels]
	case "early":
		rows = random.Perm(t.Rows / 2)[:t.Labels]
	case "regular":
		for i := 0; i < t.Rows; i += t.Rows / t.Labels {
			rows = append(rows, i)
		}
	case "campaigns":
		part, length := t.Rows/campaigns, t.Labels/campaigns
		for k := range campaigns {
			first := k*part + random.IntN(part-length)
			for i := range length {
				rows = append(rows, first+i)
			}
		}
	}
	slices.Sort(rows)
	return rows
}

// CSV returns the rows that are fitted on, or the later ones, and their records. The target is purity.
func (l Log) CSV(later bool) (text []byte, records []Record) {
	timed := l.Sampling != "untimed"
	if timed {
		text = append(text, "time,"...)
	}
	text = append(text, "unit,"...)
	for _, g := range gauges {
		text = append(text, g.name+","...)
	}
	text = append(text, "purity\n"...)
	for _, r := range l.Records {
		if r.Later != later {
			continue
		}
		if timed {
			text = append(r.Time.AppendFormat(text, time.DateTime), ',')
		}
		text = append(strconv.AppendInt(append(text, 'u'), int64(r.Unit), 10), ',')
		for j, v := range r.Readings {
			text = append(gauges[j].appendCell(text, v), ',')
		}
		text = append(text, r.Label+"\n"...)
		records = append(records, r)
	}
	return text, records
}
