package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// riverFile is a gauging station whose nitrate probe fails now and then. Storm water dilutes
// the nitrate at once, and drainage from the fields raises it over the next days.
func riverFile() *file {
	const (
		step         = 2 * time.Hour
		stormChance  = 0.012 // in a step
		failedCode   = -9999
		gramsInTonne = 1e6
	)
	var (
		river = newFile("river.csv", "time,flow,conductivity,water_temp,nitrate")

		random          = rand.New(rand.NewPCG(1, 2))
		warmth, unknown = wander(random, 60), wander(random, 80)
		rain, quick     float64 // m³/s, as is the next
		drainage        = 1.0
		tonnes          = map[time.Month]float64{}
	)
	for t := date(time.April, 1); t.Before(date(time.July, 1)); t = t.Add(step) {
		rain *= 0.6
		if random.Float64() < stormChance {
			rain += 3 + 9*random.Float64()
		}
		quick = 0.85*quick + 0.4*rain
		drainage = 0.985*drainage + 0.02*quick
		flow := 2 + drainage + quick
		stormShare := quick / flow
		temperature := 13 + 1.2*daily(t, 16) + 1.5*warmth()
		conductivity := 480*(1-0.6*stormShare) + 6*random.NormFloat64()
		nitrate := (2*2.5+7*drainage+1.2*quick)/flow - 0.04*(temperature-13) + 0.08*unknown()
		tonnes[t.Month()] += nitrate * flow * step.Seconds() / gramsInTonne

		reading := fmt.Sprintf("%.2f", nitrate+0.04*random.NormFloat64())
		switch {
		case during(t, date(time.June, 20), 2*day): // the station has no power
			continue
		case during(t, date(time.May, 6), 18*day): // the probe is away for repair
			reading = ""
		case during(t, date(time.April, 10), 3*day), during(t, date(time.June, 5), 5*day):
			reading = fmt.Sprint(failedCode)
		}
		river.add(t, "%.2f,%.0f,%.1f,%s", flow, conductivity, temperature, reading)
	}
	for month := time.April; month <= time.June; month++ {
		fmt.Printf("The true nitrate load in %s is %.1f t.\n", month, tonnes[month])
	}
	return river
}
