package views

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/train/loops"
)

const (
	// A loop is driven by each channel's last recentDrives steps, and by those around a dead time up to longestDrive.
	recentDrives, longestDrive = 5, 40
	mostDriven                 = 16 // channels
	// It is fitted on at most mostLooped labels, in at least leastRuns runs from shortestRun to longestRun.
	leastLooped, mostLooped            = 300, 6000
	leastRuns, shortestRun, longestRun = 4, 60, 1000
	fedPrefix                          = "@fed back "
)

// drivesFor lists the delayed channels that may drive a loop.
func drivesFor(channels []int, lags []Lag) (drives []features.Filter) {
	for _, c := range channels {
		for delay := range recentDrives {
			drives = append(drives, features.Filter{Channel: c, Delay: delay})
		}
	}
	for _, lag := range lags {
		for delay := max(0, lag.Delay-1); delay <= min(longestDrive, lag.Delay+1); delay++ {
			if f := (features.Filter{Channel: lag.Channel, Delay: delay}); !slices.Contains(drives, f) {
				drives = append(drives, f)
			}
		}
	}
	return drives
}

// stretches lists the labels that follow each other step by step in a series, and count in full.
func stretches(set *labels.Set) (all [][]int) {
	const trusted = 0.1   // of a label's usual weight
	open := map[int]int{} // by series
	for i := range set.Len() {
		if set.IsBound(i) || set.Weights[i] < trusted {
			continue
		}
		at := set.Slip(i).Place
		k, isOpen := open[at.Series]
		if !isOpen || math.Round(at.Time)-math.Round(set.Slip(all[k][len(all[k])-1]).Time) != 1 {
			k = len(all)
			open[at.Series] = k
			all = append(all, nil)
		}
		all[k] = append(all[k], i)
	}
	return all
}

// loopRuns cuts the stretches into runs, each without the first labels of its stretch, which lack the past of the drives.
func loopRuns(all [][]int, skipped int) (runs [][]int) {
	total := 0
	all = slices.DeleteFunc(all, func(stretch []int) bool { return len(stretch) < skipped+shortestRun })
	for _, stretch := range all {
		total += len(stretch) - skipped
	}
	if total < leastLooped {
		return nil
	}
	length := min(longestRun, (total+leastRuns-1)/leastRuns)
	for _, stretch := range all {
		usable := len(stretch) - skipped
		count := (usable + length - 1) / length
		for k := range count {
			runs = append(runs, stretch[k*usable/count:skipped+(k+1)*usable/count])
		}
	}
	return linalg.Pick(runs, linalg.Spread(len(runs), max(leastRuns, len(runs)*mostLooped/total)))
}

// A feedback is the feature of a loop.
type feedback struct {
	names    []string
	flattery float64 // the number of parameters that would flatter a fit as much
	left     float64 // the share of the variance that it leaves, or 0 if that is not known
}

// findLoop gives the plan a loop and its feature, if the labels are dense enough and one imitates them.
func (s *Study) findLoop(team parallel.Team, set *labels.Set) (fed feedback, err error) {
	channels := s.bank.channels()
	if !s.Dependence.Rows() || len(channels) == 0 || len(channels) > mostDriven {
		return fed, nil
	}
	drives, skipped := drivesFor(channels, s.lags), 0
	for _, f := range drives {
		skipped = max(skipped, f.Delay)
	}
	places, taps := s.bank.columnsOf(s.names), len(drives)
	for _, f := range s.bank.Plan.Filters {
		if _, isAverage := places[f]; isAverage && f.Delay == 0 && slices.Contains(channels, f.Channel) {
			drives = append(drives, f)
		}
	}
	var runs []loops.Run
	for _, which := range loopRuns(stretches(set), skipped) {
		x := set.X.Pick(which)
		var driven linalg.Rows[float64]
		for _, f := range drives {
			undelayed := f
			undelayed.Delay = 0
			driven.Append(s.bank.signalsOf(x, []int{places[undelayed]}).Row(0)[skipped-f.Delay : len(which)-f.Delay])
		}
		runs = append(runs, loops.Run{Drives: driven.Transposed(), Y: linalg.Pick(set.Y.Row(0), which[skipped:])})
	}
	if len(runs) < leastRuns {
		return fed, nil
	}
	found, err := loops.Find(team, runs, taps)
	if found == nil || err != nil {
		return fed, err
	}
	return feedback{[]string{s.bank.addLoop(found.Loop, drives, runs)}, found.Flattery * float64(set.Len()) / 2, found.Left}, nil
}

// addLoop takes one whose drives are still columns of the runs, and returns the name of its feature.
func (b *Bank) addLoop(l features.Loop, drives []features.Filter, runs []loops.Run) string {
	const halfLivesInMemory = 60 // 2⁻²⁰, three times over
	halfLife, used := float64(l.Memory)/halfLivesInMemory, linalg.Pick(drives, l.Drives)
	shares := channelShares(&l, drives, runs, len(b.Plan.Channels))
	for c, share := range shares {
		if first := slices.IndexFunc(used, func(f features.Filter) bool { return f.Channel == c }); first >= 0 {
			witness := features.Filter{Channel: c, Delay: used[first].Delay, HalfLife: halfLife}
			l.Witnesses = append(l.Witnesses, features.Witness{Signal: b.Plan.Signal(witness), Share: share})
		}
	}
	l.Drives = nil
	for _, f := range used {
		l.Drives = append(l.Drives, b.Plan.Signal(f))
	}
	b.Plan.Loops = append(b.Plan.Loops, l)
	number := len(b.Plan.Loops)
	return b.add(fmt.Sprint(fedPrefix, number), features.Feature{Kind: features.Fed, A: number - 1, Scale: 1})
}

// channelShares returns how far a loop's values move when each channel is held at its mean, as shares of the sum.
func channelShares(l *features.Loop, drives []features.Filter, runs []loops.Run, channels int) []float64 {
	const least = 1e-12
	shares := linalg.Filled(channels, least)
	for _, run := range runs {
		values := loops.Simulate(l, run)
		for c := range shares {
			held := loops.Run{Drives: run.Drives.Clone(), Y: run.Y}
			for column, f := range drives {
				for step := 0; f.Channel == c && step < len(run.Y); step++ {
					held.Drives.Row(step)[column] = 0
				}
			}
			shares[c] += math.Pow(floats.Distance(values, loops.Simulate(l, held), 2), 2)
		}
	}
	linalg.Scale(shares, 1/floats.Sum(shares))
	return shares
}
