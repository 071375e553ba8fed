package labels

import (
	"math"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Columns read offers from one table.
type Columns struct {
	Targets []int // places in the table, with −1 for one that it lacks
	// Lacking, unless the table has some target, says which it lacks.
	Lacking error

	weight     int
	weightName string
	values     []float64
}

// Bind finds the targets and the weight, which may be "", in a table. Without the weight's column, each row has 1.
func Bind(schema *table.Schema, targets []string, weight string) (*Columns, error) {
	c := &Columns{weight: -1, weightName: weight, values: make([]float64, len(targets))}
	found := false
	for _, name := range targets {
		j, lacking := schema.Find(name)
		if err := checkNumbers(schema, j); err != nil {
			return nil, err
		}
		c.Targets = append(c.Targets, j)
		c.Lacking = lacking
		found = found || lacking == nil
	}
	if found {
		c.Lacking = nil
	}
	if weight != "" {
		c.weight, _ = schema.Find(weight)
	}
	return c, checkNumbers(schema, c.weight)
}

func checkNumbers(schema *table.Schema, j int) error {
	if j >= 0 && !schema.Columns[j].Type.HoldsNumbers() {
		return note.Fail(note.BadData, "column {column:quoted} holds words, not numbers", schema.Columns[j].Name)
	}
	return nil
}

// Values returns a row's value of each target, which last until the next call, and whether it has any.
func (c *Columns) Values(b *table.Batch, i int) (values []float64, labelled bool) {
	for t, j := range c.Targets {
		c.values[t] = math.NaN()
		if j >= 0 {
			c.values[t] = b.Columns[j].Numbers[i]
		}
		labelled = labelled || !math.IsNaN(c.values[t])
	}
	return c.values, labelled
}

// mostWeight keeps sums of weights, and their squares, finite.
const mostWeight = 1e100

// Offer returns a row's. A blank weight is 1 on an unlabelled row.
func (c *Columns) Offer(row features.Row) (Offer, error) {
	values, labelled := c.Values(row.Batch, row.Index)
	offer := Offer{Values: values, Weight: 1, Flags: row.Flags}
	if c.weight < 0 || row.Excluded {
		return offer, nil
	}
	switch w := row.Batch.Columns[c.weight].Numbers[row.Index]; {
	case math.IsNaN(w) && !labelled:
	case w > mostWeight:
		return offer, note.Fail(note.BadData, "{where}: column {column:quoted}: a weight above 1e100 is too large; only their ratios matter", row.Batch.Where(row.Index), c.weightName)
	case !(w >= 0):
		return offer, note.Fail(note.BadData, "{where}: column {column:quoted}: a labelled row's weight is blank or negative; give 0 or more", row.Batch.Where(row.Index), c.weightName)
	default:
		offer.Weight = w
	}
	return offer, nil
}

// Pass offers a row to a gate, and returns the verdict and the row's weight.
func (c *Columns) Pass(g *Gate, row features.Row) (Verdict, float64, error) {
	offer, err := c.Offer(row)
	if err != nil {
		return Blank, 0, err
	}
	verdict, err := g.Judge(offer)
	return verdict, offer.Weight, err
}
