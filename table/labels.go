package table

import (
	"context"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/join"
)

// LabelOptions say how [JoinLabels] matches samples to rows.
//
//	Columns   []string      the columns to take from the file of labels
//	Group     string        the column, in both files, that marks separate series
//	Tolerance time.Duration how much later than its row a sample may be; 0 is the log's usual step
//	Delay     time.Duration how long before its written time each sample was taken
//	Span      time.Duration each sample is the mean over this long from its time; start and end columns overrule it
//	LabelTime  []string     the columns that say when, or at which depth or row, each sample was taken
//	LabelSheet string       the name of the workbook's sheet, or its number from 1
//	Like      *Schema       a model's; the time, sheet and pivot of its labels apply where the file has them
//	AllowNone bool          accepts labels of which none finds a row
//	Read      Options       how the file of labels is read
type LabelOptions = join.Options

// Sampling is the Delay, Tolerance and Span with which labels were joined, and the Time, Sheet and
// Pivot by which they were read. A [Schema] has it, and so a model.
type Sampling = frame.Sampling

// SpanColumn has the seconds over which each sample of [Joined.Unmatched] is a mean, if any is one.
const SpanColumn = join.SpanColumn

// LeastCovered is the share of a composite sample's span that must have rows.
const LeastCovered = join.LeastCovered

// A Joined is a log with labels from another file. A column that the log lacked comes last.
type Joined struct {
	// Unmatched holds the samples that found no row, in the columns of their file, less the delay.
	Unmatched *Table
	// Notes says in plain words how the labels were read and joined. [NotesOf] has the log's too.
	Notes []string

	joined *join.Joined
}

// JoinLabels reads a file of samples and gives each to the last row of the log at or before its
// time, or to its whole day if it has only a date. If either file has no times, a depth, a column that
// both have, or row numbers name the rows. It fails where two columns could serve equally well, or
// where the labels are several quantities. Differing samples for one row are averaged,
// and replace any value that the log has there. If that is a sensor, with values of its own in most
// rows, the labels of COL are called COL_lab instead, and a fit of COL learns those. A composite sample goes to the last row of its span,
// with a [Qualifier] on each. Samples without the group's column serve every series.
func JoinLabels(ctx context.Context, log Source, path string, options LabelOptions) (*Joined, error) {
	j, err := join.Labels(ctx, inner(log), path, options)
	if err != nil {
		return nil, err
	}
	return &Joined{Unmatched: &Table{j.Unmatched}, Notes: j.OwnNotes.Spell(note.InGo), joined: j}, nil
}

// Schema describes the columns.
func (j *Joined) Schema() *Schema { return j.joined.Schema() }

// Scan yields the rows in time order.
func (j *Joined) Scan(ctx context.Context, yield func(*Batch) error) error {
	return j.joined.Scan(ctx, yield)
}
