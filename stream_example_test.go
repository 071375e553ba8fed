package mercer_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/mercer/mercer"
)

func ExampleModel_NewStream() {
	// A simulated sensor, and what it measures.
	sensor := func(i int) float64 { return math.Sin(float64(i) / 5) }
	var x, y []float64
	for i := range 200 {
		x, y = append(x, sensor(i)), append(y, 10+2*sensor(i)+0.1*math.Cos(float64(i*i)))
	}
	data, err := mercer.Arrays(x, 1, y)
	if err != nil {
		log.Fatal(err)
	}
	model, err := mercer.Fit(context.Background(), data, mercer.Options{})
	if err != nil {
		log.Fatal(err)
	}

	stream, err := model.NewStream(mercer.StreamOptions{RunOptions: mercer.RunOptions{Continues: true}})
	if err != nil {
		log.Fatal(err)
	}
	row := mercer.Row{Numbers: make([]float64, len(stream.Columns()))}
	for i := 200; i <= 400; i++ {
		row.Numbers[0] = sensor(i)
		estimates, err := stream.Predict(row)
		if err != nil {
			log.Fatal(err)
		}
		if i%200 == 0 {
			fmt.Printf("row %d: %.1f above the old relation\n", i, math.Abs(estimates[0].Value-10-2*sensor(i)))
		}
		// The plant now runs 0.5 higher, and the lab reports on every tenth row, five rows late.
		if i%10 == 5 {
			if err := stream.Label(mercer.Label{Ago: 5, Value: 10.5 + 2*sensor(i-5)}); err != nil {
				log.Fatal(err)
			}
		}
	}
	// Output:
	// row 200: 0.0 above the old relation
	// row 400: 0.5 above the old relation
}
