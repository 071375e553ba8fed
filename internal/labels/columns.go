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
	sides      []Side
	open       map[int]*Composite // by series
	closed     *Composite         // at the last row
}

// Bind finds the targets and the weight, which may be "", in a table. Without the weight's column, each row has 1.
func Bind(schema *table.Schema, targets []string, weight string) (*Columns, error) {
	c := &Columns{weight: -1, weightName: weight, values: make([]float64, len(targets)), sides: make([]Side, len(targets)), open: map[int]*Composite{}}
	found, columns := false, features.NewFinder(schema)
	for _, name := range targets {
		j, lacking := columns.Find(name)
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

// Offer returns a row's labels and weight. A blank weight is 1 on an unlabelled row.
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

// Qualifier returns the flags of a row's cell of a target.
func (c *Columns) Qualifier(b *table.Batch, i, target int) table.Qualifier {
	if c.Targets[target] < 0 {
		return 0
	}
	return b.Columns[c.Targets[target]].Qualifier(i)
}

// Qualifiers returns the flags that any of a row's targets has.
func (c *Columns) Qualifiers(b *table.Batch, i int) (all table.Qualifier) {
	for t := range c.Targets {
		all |= c.Qualifier(b, i, t)
	}
	return all
}

// Limit returns a row's label of a target, which for a bound is its limit, and its side.
func (c *Columns) Limit(b *table.Batch, i, target int) (float64, Side) {
	if c.Targets[target] < 0 {
		return math.NaN(), At
	}
	return b.Columns[c.Targets[target]].Limit(i), sideOf(c.Qualifier(b, i, target))
}

// Bounding returns the offer of a row with its bounds as such. They last until the next call.
func (c *Columns) Bounding(o Offer, b *table.Batch, i int) Offer {
	for t := range o.Values {
		o.Values[t], c.sides[t] = c.Limit(b, i, t)
		if c.sides[t] != At {
			o.Sides = c.sides
		}
	}
	return o
}

// Pass offers a row to a gate with its numbers as they stand, and returns the verdict and the row's weight.
func (c *Columns) Pass(g *Gate, row features.Row) (Verdict, float64, error) {
	offer, err := c.Offer(row)
	if err != nil {
		return Blank, 0, err
	}
	verdict, err := g.Judge(offer)
	return verdict, offer.Weight, err
}

// take is Pass for every row that a reader goes through, with the bounds and composites among their
// labels. A composite whose first row it has not seen is a blank.
func (c *Columns) take(g *Gate, policy Policy, r *features.Reader, row features.Row) (Verdict, Offer, error) {
	offer, err := c.Offer(row)
	if err != nil {
		return Blank, offer, err
	}
	if policy.Screens {
		offer = c.Bounding(offer, row.Batch, row.Index)
	}
	c.closed = nil
	if q := c.Qualifier(row.Batch, row.Index, 0); q&table.InSpan != 0 && !c.compose(q, r, row) {
		for t := range offer.Values {
			offer.Values[t] = math.NaN()
		}
	}
	verdict, err := g.Judge(offer)
	return verdict, offer, err
}

// compose adds a row to its series' composite, and reports false if that ends there without having begun.
func (c *Columns) compose(q table.Qualifier, r *features.Reader, row features.Row) bool {
	if q&table.Opens != 0 {
		c.open[row.Series] = new(Composite)
	}
	composite := c.open[row.Series]
	if composite != nil && !row.Excluded {
		composite.Add(r)
		r.Cover()
	}
	if q&table.Closes == 0 {
		return true
	}
	c.closed = composite
	delete(c.open, row.Series)
	return composite != nil
}

// features writes the features of the last label that was taken, and returns [features.Reader.Unknown] for them.
func (c *Columns) features(r *features.Reader, x []float64) (unknown []float64) {
	if c.closed != nil {
		return c.closed.Mean(x)
	}
	r.Features(x)
	return r.Unknown()
}
