package timeparse

import (
	"iter"
	"slices"
)

// An Order is the order of day, month and year in a date.
type Order string

// The orders.
const (
	DMY Order = "dmy"
	MDY Order = "mdy"
	YMD Order = "ymd"
)

// Orders are all of them, from the most usual on.
var Orders = []Order{DMY, MDY, YMD}

const (
	// manyRowsADay is more than a daily log with some repeated rows has.
	manyRowsADay = 1.5
	// longestPause is how long a log of many rows a day may stop, as over holidays.
	longestPause = 7 * Day
	// Months differ in length, by monthsDiffer at most.
	shortestMonth = 28 * Day
	monthsDiffer  = 3 * Day
)

func (o Order) positions() (year, month, day int) {
	switch o {
	case YMD:
		return 0, 1, 2
	case MDY:
		return 2, 0, 1
	}
	return 2, 1, 0
}

// ChooseOrder settles the order of a column's distinct open dates, whatever order they come in.
// It takes the order in which the most of them exist, and among equals the only one in which they
// follow each other as a log's do. With rowsPerDay above 1 that means with gaps of days at most;
// otherwise it means evenly. If sure is false, the order is only one of those that fit.
func ChooseOrder(dates iter.Seq[Date], rowsPerDay float64) (order Order, sure bool) {
	readings := map[Order][]int64{}
	var fitting []Order
	var separator byte
	for _, o := range Orders {
		for date := range dates {
			if midnight, ok := date.Midnight(o); ok {
				readings[o] = append(readings[o], midnight)
			}
			separator = max(separator, date.separator)
		}
		slices.Sort(readings[o])
		if len(fitting) == 0 || len(readings[o]) > len(readings[fitting[0]]) {
			fitting = []Order{o}
		} else if len(readings[o]) == len(readings[fitting[0]]) {
			fitting = append(fitting, o)
		}
	}
	regular := slices.DeleteFunc(slices.Clone(fitting), func(o Order) bool { return !isRegular(readings[o], rowsPerDay > manyRowsADay) })
	if len(regular) > 0 {
		fitting = regular
	}
	// Custom breaks the remaining ties: a short year comes first only between dashes, and a month
	// never comes first between points.
	if len(fitting) > 1 && separator != '-' {
		fitting = slices.DeleteFunc(fitting, func(o Order) bool { return o == YMD })
	}
	same := slices.Equal(readings[fitting[0]], readings[fitting[len(fitting)-1]]) && len(readings[fitting[0]]) <= 1
	return fitting[0], len(fitting) == 1 || same || separator == '.'
}

func isRegular(midnights []int64, manyADay bool) bool {
	if len(midnights) < 2 || len(midnights) < 3 && !manyADay {
		return false
	}
	first := midnights[1] - midnights[0]
	for i := 1; i < len(midnights); i++ {
		gap := midnights[i] - midnights[i-1]
		var fits bool
		switch {
		case manyADay:
			fits = gap <= longestPause
		case first >= shortestMonth:
			fits = max(gap-first, first-gap) <= monthsDiffer
		default:
			fits = gap == first
		}
		if !fits {
			return false
		}
	}
	return true
}

// OrderWithin returns the order that puts more of the dates within a period than any other does.
func OrderWithin(dates iter.Seq[Date], start, end int64) (best Order, found bool) {
	most := 0
	for _, order := range Orders {
		within := 0
		for date := range dates {
			if midnight, ok := date.Midnight(order); ok && start-Day < midnight && midnight <= end+Day {
				within++
			}
		}
		if within >= most {
			best = order
			found = within > most
			most = within
		}
	}
	return best, found
}
