package long

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/table/internal/frame"
)

// A pace is how the readings of one tag follow each other, judged by its first ones.
type pace struct {
	name   string
	series *series
	count  int64   // of all its readings
	times  []int64 // the first, each once
	gap    int64   // the median
	// periodic says that a clock took the readings, and not a change of the value.
	periodic bool
}

// All were set by judgement.
const (
	// The tags share firstReadings, but each has fewestFirst at least and mostFirst at most.
	firstReadings, fewestFirst, mostFirst = 1 << 20, 64, 10_000
	// A periodic tag has punctual of its gaps within jitter of the usual one, or of twice that.
	punctual, jitter = 0.9, 0.25
	// The tags share a clock if together they have no more than extraTimes as many times as one has.
	extraTimes = 1.25
	// Beyond freeCells, the step is widened until there are cellsPerReading.
	freeCells, cellsPerReading = 1 << 20, 20
	// longestPause is the steps for which a log of changes alone may be quiet and still count as running.
	longestPause = 1000
)

// paceOf takes a copy of the readings, which it uses up.
func paceOf(r readings, from *disk, most int) pace {
	p := pace{count: r.count}
	distinct := map[string]bool{}
	repeats := false
	before := ""
	for len(p.times) < most && r.next(from) != never {
		one := r.take()
		cell := string(one.cell())
		if len(p.times) > 0 && one.time() == p.times[len(p.times)-1] {
			continue
		}
		p.times = append(p.times, one.time())
		distinct[cell] = true
		repeats = repeats || cell == before
		before = cell
	}
	gaps := p.gaps()
	if len(gaps) == 0 {
		return p
	}
	slices.Sort(gaps)
	p.gap = gaps[(len(gaps)-1)/2]
	late := slices.DeleteFunc(gaps, func(gap int64) bool {
		steps := float64(gap) / float64(p.gap)
		return math.Abs(steps-1) <= jitter || math.Abs(steps-2) <= jitter
	})
	// A clock would now and then read a coarse value twice.
	onChange := !repeats && 2*len(distinct) <= len(p.times)
	p.periodic = len(p.times) >= leastPeriodic && float64(len(late)) <= (1-punctual)*float64(len(p.times)-1) && !onChange
	return p
}

// leastPeriodic is the fewest readings that can show a clock.
const leastPeriodic = 5

func (p *pace) gaps() (gaps []int64) {
	for i := 1; i < len(p.times); i++ {
		gaps = append(gaps, p.times[i]-p.times[i-1])
	}
	return gaps
}

// setClock chooses the rows' times, and how long each tag's readings last, from the inputs' paces.
// The tag that leads is the one whose gap is the median over all readings.
func setClock(to *frame.Pivot, paces []pace, tags int) {
	paces = slices.DeleteFunc(paces, func(p pace) bool { return p.gap == 0 })
	if len(paces) == 0 {
		to.Shared = true
		return
	}
	slices.SortStableFunc(paces, func(a, b pace) int { return cmp.Compare(a.gap, b.gap) })
	var all int64
	for _, p := range paces {
		all += p.count
	}
	lead := 0
	for below := paces[0].count; 2*below < all; below += paces[lead].count {
		lead++
	}
	step := affordableStep(&paces[lead], tags, all)
	to.Shared = step == paces[lead].gap && shareClock(&paces[lead], paces)
	if !to.Shared {
		step = rounded(step, paces[lead].periodic)
		to.Phase = time.Duration(phaseOf(paces, step))
	}
	to.Step = time.Duration(step)
	to.Holds = holdsOf(paces, step, to.Shared)
}

// affordableStep is the lead's gap, or a multiple where so many tags would mostly repeat themselves.
func affordableStep(lead *pace, tags int, readings int64) int64 {
	var steps float64
	gaps := lead.gaps()
	for _, gap := range gaps {
		steps += min(longestPause, float64(gap)/float64(lead.gap))
	}
	cells := steps / float64(len(gaps)) * float64(lead.count) * float64(tags)
	return lead.gap * int64(math.Ceil(cells/max(freeCells, cellsPerReading*float64(readings))))
}

