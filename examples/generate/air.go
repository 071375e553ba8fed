package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// airFiles follows a low-cost optical sensor of PM2.5 that stands beside a reference
// instrument, is moved to another site, and comes back. It reads high in damp air.
func airFiles() []*file {
	const (
		header      = "time,pm_raw,humidity,temperature"
		sensitivity = 1.3  // of the sensor, in dry air
		swelling    = 0.25 // how readily the particles take up water
		fieldShare  = 1.15 // the other site's PM2.5, over the station's
		smoke       = 90   // µg/m³ that a fire adds there for some hours
	)
	var (
		before    = newFile("air_before.csv", header)
		field     = newFile("air_field.csv", header)
		after     = newFile("air_after.csv", header)
		reference = newFile("air_reference.csv", "time,pm25")

		start, moved, back, end = date(time.March, 1), date(time.March, 29), date(time.April, 12), date(time.April, 22)
		fire                    = date(time.April, 6).Add(17 * time.Hour)

		random                  = rand.New(rand.NewPCG(1, 1))
		pollution, warmth, damp = wander(random, 20), wander(random, 50), wander(random, 20)
		kindOfDust              = wander(random, 30) // which no sensor reads
		fieldSum, fieldRows     float64
	)
	for t := start; t.Before(end); t = t.Add(time.Hour) {
		temperature := 10 + 4*daily(t, 15) + 3*warmth()
		humidity := 30 + 65/(1+math.Exp(0.8*daily(t, 15)-damp()-0.4))
		pm := 12 * math.Exp(0.5*pollution()+0.12*daily(t, 8))

		sensor := after
		if t.Before(moved) {
			sensor = before
		} else if t.Before(back) {
			sensor = field
		}
		if sensor == field {
			pm *= fieldShare
			if during(t, fire, 6*time.Hour) {
				pm += smoke
			}
			fieldSum += pm
			fieldRows++
		} else {
			reference.add(t, "%.1f", pm+0.7*random.NormFloat64())
		}
		growth := 1 + swelling*humidity/(103-humidity)
		raw := sensitivity * pm * growth * math.Exp(0.04*kindOfDust()+0.04*random.NormFloat64())
		sensor.add(t, "%.1f,%.0f,%.1f", raw, humidity, temperature)
	}
	fmt.Printf("The true mean PM2.5 in the field is %.1f µg/m³.\n", fieldSum/fieldRows)
	return []*file{before, field, after, reference}
}
