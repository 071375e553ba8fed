package note

// The kinds of note on totals and gains.
const (
	SumsOfSteps     Kind = "sums-of-steps"    // what a row counts for in a sum
	AbsentStretches Kind = "absent-stretches" // some time is in no total
	GainOfRate      Kind = "gain-of-rate"     // an input is a running total
)
