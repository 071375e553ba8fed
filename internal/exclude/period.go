package exclude

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table"
)

// A moment is an instant or a whole day, or in a log without times a row.
type moment struct {
	first, last int64
	of          func(b *table.Batch, i int) int64
}

func point(at int64, of func(b *table.Batch, i int) int64) moment { return moment{at, at, of} }

func (m moment) test(o operator) test {
	return func(b *table.Batch, i int) bool { return meets(o, m.of(b, i), m.first, m.last) }
}

// farthest is beyond any row or elapsed time, and within an int64.
const farthest = 1 << 62

func rounded(x float64) int64 { return int64(math.Round(min(max(x, -farthest), farthest))) }

func instant(b *table.Batch, i int) int64   { return b.Time[i] }
func timeOfDay(b *table.Batch, i int) int64 { return b.Wall(i) - timeparse.StartOfDay(b.Wall(i)) }

// cutPeriod returns the two ends, which are the same if there is only one.
func cutPeriod(schema *table.Schema, term string) (from, to string) {
	if from, to, found := strings.Cut(strings.Replace(term, " to ", "..", 1), ".."); found {
		return from, to
	}
	// These also occur within one date, which is shorter than two.
	for _, separator := range []string{",", "/"} {
		if schema.HasCalendar() && strings.Count(term, separator) == 1 && len(term) >= len("2006-01-02/2006-01-02") {
			from, to, _ = strings.Cut(term, separator)
			return from, to
		}
	}
	return term, term
}

func parsePeriod(schema *table.Schema, term string) (test, error) {
	from, to := cutPeriod(schema, term)
	var ends []moment
	var tests rule
	for _, end := range []struct {
		text   string
		inside operator
	}{
		{strings.TrimSpace(from), within | above},
		{strings.TrimSpace(to), within | below},
	} {
		if end.text == "" {
			continue
		}
		m, err := parseMoment(schema, end.text)
		if err != nil {
			return nil, fmt.Errorf("%w; or give a condition such as flow<5", err)
		}
		ends = append(ends, m)
		tests = append(tests, m.test(end.inside))
	}
	if len(ends) == 0 || ends[0].first > ends[len(ends)-1].last {
		return nil, errors.New("write a period as FROM..TO, with the earlier end first")
	}
	return tests.picks, nil
}

func parseMoment(schema *table.Schema, text string) (moment, error) {
	x, _, isNumber := numparse.Plain([]byte(text), false)
	var stamp timeparse.Stamp
	isStamp := stamp.Parse([]byte(text))
	switch {
	case !schema.HasTime() && isNumber && x >= 1 && x == math.Trunc(x):
		return point(rounded(x)-1, (*table.Batch).Row), nil
	case !schema.HasTime():
		return moment{}, fmt.Errorf("the log has no times, and %q is not a row's number; count rows from 1, as in 100..250", text)
	case isStamp && !stamp.HasDate: // on every day
		return point(stamp.Clock, timeOfDay), nil
	case !schema.HasCalendar() && isNumber:
		unit := timeparse.Unit(schema.Time[0].Role)
		return point(rounded(x*float64(unit)), (*table.Batch).Wall), nil
	case !schema.HasCalendar():
		return moment{}, fmt.Errorf("the log has no dates, and %q is not a value of %q", text, schema.TimeName())
	}
	if m, ok := dated(&stamp, timeparse.Order(schema.DateOrder)); isStamp && ok {
		return m, nil
	}
	if at, ok := timeparse.FromNumber(x, []byte(text)); ok && x >= timeparse.LeastSerial {
		return point(at, (*table.Batch).Wall), nil
	}
	return moment{}, fmt.Errorf("%q is not a time; write a period like 2024-03-01 08:00..2024-03-05", text)
}

// dated fails if the date does not exist, or leaves open an order that the log has not settled.
func dated(stamp *timeparse.Stamp, order timeparse.Order) (moment, bool) {
	midnight, exists := stamp.Date.Midnight(order)
	at := midnight + stamp.Clock - stamp.Offset
	switch {
	case !exists || stamp.Date.Open() && order == "":
		return moment{}, false
	case stamp.HasZone:
		return point(at, instant), true
	case stamp.HasClock:
		return point(at, (*table.Batch).Wall), true
	}
	return moment{at, stamp.Date.End(at) - 1, (*table.Batch).Wall}, true
}
