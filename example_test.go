package mercer_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/table"
)

// Fill the blanks of a simulated plant's log.
func ExampleFill() {
	ctx := context.Background()
	data, err := table.Open(ctx, []string{"examples/plant.csv"}, table.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer data.Close()
	model, err := mercer.Fill(ctx, data, table.Destination{Writer: io.Discard}, mercer.Options{Targets: []string{"purity"}})
	if err != nil {
		log.Panic(err)
	}
	purity := model.Summary().Targets[0]
	fmt.Println(purity.Labelled, "labels; better than the mean:", *purity.Error.Later < *purity.Error.Baseline)
	// Output: 150 labels; better than the mean: true
}

// Both papers' estimators on plain numbers. NaN marks an unlabelled row.
func ExampleFit() {
	ctx, blank := context.Background(), math.NaN()
	data, _ := mercer.Arrays([]float64{0, 1, 2, 3, 4, 5}, 1, []float64{0, blank, 4, blank, 16, 25})
	at, _ := mercer.Arrays([]float64{3}, 1, nil)
	for _, method := range []mercer.Method{mercer.Ridge, mercer.Semi} {
		model, err := mercer.Fit(ctx, data, mercer.Options{Method: method, Kernel: kernel.Gaussian(3), Lambdas: []float64{1e-3}, Raw: true})
		if err != nil {
			log.Panic(err)
		}
		predictions, err := model.Predict(ctx, at, mercer.RunOptions{})
		if err != nil {
			log.Panic(err)
		}
		fmt.Printf("%s: %.1f\n", method, predictions.Targets[0].Value[0])
	}
	// Output:
	// ridge: 9.1
	// semi: 7.3
}
