package table_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/mercer/mercer/table"
)

func ExampleAnnotate() {
	ctx := context.Background()
	export := strings.NewReader("Date;Time;temp\n14.03.2024;01:00;21,5\n14.03.2024;00:00;Bad\n13.03.2024;23:00;20\n")
	file, err := table.Open(ctx, []string{"-"}, table.Options{Stdin: export})
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	err = table.Annotate(ctx, file, table.Destination{}, table.Annotation{
		KeepAll: true,
		Add:     []table.Column{{Name: "kelvin", Type: table.Number}},
		Compute: func(b *table.Batch) ([]table.Cells, error) {
			kelvin := make([]float64, b.Len)
			for i, celsius := range b.Columns[2].Numbers {
				kelvin[i] = celsius + 273.15
			}
			return []table.Cells{{Numbers: kelvin}}, nil
		},
	})
	fmt.Println(file.Schema().TimeName(), err)
	// Output:
	// Date;Time;temp;kelvin
	// 14.03.2024;01:00;21,5;294,65
	// 14.03.2024;00:00;Bad;
	// 13.03.2024;23:00;20;293,15
	// Date + Time <nil>
}
