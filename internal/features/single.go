package features

import (
	"math"
	"slices"

	"github.com/mercer/mercer/table"
)

// Inputs writes the raw inputs of one row of a batch. Unlike [Decoder.Rows] it changes no memory, so the row can still be refused.
func (d *Decoder) Inputs(dst []float64, b *table.Batch, i int) {
	for j, index := range d.InputColumns {
		switch column := &b.Columns[index]; {
		case d.Plan.Inputs[j].Levels != nil:
			dst[j] = d.Level(j, column.Word(i))
		case d.codes != nil && slices.Contains(d.codes[j], column.Numbers[i]):
			dst[j] = math.NaN()
		default:
			dst[j] = column.Numbers[i]
		}
	}
}

// StepsAt returns the time that [Reader.Stamp] gives to a row of a table, whose times may have zones.
func (p *Plan) StepsAt(unixNano, wall int64, zoned bool) float64 {
	if len(p.Zones) > 0 {
		reader := Reader{Plan: p, local: !zoned}
		unixNano, _ = reader.rezone(unixNano, wall)
	}
	return p.Steps(unixNano)
}