func shareClock(lead *pace, paces []pace) bool {
	var times []int64
	others := false
	for _, p := range paces {
		if p.series == lead.series {
			lo, _ := slices.BinarySearch(p.times, lead.times[0])
			hi, _ := slices.BinarySearch(p.times, lead.times[len(lead.times)-1]+1)
			times = append(times, p.times[lo:hi]...)
			others = others || p.name != lead.name && 2*(hi-lo) > len(lead.times)
		}
	}
	slices.Sort(times)
	return (lead.periodic || others) && float64(len(slices.Compact(times))) <= extraTimes*float64(len(lead.times))
}

// roundUnits are those in which people choose a step, from the longest.
var roundUnits = []time.Duration{
	24 * time.Hour, time.Hour, 5 * time.Minute, time.Minute, 5 * time.Second, time.Second,
	100 * time.Millisecond, 10 * time.Millisecond, time.Millisecond, time.Microsecond, 1,
}

// finestShare is the part of a step that is too small to matter.
const finestShare = 15

// unitWithin returns the longest of them that fits in a time.
func unitWithin(nanos int64) int64 {
	return int64(roundUnits[slices.IndexFunc(roundUnits, func(unit time.Duration) bool { return int64(unit) <= max(1, nanos) })])
}

// rounded returns the roundest step near a measured one, or any round one below it if no clock set it.
func rounded(step int64, isClocked bool) int64 {
	if !isClocked {
		return step - step%unitWithin(step)
	}
	for _, unit := range roundUnits {
		near := time.Duration(step).Round(unit)
		if (near - time.Duration(step)).Abs() <= time.Duration(step/finestShare/2) {
			return int64(near)
		}
	}
	return step
}

// phaseOf puts the rows just after the readings, if those come in bursts a step apart, and otherwise at round times.
func phaseOf(paces []pace, step int64) int64 {
	const straysIn, leastQuiet = 50, 4 // one reading in 50 may fall in the quiet, which lasts a quarter of a step
	anyPeriodic := slices.ContainsFunc(paces, func(p pace) bool { return p.periodic && p.gap > step/2 })
	var phases []int64
	for _, p := range paces {
		for i := 0; i < len(p.times) && (!anyPeriodic || p.periodic && p.gap > step/2); i++ {
			phases = append(phases, modulo(p.times[i], step))
		}
	}
	slices.Sort(phases)
	n, strays := len(phases), 1+len(phases)/straysIn
	at := func(i int) int64 { return phases[i%n] + int64(i/n)*step }
	last, quiet := 0, int64(0)
	for i := range n {
		if length := at(i+strays) - at(i); length > quiet {
			last, quiet = i, length
		}
	}
	if quiet < step/leastQuiet {
		return 0
	}
	for at(last+1)-at(last) < quiet/int64(strays) { // to the end of the burst
		last++
	}
	if phases[0] == phases[n-1] {
		return phases[0]
	}
	unit := unitWithin(step / finestShare)
	return (at(last) + modulo(-at(last), unit)) % step
}

func modulo(x, m int64) int64 { return (x%m + m) % m }

// holdsOf lets a periodic reading last until the next is overdue. A tag must be periodic in all its series.
func holdsOf(paces []pace, step int64, shared bool) map[string]time.Duration {
	holds := map[string]time.Duration{}
	for _, p := range paces {
		hold := max(p.gap, step) * 3 / 2
		if shared { // the next reading would be in a row, so there is no jitter to allow for
			hold = max(1, p.gap-step/2)
		}
		holds[p.name] = max(holds[p.name], time.Duration(hold))
	}
	for _, p := range paces {
		if isInEveryRow := shared && p.gap == step; !p.periodic && !isInEveryRow {
			delete(holds, p.name)
		}
	}
	return holds
}
