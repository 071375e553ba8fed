package modelfile

import (
	"time"

	"github.com/mercer/mercer/table"
)

type schemaFile struct {
	Columns   []columnFile   `json:"columns"`
	Time      []timePartFile `json:"time,omitempty"`
	DateOrder string         `json:"date_order,omitempty"`
	Decimal   string         `json:"decimal,omitempty"`
	Zoned     bool           `json:"zoned,omitempty"`
	Logged    []string       `json:"logged,omitempty"`
	Sampling  samplingFile   `json:"sampling,omitzero"`
	Pivot     *pivotFile     `json:"pivot,omitempty"`
}

type pivotFile struct {
	Names     []string                 `json:"names"`
	Values    string                   `json:"values"`
	Quality   string                   `json:"quality,omitempty"`
	Good      string                   `json:"good,omitempty"`
	Time      []table.TimePart         `json:"time,omitempty"`
	DateOrder string                   `json:"date_order,omitempty"`
	Step      time.Duration            `json:"step,omitempty"`
	Phase     time.Duration            `json:"phase,omitempty"`
	Shared    bool                     `json:"shared,omitempty"`
	Holds     map[string]time.Duration `json:"holds,omitempty"`
}

type samplingFile struct {
	Delay     time.Duration `json:"delay,omitempty"`
	Tolerance time.Duration `json:"tolerance,omitempty"`
	Span      time.Duration `json:"span,omitempty"`
	Daily     bool          `json:"daily,omitempty"`
	Time      string        `json:"time,omitempty"`
	Sheet     string        `json:"sheet,omitempty"`
	Pivot     string        `json:"pivot,omitempty"`
}

type columnFile struct {
	Name           string     `json:"name"`
	Type           table.Type `json:"type"`
	Missing        []float64  `json:"missing,omitempty"`
	MissingWords   []string   `json:"missing_words,omitempty"`
	IsGroup        bool       `json:"group,omitempty"`
	Joined         bool       `json:"joined,omitempty"`
	Undetected     bool       `json:"-"`
	DetectionLimit *float64   `json:"detection_limit,omitempty"`
	Copied         int        `json:"copied,omitempty"`
}

type timePartFile struct {
	Column string `json:"column"`
	Role   string `json:"role"`
}

func saveSchema(s table.Schema) schemaFile {
	return schemaFile{
		each(s.Columns, func(c table.Column) columnFile { return columnFile(c) }),
		each(s.Time, func(p table.TimePart) timePartFile { return timePartFile(p) }),
		s.DateOrder, s.Decimal, s.Zoned, s.Logged, samplingFile(s.Sampling), (*pivotFile)(s.Pivot),
	}
}

func (s schemaFile) load() table.Schema {
	return table.Schema{
		Columns:   each(s.Columns, func(c columnFile) table.Column { return table.Column(c) }),
		Time:      each(s.Time, func(p timePartFile) table.TimePart { return table.TimePart(p) }),
		DateOrder: s.DateOrder, Decimal: s.Decimal, Zoned: s.Zoned, Logged: s.Logged, Sampling: table.Sampling(s.Sampling),
		Pivot: (*table.Pivot)(s.Pivot),
	}
}
