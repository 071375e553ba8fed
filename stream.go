package mercer

import (
	"context"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

// StreamOptions say how a [Stream] starts. The zero value of each is its default.
type StreamOptions struct {
	// RunOptions mean what they do for a batch, but State is only read: see [Stream.State]. The threads are for refits.
	RunOptions
	// History is how many rows, of all groups together, a late label can still find. The default is 65,536,
	// or fewer if they would take over 32 MiB, but enough for four turnarounds.
	History int
	// Tolerance is how much later than its row a sample may be. The default is that of the fit's labels, or one step of its log.
	Tolerance time.Duration
	// OnEvent is told of each event as it is seen.
	OnEvent func(Event)
}

func (o StreamOptions) streaming() live.StreamOptions {
	return live.StreamOptions{Options: o.estimating(), Resources: o.job(), History: o.History, Tolerance: o.Tolerance, OnEvent: o.OnEvent}
}

// An Event is something that a person should look at: an input that died or stepped, a shift in a target, a doubtful
// lab value. It has a Kind and Fields, as a note does, and a Text, and says When and in which Group it was seen.
type Event = model.Event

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

// An Estimate is one target's Value for one row, with its interval from Low to High, its Status, its chance of being
// OffSpec, and the Correction that a stream has added to its latest fit. With [Options.NoValidate] it has only a value.
type Estimate = estimate.Estimate

// A Stream predicts one row at a time, and learns from each label: at once by correcting drift, and every few
// labels by fitting again. Its memory grows only with the number of groups. Until it is given a [Label], its
// numbers are exactly those of [Model.Predict]. It is not safe for concurrent use.
type Stream struct{ stream *live.Stream }

// NewStream returns a stream that follows the training log. It goes on where a stream left off if the model is
// from [Stream.Model] or [Model.Track], or if the options have that stream's State.
func (m *Model) NewStream(options StreamOptions) (*Stream, error) {
	stream, err := live.NewStream(context.Background(), m.inner(), options.streaming())
	if err != nil {
		return nil, err
	}
	return &Stream{stream}, nil
}

// Columns describes the values of a [Row], in the training log's order: the inputs, and any column
// that an exclusion tests.
func (s *Stream) Columns() []table.Column { return slices.Clone(s.stream.Columns()) }

// Predict takes the next row, and returns an estimate for each of [Model.Targets] that lasts until the next call.
//
// It refuses a row that is no later than its group's last, and one that is far in the future; neither changes
// anything. If a row leaps ahead and the next ones do not follow it, the stream takes that row back.
//
// The first row after enough new labels waits for a refit. Between labels and gaps, a row allocates only to
// grow the history, or if a user's own kernel is evaluated.
func (s *Stream) Predict(row Row) ([]Estimate, error) { return s.stream.Predict(live.Row(row)) }

// Label gives the stream a lab value, which counts from the next row on. Labels may come late and in any
// order, and a second one for a row replaces the first. One that is refused changes nothing.
func (s *Stream) Label(label Label) error { return s.stream.Label(live.Label(label)) }

// Withdraw takes back the lab value of the label's row, if that has one. The label's Value is not read.
func (s *Stream) Withdraw(label Label) error { return s.stream.Withdraw(live.Label(label)) }

// Model returns the model as it stands, with all that the stream has learned. Its own predictions are those of the latest fit.
func (s *Stream) Model() *Model { return newModel(s.stream.Content()) }

// State returns the same as a state, for a stream of the model that this one began with.
func (s *Stream) State() *State { return &State{s.stream.State()} }
