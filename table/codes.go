package table

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
)

// conventionalCodes are the numbers that loggers and archives write for a missing value.
var conventionalCodes = []float64{
	-99, -99.9, -99.99, -200, -999, -999.25, -999.9, -999.99, -999.999, -6999, -7999, -8888, -9999, -9999.9, -9999.99,
	-32767, -32768, -99999, -999999, -9999999, -1e30, -9.9e37, -3.4028235e38,
	99, 99.9, 99.99, 999, 999.9, 999.99, 6999, 7999, 9999, 9999.9, 9999.99,
	32767, 65535, 99999, 999999, 9999999, 1e20, 1e30, 9.96921e36, 9.9e37, 9.91e37, 3.4028235e38,
}

// codeFilter has the bit of each conventional code set, so that most numbers need no search.
var codeFilter = func() (filter [64]uint64) {
	for _, code := range conventionalCodes {
		bit := codeHash(code)
		filter[bit/64] |= 1 << (bit % 64)
	}
	return filter
}()

func codeHash(x float64) uint64 { return math.Float64bits(x) * 0x9e3779b97f4a7c15 >> 52 }

func mayBeConventional(x float64) bool {
	bit := codeHash(x)
	return codeFilter[bit/64]>>(bit%64)&1 != 0
}

func isConventional(x float64) bool { return slices.Contains(conventionalCodes, x) }

// declares reports whether a word is one of the column's codes.
func (c *Column) declares(w *word) bool {
	return w.meaning == senseNumber && slices.Contains(c.Missing, w.value) ||
		slices.ContainsFunc(c.MissingWords, func(code string) bool { return strings.EqualFold(code, w.cell) })
}

func blankCodes(b *Batch, schema *Schema) {
	for j, column := range schema.Columns {
		numbers := b.Columns[j].Numbers
		for _, code := range column.Missing {
			for i, x := range numbers {
				if x == code {
					numbers[i] = math.NaN()
				}
			}
		}
	}
}

// declareCodes applies [Options.Missing].
func (p *plan) declareCodes(declarations []string) error {
	for _, declaration := range declarations {
		code, lo, hi := declaration, 0, len(p.schema.Columns)
		if cut := strings.LastIndexByte(declaration, '='); cut >= 0 {
			j, err := p.schema.Find(declaration[:cut])
			if err != nil {
				return &OptionError{"missing", declaration, err.Error()}
			}
			code, lo, hi = declaration[cut+1:], j, j+1
		}
		if code = strings.TrimSpace(code); code == "" {
			return &OptionError{"missing", declaration, `give CODE, COLUMN=CODE or "none"`}
		}
		x, _, isNumber := numparse.Parse([]byte(code), p.parts[0].comma)
		for j := lo; j < hi; j++ {
			switch column := &p.schema.Columns[j]; {
			case column.Type == Time:
			case code == none:
				p.seeksCodes[j] = false
			case !isNumber:
				column.MissingWords = append(slices.Clip(column.MissingWords), code)
			case !slices.Contains(column.Missing, x):
				column.Missing = append(slices.Clip(column.Missing), x)
			}
		}
	}
	return nil
}

// findCodes adds to the schema the conventional numbers that stand for missing values: those that
// repeat far from the rest of their column, and those that another column has shown to.
func (p *plan) findCodes(seen *tally) {
	shown := map[float64]int64{} // the fewest times that each occurs in a column that shows it
	p.judgeCodes(seen, nil, func(code float64, n int64, others interval) bool {
		if n < 2 || !others.standsApart(code) {
			return false
		}
		shown[code] = min(n, cmp.Or(shown[code], n))
		return true
	})
	p.judgeCodes(seen, slices.Collect(maps.Keys(shown)), func(code float64, n int64, others interval) bool {
		switch {
		case shown[code] == 0:
			return false
		case n == 0: // remembered for the rows to come
			return !isPercentage(code) && others.standsApart(code)
		case isPercentage(code):
			return others.distance(code) > others.width()/4
		}
		return others.distance(code) > others.width()/20 || code < 0 && n >= max(5, shown[code]/2) && !others.empty()
	})
}

// judgeCodes tries each column's candidates from the nearest to the farthest. One that is not a
// code counts among the other values for the next.
func (p *plan) judgeCodes(seen *tally, extra []float64, isCode func(code float64, n int64, others interval) bool) {
	for j := range p.schema.Columns {
		column, c := &p.schema.Columns[j], &seen.columns[j]
		if !p.seeksCodes[j] || column.Type != Number {
			continue
		}
		others := interval{c.min, c.max}
		candidates := slices.AppendSeq(slices.Clone(extra), maps.Keys(c.codes))
		slices.SortFunc(candidates, func(a, b float64) int {
			return cmp.Or(cmp.Compare(others.distance(a), others.distance(b)), cmp.Compare(math.Abs(a), math.Abs(b)), cmp.Compare(a, b))
		})
		for _, code := range slices.Compact(candidates) {
			switch {
			case slices.Contains(column.Missing, code):
			case isCode(code, c.codes[code], others):
				column.Missing = append(slices.Clip(column.Missing), code)
			case c.codes[code] > 0:
				others = others.with(code)
			}
		}
	}
}

// An interval spans a column's values.
type interval struct{ lo, hi float64 }

func (v interval) empty() bool                { return v.lo > v.hi }
func (v interval) width() float64             { return max(0, v.hi-v.lo) }
func (v interval) with(x float64) interval    { return interval{min(v.lo, x), max(v.hi, x)} }
func (v interval) distance(x float64) float64 { return max(0, v.lo-x, x-v.hi) }

func (v interval) standsApart(code float64) bool {
	switch {
	case v.width() == 0: // such as a valve that is at 0 or 99
		return math.Abs(code) >= 999
	case isPercentage(code):
		return v.distance(code) > v.width() && v.hi < 80
	}
	return code < 0 && v.lo >= 0 || v.distance(code) > v.width()/2 && v.distance(code) > math.Abs(code)/10
}

func isPercentage(code float64) bool { return 99 <= code && code < 100 }

// values returns the span and the number of a column's values, without its codes.
func (c *columnTally) values(column *Column) (span interval, n int64) {
	span, n = interval{c.min, c.max}, c.senses[senseNumber]+c.senses[senseLimit]
	for code, count := range c.codes {
		if slices.Contains(column.Missing, code) {
			n -= count
		} else {
			span = span.with(code)
		}
	}
	return span, n
}
