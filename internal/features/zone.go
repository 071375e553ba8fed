package features

import (
	"slices"
	"sort"
	"time"

	"github.com/mercer/mercer/table"
)

// A Zone is by how much the training log's wall clock was ahead from some time on, in nanoseconds.
type Zone struct{ From, Offset int64 }

// Zones are in time order.
type Zones []Zone

// mostZones is the changes of half a century of summer times. A log with more has rows from several places.
const mostZones = 100

// With returns the zones after the rows of a batch too.
func (z Zones) With(b *table.Batch) Zones {
	for i := 0; i < b.Len && len(z) <= mostZones; i++ {
		if offset := b.Wall(i) - b.Time[i]; len(z) == 0 || offset != z[len(z)-1].Offset {
			z = append(z, Zone{b.Time[i], offset})
		}
	}
	return z
}

// Lasting returns the zones if they are those of one place, and otherwise none.
func (z Zones) Lasting() Zones {
	if len(z) > mostZones {
		return nil
	}
	return z
}

// at returns the offset at a time. Where the log has seen two changes of the clocks, later years repeat its last.
func (z Zones) at(unixNano int64) int64 {
	const year = 52 * week // since clocks change on one day of the week
	if len(z) > 2 && unixNano > z[len(z)-1].From {
		from := z[len(z)-2].From // the year from here on has both changes
		unixNano = from + (unixNano-from)%year
	}
	return z[max(0, sort.Search(len(z), func(i int) bool { return z[i].From > unixNano })-1)].Offset
}

const (
	week = int64(7 * 24 * time.Hour)
	// leastSeason is how long clocks stay as they are after a change.
	leastSeason = 16 * week
	// seasonSlack is how far the day of a change moves over the years.
	seasonSlack = 2 * week
)

// admits reports whether the log's zone may have had an offset at a time. That is known until a season
// after the log's last change of the clocks, and after two changes it is nearly so. Otherwise any will
// do that the log had or, unless it is UTC's, that summer time would explain.
func (z Zones) admits(unixNano, offset int64) bool {
	switch last := z[len(z)-1].From; {
	case len(z) > 1 && z[0].From <= unixNano && unixNano < last+leastSeason:
		return offset == z.at(unixNano)
	case len(z) > 2 && unixNano > last:
		return offset == z.at(unixNano-seasonSlack) || offset == z.at(unixNano+seasonSlack)
	}
	return slices.ContainsFunc(z, func(zone Zone) bool {
		apart := time.Duration(offset - zone.Offset).Abs()
		return apart == 0 || apart == time.Hour && offset != 0
	})
}

// rezone returns a row's instant and wall clock in the training log's zone. A time without a zone is that wall clock's.
func (r *Reader) rezone(unixNano, wall int64) (int64, int64) {
	switch zones := r.Plan.Zones; {
	case r.local && unixNano == wall:
		return wall - zones.at(wall-zones.at(wall)), wall
	case zones.admits(unixNano, wall-unixNano):
		return unixNano, wall
	default:
		r.Rezoned++
		return unixNano, unixNano + zones.at(unixNano)
	}
}
