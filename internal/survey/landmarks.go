package survey

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/table"
)

// landmarks keep each series' first row and every stride-th after it, in a log whose time is elapsed time.
type landmarks struct {
	rows   []landmark
	stride int64
	passed []int64   // rows of each series
	times  []float64 // of each one's last
}

type landmark struct {
	features.Place
	number int64     // in its series
	values []float64 // of each of the table's columns
}

// A log has up to mostLandmarks beside the first rows, in up to so many series, each with a few values.
const mostLandmarks, mostLandmarked, landmarkValues = 128, 1024, 4

func (l *landmarks) add(b *table.Batch, c *census) {
	for len(l.passed) < c.series {
		l.passed = append(l.passed, 0)
		l.times = append(l.times, math.Inf(-1))
	}
	for _, i := range c.rows {
		at := c.places[i]
		if at.Time == l.times[at.Series] || at.Series >= mostLandmarked {
			continue
		}
		if number := l.passed[at.Series]; number%l.stride == 0 {
			l.rows = append(l.rows, landmark{at, number, numbersOf(b, i)})
		}
		l.times[at.Series] = at.Time
		l.passed[at.Series]++
		if len(l.rows) > mostLandmarks+c.series {
			l.stride *= 2
			l.rows = slices.DeleteFunc(l.rows, func(row landmark) bool { return row.number%l.stride != 0 })
		}
	}
}

func numbersOf(b *table.Batch, i int) []float64 {
	values := make([]float64, len(b.Columns))
	for j, column := range b.Columns {
		if column.Numbers != nil {
			values[j] = column.Numbers[i]
		}
	}
	return values
}

// addLandmarks gives them the values of inputs that seldom repeat, if the plan has such.
func (s *Survey) addLandmarks(p *features.Plan) {
	lively := slices.ContainsFunc(p.Inputs, func(input features.Input) bool { return input.StuckAfter > 0 })
	for _, row := range s.landmarks.rows {
		mark := features.Landmark{Place: row.Place}
		for j, t := range s.candidates {
			telling := t.Type == table.Number && !t.repair.Converts() && (p.Inputs[j].StuckAfter > 0 || !lively)
			if x := row.values[t.index]; telling && !math.IsNaN(x) && len(mark.Inputs) < landmarkValues {
				mark.Inputs = append(mark.Inputs, j)
				mark.Values = append(mark.Values, x)
			}
		}
		if mark.Inputs != nil {
			p.Landmarks = append(p.Landmarks, mark)
		}
	}
	slices.SortFunc(p.Landmarks, func(a, b features.Landmark) int { return a.Compare(b.Place) })
}
