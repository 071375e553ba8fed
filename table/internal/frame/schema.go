// Package frame holds the plain data of a table: its schema, its batches of rows, and its errors.
//
// Package table gives users these types by alias, so what only the packages under it may touch is
// reached through functions, and not through fields or methods.
package frame

import "strings"

// A Type says what a column holds.
type Type string

// The types of column.
const (
	Number   Type = "number"
	Category Type = "category"
	Time     Type = "time"
	Text     Type = "text"
	Empty    Type = "empty"
	Flag     Type = "flag"
)

// HoldsNumbers reports whether a column of this type comes in [Values.Numbers].
func (t Type) HoldsNumbers() bool { return t == Number || t == Empty }

// HoldsStrings reports whether a column of this type comes in [Values.Strings].
func (t Type) HoldsStrings() bool { return t == Category || t == Text }

// A Column describes one column of a [Source].
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Missing and MissingWords are the codes that stand for no value, beside blanks and NA.
	Missing      []float64 `json:"missing,omitempty"`
	MissingWords []string  `json:"missing_words,omitempty"`
	// IsGroup marks the column that the option Group named.
	IsGroup bool `json:"group,omitempty"`
	// Joined marks a column that the log lacks and a file of labels added.
	Joined bool `json:"joined,omitempty"`
	// Undetected says that some cells are ND or its kin, and DetectionLimit what those of a target lie below.
	Undetected     bool     `json:"-"`
	DetectionLimit *float64 `json:"detection_limit,omitempty"`
	// Copied marks a target whose lab values are copied down to the next sample. It is the rows from
	// one sample to the next, or -1 if they vary.
	Copied int `json:"copied,omitempty"`
}

// A TimePart is one of the columns whose sum is a row's time.
type TimePart struct {
	Column string `json:"column"`
	// Role is "stamp" (a date, with or without a time of day), "datehour" (2024070100), "clock", "stopwatch"
	// (03:15.5), "year", "month", "day", "yearday", "hour", "minute" or "second", or the unit of a time that counts from an arbitrary start:
	// "milliseconds", "seconds", "minutes", "hours" or "days".
	Role string `json:"role"`
}

// The values of [TimePart.Role], beside the units of an elapsed time.
const (
	RoleStamp  = "stamp"
	RoleClock  = "clock"
	RoleYear   = "year"
	RoleMonth  = "month"
	RoleDay    = "day"
	RoleHour   = "hour"
	RoleMinute = "minute"
	RoleSecond = "second"

	RoleDateHour  = "datehour"
	RoleYearDay   = "yearday"
	RoleStopwatch = "stopwatch"
)

// A Schema says how the columns of a [Source] are read. It names no file, so a model can hold it.
type Schema struct {
	Columns   []Column   `json:"columns"`
	Time      []TimePart `json:"time,omitempty"`       // empty if the rows have no time
	DateOrder string     `json:"date_order,omitempty"` // "dmy", "mdy" or "ymd"; empty if no date needed one
	Decimal   string     `json:"decimal,omitempty"`    // "," or, for a point, empty
	// Zoned says that the times are instants, and not readings of a local clock.
	Zoned bool `json:"zoned,omitempty"`
	// Logged names the first file's columns. It outlasts changes to Columns, so that rows that come
	// without their header can still be read.
	Logged []string `json:"logged,omitempty"`
	// Sampling is that of the labels which were joined to the rows.
	Sampling Sampling `json:"sampling,omitzero"`
	// Pivot is nil unless the rows were made from a long table, which Logged then describes.
	Pivot *Pivot `json:"pivot,omitempty"`
	// Targets is set only in a model's schema for reading later tables.
	Targets []string `json:"targets,omitempty"`
	// Renamed gives, for a sensor of the log, the name that joined labels of its own name have instead.
	Renamed map[string]string `json:"-"`
	// FoundGroup is the column that turned out to mark separate series, if one was sought.
	FoundGroup string `json:"-"`
}

// HasTime reports whether batches carry [Batch.Time].
func (s *Schema) HasTime() bool { return len(s.Time) > 0 }

// HasCalendar reports whether the times are dates, and do not merely count from some start.
func (s *Schema) HasCalendar() bool {
	return s.HasTime() && (s.Time[0].Role == RoleStamp || s.Time[0].Role == RoleYear || s.Time[0].Role == RoleDateHour)
}

// TimeName names the time by its columns, as in "Date + Time". It is empty if there is none.
func (s *Schema) TimeName() string {
	names := make([]string, len(s.Time))
	for i, part := range s.Time {
		names[i] = part.Column
	}
	return strings.Join(names, " + ")
}

// TimeColumns returns the indices of the columns that make up the time, in ascending order.
func (s *Schema) TimeColumns() []int {
	var indices []int
	for i, column := range s.Columns {
		if column.Type == Time {
			indices = append(indices, i)
		}
	}
	return indices
}
