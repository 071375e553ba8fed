package linalg

import "slices"

// Filled returns n copies of a value.
func Filled[T any](n int, value T) []T { return slices.Repeat([]T{value}, n) }

// Count returns 0, 1, …, n−1.
func Count(n int) []int { return Spread(n, n) }

// Spread returns up to most of 0, 1, …, n−1, evenly spaced.
func Spread(n, most int) []int {
	picks := make([]int, min(n, most))
	for i := range picks {
		picks[i] = (2*i + 1) * n / (2 * len(picks))
	}
	return picks
}

// Pick returns the values at the given places, or nil if values is nil.
func Pick[T any](values []T, places []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, at := range places {
		picked[i] = values[at]
	}
	return picked
}
