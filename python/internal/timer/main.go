// Command timer is the Go side of bench/python_speed.py. It reads a table with the target y, and for
// each line of its input, which holds mercer.Options as JSON, prints the seconds of a fit and of a prediction.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	data := must(table.Collect(ctx, must(table.Open(ctx, os.Args[1:], table.Options{}))))
	for requests := json.NewDecoder(os.Stdin); requests.More(); {
		var options mercer.Options
		if err := requests.Decode(&options); err != nil {
			log.Fatal(err)
		}
		start := time.Now()
		model := must(mercer.Fit(ctx, data, options))
		fitted := time.Now()
		must(model.Predict(ctx, data, mercer.RunOptions{}))
		fmt.Println(fitted.Sub(start).Seconds(), time.Since(fitted).Seconds())
	}
}
