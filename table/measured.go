package table

import (
	"context"

	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/measured"
)

// A Qualifier is flags that say how a cell differs from a plain measurement of its row.
// [Values] give it by Qualifier(i), and a bound's limit by Limit(i).
type Qualifier = frame.Qualifier

// The flags.
const (
	Below      = frame.Below      // <0.05, whose number is half of a positive limit, and any other limit itself
	Above      = frame.Above      // >100, whose number is the limit
	Undetected = frame.Undetected // ND or <LOD, which has no number
	InSpan     = frame.InSpan     // the row is part of a composite sample
	Opens      = frame.Opens      // it is the first such row
	Closes     = frame.Closes     // it is the last, and its number is the mean over all of them
)

// MeasuredOptions say what [Measured] knows of the targets.
//
//	Targets        []string the columns; any that the source lacks is passed over
//	Group          string   the column that marks separate series
//	DetectionLimit *float64 what ND lies below; nil is Like's, or the column's least number
//	KeepCopies     bool     only notes values that were copied down
//	Independent    bool     the rows have no order, and so no copies
//	FindGroup      bool     seeks the group where the times repeat, and gives it as the schema's FoundGroup
//	Taken          []string columns that have another role, and cannot be that group
//	Like           *Schema  a model's, which knows the limit and the copying of its own log
//	Known          func(target, series string, value float64) bool
//
// Known may be nil. It reports whether a value is the last that a series had before these rows.
type MeasuredOptions = measured.Options

// Measured returns the source with only measurements in its targets. Values that an earlier fill
// wrote are blank, and so are the copies of a lab value that was copied down to the next sample.
// ND is [Below] the detection limit, and a target of words such as "1.2" and "<0.05" holds numbers.
// Fits, updates and scores do this by themselves.
func Measured(ctx context.Context, source Source, options MeasuredOptions) (Source, error) {
	if _, done := source.(*measured.Source); done {
		return source, nil
	}
	_, isLive := source.(*Stream)
	cleaned, err := measured.Of(ctx, inner(source), isLive, options)
	if cleaned == nil {
		return source, err
	}
	return cleaned, nil
}
