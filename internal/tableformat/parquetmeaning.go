package tableformat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that a file means the same on a machine without a database of zones

	"github.com/parquet-go/parquet-go"
)

// The keys under which Arrow and pandas describe a table.
const arrowKey, pandasKey = "ARROW:schema", "pandas"

// A meaning is what they say of a column beyond its Parquet type.
type meaning struct {
	zone       string
	duration   time.Duration // the unit, if it is one
	period     string        // pandas' frequency, if it is one
	isCategory bool
}

// meaningsOf passes over a description that cannot be read, as other readers do.
func meaningsOf(file *parquet.File) map[string]meaning {
	meanings := map[string]meaning{}
	var frame struct {
		Columns []struct {
			Name     string `json:"field_name"`
			Type     string `json:"pandas_type"`
			Metadata struct{ Timezone string }
		}
	}
	if text, _ := file.Lookup(pandasKey); json.Unmarshal([]byte(text), &frame) == nil {
		for _, column := range frame.Columns {
			meanings[column.Name] = meaning{zone: column.Metadata.Timezone, isCategory: column.Type == "categorical"}
		}
	}
	text, _ := file.Lookup(arrowKey)
	for _, field := range readArrowSchema(text).fields {
		field.zone = cmp.Or(field.zone, meanings[field.name].zone)
		field.isCategory = field.isCategory || meanings[field.name].isCategory
		meanings[field.name] = field.meaning
	}
	return meanings
}

// applied returns the type of a column with this meaning, or why it cannot be read.
func (m meaning) applied(t parquetType, stored parquet.Kind) (_ parquetType, problem string) {
	isCount := stored == parquet.Int64 && t.kind == Integer
	switch {
	case m.duration != 0 && isCount:
		return parquetType{kind: Float, unit: m.duration}, ""
	case m.period != "" && isCount:
		return periodType(m.period)
	case m.zone != "" && t.kind == Instant:
		if t.zone = zoneNamed(m.zone); t.zone == nil {
			return t, fmt.Sprintf("its time zone %q is unknown", m.zone)
		}
	}
	return t, ""
}

// zoneNamed takes a name such as Europe/Berlin or +09:00, and returns nil for any other.
func zoneNamed(name string) *time.Location {
	if fixed, err := time.Parse("-07:00", strings.TrimPrefix(name, "UTC")); err == nil {
		_, offset := fixed.Zone()
		return time.FixedZone("", offset)
	}
	if zone, err := time.LoadLocation(name); err == nil && zone != time.Local {
		return zone
	}
	return nil
}

// periodType reads a period, which counts from the one that holds 1 January 1970, as its start. The
// frequency may say on which weekday or in which month a period ends, as in W-SUN and Q-DEC.
func periodType(frequency string) (_ parquetType, problem string) {
	const week, year, quarter, firstSunday = 7, 12, 3, 3
	unit, end, _ := strings.Cut(strings.TrimLeft(frequency, "0123456789"), "-")
	starting := func(start func(count int) (months, days int)) parquetType {
		return parquetType{kind: Date, spell: func(text []byte, v parquet.Value) []byte {
			months, days := start(int(v.Int64()))
			return AppendTime(text, time.Unix(0, 0).UTC().AddDate(0, months, days), Date)
		}}
	}
	early := 0 // months before December
	if month, err := time.Parse("Jan", end); err == nil {
		early = year - int(month.Month())
	}
	switch unit {
	case "D":
		return parquetType{kind: Date, unit: 24 * time.Hour}, ""
	case "W":
		weekday := max(0, slices.Index([]string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}, end))
		return starting(func(count int) (int, int) { return 0, week*(count-2) + firstSunday + weekday + 1 }), ""
	case "M":
		return starting(func(count int) (int, int) { return count, 0 }), ""
	case "Q":
		return starting(func(count int) (int, int) { return quarter*count - early, 0 }), ""
	case "Y", "A":
		return starting(func(count int) (int, int) { return year*count - early, 0 }), ""
	}
	length, err := time.ParseDuration("1" + strings.NewReplacer("min", "m", "T", "m", "H", "h", "S", "s").Replace(unit))
	if err != nil || length <= 0 || length < time.Second && time.Second%length != 0 {
		return parquetType{}, fmt.Sprintf("its periods of %q are unknown", frequency)
	}
	return parquetType{kind: Time, unit: length}, ""
}

// withoutColumns returns pandas' description without those of some columns, or "" if it cannot be read.
func withoutColumns(description string, isGone func(name string) bool) string {
	var frame map[string]json.RawMessage
	var columns []json.RawMessage
	if json.Unmarshal([]byte(description), &frame) != nil || json.Unmarshal(frame["columns"], &columns) != nil {
		return ""
	}
	columns = slices.DeleteFunc(columns, func(column json.RawMessage) bool {
		var named struct {
			Name string `json:"field_name"`
		}
		return json.Unmarshal(column, &named) != nil || isGone(named.Name)
	})
	frame["columns"], _ = json.Marshal(columns) // what has been read can be written
	text, _ := json.Marshal(frame)
	return string(text)
}
