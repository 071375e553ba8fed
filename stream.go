package mercer

import (
	"context"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// StreamOptions say how a [Stream] starts. The zero value of each is its default.
type StreamOptions struct {
	// RunOptions mean what they do for a batch, but State is only read: see [Stream.State].
	RunOptions
	// History is how many rows, of all groups together, a late label can still find. The default is 65,536.
	History int
	// Tolerance is how much later than its row a sample may be. The default is one step of the training log.
	Tolerance time.Duration
}

// A Row is one reading of the sensors.
type Row struct {
	// Time is needed if the training log had times, unless [RunOptions.Continues] is set. Time of day
	// is read in its zone, so give a log without zones in UTC.
	Time  time.Time
	Group string
	// Numbers has a value for each of [Stream.Columns], with NaN for a blank.
	Numbers []float64
	// Words does too if a column is a category, and is read in place of Numbers for that column.
	Words []string
}

// A Label is a lab value for a row that a [Stream] has seen.
type Label struct {
	Target string // may be empty if the model has one
	Group  string
	// Time is when the sample was taken, and picks the last row at or before it. Without one,
	// Ago counts back from the group's latest row, which is 0.
	Time  time.Time
	Ago   int
	Value float64
}

// An Estimate is one target's Value for one row, with its interval from Low to High, its Status, and the
// Correction that a stream's labels have added to those. With [Options.NoValidate] it has no interval or status.
type Estimate = estimate.Estimate

// A Stream predicts one row at a time, in memory that grows only with the number of groups. Until it
// is given a [Label], its numbers are exactly those of [Model.Predict]. It is not safe for concurrent use.
type Stream struct{ stream *live.Stream }

// NewStream returns a stream that follows the training log, or goes on from the options' State.
func (m *Model) NewStream(options StreamOptions) (*Stream, error) {
	options.Threads = 1
	starting := live.StreamOptions{Options: options.estimating(), History: options.History, Tolerance: options.Tolerance}
	return job.Run(context.Background(), options.job(), func(j *job.Job) (*Stream, error) {
		if j.Accelerated() {
			return nil, note.Fail(note.BadOption, "a stream predicts one row at a time, so {@Device=cuda} cannot apply")
		}
		stream, err := live.NewStream(j, m.inner(), starting)
		return &Stream{stream}, err
	})
}

// Columns describes the values of a [Row], in the training log's order: the inputs, and any column
// that an exclusion tests.
func (s *Stream) Columns() []table.Column { return slices.Clone(s.stream.Columns()) }

// Predict takes the next row, and returns an estimate for each of [Model.Targets] that lasts until
// the next call. It refuses a row that is earlier than its group's last. After a group's first row it
// does not allocate, unless a user's own kernel is evaluated.
func (s *Stream) Predict(row Row) ([]Estimate, error) { return s.stream.Predict(live.Row(row)) }

// Label corrects the estimates from the next row on, by as much of the label's miss as is likely to
// persist. Labels may come late and in any order, and a second one for a row replaces the first.
// One that is refused changes nothing.
func (s *Stream) Label(label Label) error { return s.stream.Label(live.Label(label)) }

// State returns a copy of all that the stream has learned, from which another can go on.
func (s *Stream) State() *State { return &State{s.stream.State()} }
