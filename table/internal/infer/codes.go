package infer

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/tally"
)

// declareCodes applies the option Missing.
func (p *Plan) declareCodes() error {
	for _, declaration := range p.Settings.Missing {
		code := declaration
		lo, hi := 0, len(p.Schema.Columns)
		if cut := strings.LastIndexByte(declaration, '='); cut >= 0 {
			j, err := p.Schema.Find(declaration[:cut])
			if err != nil {
				p.UnknownCode = frame.BadOptionFor("Missing", declaration, err)
				continue
			}
			code = declaration[cut+1:]
			lo, hi = j, j+1
		}
		code = strings.TrimSpace(code)
		if code == "" {
			return frame.BadOption("Missing", declaration, `give CODE, COLUMN=CODE or "none"`)
		}
		for j := lo; j < hi; j++ {
			p.declareCode(j, code)
		}
	}
	return nil
}

// declareCode copies the lists that it adds to, since they may be the model's.
func (p *Plan) declareCode(j int, code string) {
	x, _, isNumber := numparse.Parse([]byte(code), p.Parts[0].Comma)
	switch column := &p.Schema.Columns[j]; {
	case column.Type == frame.Time:
	case code == settings.None:
		p.seeksCodes[j] = false
	case !isNumber:
		column.MissingWords = append(slices.Clip(column.MissingWords), code)
	case !slices.Contains(column.Missing, x):
		column.Missing = append(slices.Clip(column.Missing), x)
	}
}

// Once one column has shown a number to be a code, another needs less evidence.
const (
	// A code lies outside the other values by their width over these. 99 is often a true percentage.
	widthsPerGap           = 20
	widthsPerPercentageGap = 4
	// leastNegatives is how often a negative code must occur to count even among the other values.
	leastNegatives = 5
)

// findCodes adds to the schema the conventional numbers that stand for missing values: those that
// repeat far from the rest of their column, and those that another column has shown to.
func (p *Plan) findCodes(seen *tally.Tally) {
	shown := map[float64]int64{} // the fewest times that each occurs in a column that shows it
	p.judgeCodes(seen, nil, func(code float64, n int64, others tally.Interval) bool {
		if n < 2 || !standsApart(code, others) {
			return false
		}
		shown[code] = min(n, cmp.Or(shown[code], n))
		return true
	})
	p.judgeCodes(seen, slices.Collect(maps.Keys(shown)), func(code float64, n int64, others tally.Interval) bool {
		switch {
		case shown[code] == 0:
			return false
		case n == 0: // remembered for the rows to come
			return !isPercentage(code) && standsApart(code, others)
		case isPercentage(code):
			return others.Distance(code) > others.Width()/widthsPerPercentageGap
		}
		isAsFrequent := code < 0 && n >= max(leastNegatives, shown[code]/2) && !others.IsEmpty()
		return isAsFrequent || others.Distance(code) > others.Width()/widthsPerGap
	})
}

// judgeCodes tries each column's candidates from the nearest to the farthest. One that is not a
// code counts among the other values for the next.
func (p *Plan) judgeCodes(seen *tally.Tally, extra []float64, isCode func(code float64, n int64, others tally.Interval) bool) {
	for j := range p.Schema.Columns {
		column := &p.Schema.Columns[j]
		if !p.seeksCodes[j] || column.Type != frame.Number {
			continue
		}
		counts := seen.Columns[j].Codes
		others := seen.Columns[j].Range
		candidates := slices.AppendSeq(slices.Clone(extra), maps.Keys(counts))
		slices.SortFunc(candidates, func(a, b float64) int {
			return cmp.Or(cmp.Compare(others.Distance(a), others.Distance(b)), cmp.Compare(math.Abs(a), math.Abs(b)), cmp.Compare(a, b))
		})
		for _, code := range slices.Compact(candidates) {
			switch {
			case slices.Contains(column.Missing, code):
			case isCode(code, counts[code], others):
				column.Missing = append(slices.Clip(column.Missing), code)
			case counts[code] > 0:
				others = others.With(code)
			}
		}
	}
}

const (
	// leastBesideConstant keeps the 99 of a valve that is otherwise at 0.
	leastBesideConstant = 999
	// highPercentage is a value from which a column may well reach 99.
	highPercentage = 80
	// sizesPerGap keeps a 999 that is near the others for its size, as is a pressure among 1,010s.
	sizesPerGap = 10
)

func standsApart(code float64, others tally.Interval) bool {
	gap := others.Distance(code)
	switch {
	case others.Width() == 0:
		return math.Abs(code) >= leastBesideConstant
	case isPercentage(code):
		return gap > others.Width() && others.Hi < highPercentage
	}
	return code < 0 && others.Lo >= 0 || gap > others.Width()/2 && gap > math.Abs(code)/sizesPerGap
}

func isPercentage(code float64) bool { return math.Floor(code) == 99 }
