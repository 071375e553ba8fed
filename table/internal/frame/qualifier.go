package frame

import (
	"slices"
	"time"
)

// A Qualifier is flags that say how a cell differs from a plain measurement of its row.
type Qualifier uint8

// The flags.
const (
	Below      Qualifier = 1 << iota // <0.05, whose number is half of a positive limit, and any other limit itself
	Above                            // >100, whose number is the limit
	Undetected                       // ND, which has no number
	InSpan                           // the row is part of a composite sample
	Opens                            // it is the first such row
	Closes                           // it is the last, and its number is the mean over all of them
)

// Qualifier returns that of row i.
func (v Values) Qualifier(i int) Qualifier {
	if v.Qualifiers == nil {
		return 0
	}
	return v.Qualifiers[i]
}

// Limit returns what row i is below or above, or else its number.
func (v Values) Limit(i int) float64 {
	if x := v.Numbers[i]; x > 0 && v.Qualifier(i)&Below != 0 {
		return 2 * x
	}
	return v.Numbers[i]
}

// Halved returns the number of a cell that is below a limit.
func Halved(limit float64) float64 { return min(limit, limit/2) }

// Qualify sets the qualifier of row i of a column of numbers. It is for a batch's maker.
func Qualify(v *Values, i int, q Qualifier) {
	if v.Qualifiers == nil && q != 0 {
		v.Qualifiers = make([]Qualifier, len(v.Numbers))
	}
	if v.Qualifiers != nil {
		v.Qualifiers[i] = q
	}
}

// Own gives a column copies of its slices, so that its cells may be changed.
func Own(v *Values) {
	*v = Values{slices.Clone(v.Numbers), slices.Clone(v.Strings), slices.Clone(v.Qualifiers), slices.Clone(v.written)}
}

// Sampling says how the times in a file of labels relate to a log's rows.
type Sampling struct {
	Delay     time.Duration `json:"delay,omitempty"`
	Tolerance time.Duration `json:"tolerance,omitempty"`
	Span      time.Duration `json:"span,omitempty"`
	// Daily says that the span is a day only because the samples had no time of day.
	Daily bool `json:"daily,omitempty"`
	// Time, Sheet and Pivot are the options with which the file was read. Commas separate names.
	Time  string `json:"time,omitempty"`
	Sheet string `json:"sheet,omitempty"`
	Pivot string `json:"pivot,omitempty"`
}

// FilledMark returns the column that says which cells of a target an earlier fill wrote, or -1.
func FilledMark(schema *Schema, target string) int {
	return slices.IndexFunc(schema.Columns, func(c Column) bool { return c.Name == target+"_filled" && c.Type != Time })
}
