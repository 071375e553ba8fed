package frame

import "time"

// A Pivot says how a long table, which has a row for each tag and time, becomes one with a column
// for each tag.
type Pivot struct {
	// Names are the columns whose cells, joined by points, name a tag. Values has its readings.
	Names  []string `json:"names"`
	Values string   `json:"values"`
	// Quality may be "". If it holds numbers or flags, Good is the one that says all is well.
	Quality string `json:"quality,omitempty"`
	Good    string `json:"good,omitempty"`

	// Time and DateOrder are those of the long table.
	Time      []TimePart `json:"time,omitempty"`
	DateOrder string     `json:"date_order,omitempty"`

	// There is a row at each multiple of Step after Phase or, if the tags share a clock, at each of its times.
	Step   time.Duration `json:"step,omitempty"`
	Phase  time.Duration `json:"phase,omitempty"`
	Shared bool          `json:"shared,omitempty"`
	// Holds says how long a reading lasts. One of a tag that is not listed lasts until the next.
	Holds map[string]time.Duration `json:"holds,omitempty"`
}
