// Package survey finds out what a log is like, once: which columns can serve, how its rows are
// spaced, and whether they depend on each other.
package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A Survey is what one pass over a table shows. It does not change once Read has returned it.
type Survey struct {
	Data           table.Source // without any strays
	Roles          Roles
	Rows, Excluded int64
	Span           float64 // the last time, in steps
	Series         int     // the number of groups
	Targets        []Target
	Ignored        []Ignored
	Dependence     Dependence
	Last           LastRows
	Notes          note.List

	plan       *features.Plan // without inputs
	clock      *features.Decoder
	candidates []*tally
	zones      features.Zones
	spacing    Spacing
	head       []*table.Batch // the first batches, until they have been studied
	headRows   int
	studied    bool
	headLabels [][]float64       // of each target, unless the rows are independent
	first      *table.Batch      // as the table has it
	mender     *features.Decoder // nil unless rows need repair
	landmarks  landmarks         // with the stride 0 if none are kept
	live       []split[int64]    // for each target, the rows with any input
	labelled   int64             // of those, the rows with any label
	falling    string            // a row counter that does
}

// A Target is a column to be learned.
type Target struct {
	Name     string
	Column   int
	Labelled int64
	Pattern  uint64 // a hash of which rows are labelled
	// CorrelationLength is the lag, in rows, at which its autocorrelation falls to 1/e.
	CorrelationLength float64
	// Unfit lists the inputs that only other targets can use. Patchy lists those that fail on a good share of its labels.
	Unfit, Patchy []int
}

// Ignored is a column that is no input, and why.
type Ignored struct {
	Column string
	Reason note.Note
}

// A split holds a sum over the rows where a target is blank, and one over those where it is not.
type split[T any] struct{ unlabelled, labelled T }

func (s *split[T]) of(label float64) *T {
	if math.IsNaN(label) {
		return &s.unlabelled
	}
	return &s.labelled
}

// Read goes through the data once, and again if it must leave out strays or repair faults.
func Read(j *job.Job, data table.Source, roles Roles) (*Survey, error) {
	s, err := read(j, data, roles, nil)
	if err != nil {
		return nil, err
	}
	var strays note.List
	if !roles.Independent {
		if data, strays, err = s.spacing.WithoutStrays(data, nil); err != nil {
			return nil, err
		}
	}
	if strays != nil {
		if s, err = read(j, data, roles, nil); err != nil {
			return nil, err
		}
	}
	if roles.Mends {
		if s, err = s.mended(j); err != nil {
			return nil, err
		}
	}
	s.Excluded += s.shutdown()
	s.chooseInputs()
	s.Notes = slices.Concat(strays, s.remarks())
	return s, nil
}

// The head of a table, from which time scales are read, has this many rows or cells.
const mostHeadRows, mostHeadCells = 1 << 15, 1 << 21

// read makes one pass, with the repairs of an earlier survey if there is one.
func read(j *job.Job, data table.Source, roles Roles, earlier *Survey) (*Survey, error) {
	s := &Survey{Data: data, Roles: roles}
	if err := s.assignRoles(); err != nil {
		return nil, err
	}
	if earlier != nil {
		if err := s.follow(earlier); err != nil {
			return nil, err
		}
	}
	if roles.Mends && s.plan.Timed && !s.plan.Calendar && !roles.Independent {
		s.landmarks.stride = 1
	}
	err := j.Scan("reading", data, func(b *table.Batch) error {
		s.spacing.Add(b)
		s.Last.Add(b)
		if data.Schema().Zoned {
			s.zones = s.zones.With(b)
		}
		s.first = cmp.Or(s.first, b)
		b = s.repaired(b)
		if s.studied {
			return s.count(j.Team, b)
		}
		s.head = append(s.head, b)
		s.headRows += b.Len
		if s.headRows < mostHeadRows && s.headRows*len(b.Columns) < mostHeadCells {
			return nil
		}
		return s.studyHead(j.Team)
	})
	if err == nil && !s.studied {
		err = s.studyHead(j.Team)
	}
	if err != nil {
		return nil, err
	}
	for _, target := range s.Targets {
		if target.Labelled == 0 {
			return nil, note.Fail(note.BadData, "column {column:quoted} has no value to learn from; fill in a few, or join them with {@Labels}", target.Name)
		}
	}
	return s, nil
}

// A census is what the tallies need to know about the rows of a batch.
type census struct {
	rows     []int // those not excluded
	places   []features.Place
	series   int
	live     []bool      // some numeric input has a value
	labelled []bool      // some target has
	targets  [][]float64 // their values
}

// leastShared is the fewest cells that are worth sharing among threads.
const leastShared = 1 << 16

func (s *Survey) count(team parallel.Team, b *table.Batch) error {
	c := s.place(b)
	for t := range s.Targets {
		s.countLabels(t, b, c)
	}
	for _, i := range c.rows {
		if c.labelled[i] && c.live[i] {
			s.labelled++
		}
	}
	s.Rows += int64(b.Len)
	s.Series = c.series
	if s.landmarks.stride > 0 {
		s.landmarks.add(b, c)
	}
	if err := s.checkGroups(b); err != nil {
		return err
	}
	if b.Len*len(s.candidates) < leastShared {
		team = team.Alone()
	}
	return team.For(len(s.candidates), func(_, j int) { s.candidates[j].add(b.Columns[s.candidates[j].index], c) })
}

func (s *Survey) place(b *table.Batch) *census {
	c := &census{
		rows:     make([]int, 0, b.Len),
		places:   make([]features.Place, b.Len),
		live:     make([]bool, b.Len),
		labelled: make([]bool, b.Len),
	}
	next := s.clock.Rows(b)
	for i := range b.Len {
		raw := next()
		c.places[i] = raw.Place
		s.Span = max(s.Span, raw.Time)
		if raw.Excluded {
			s.Excluded++
			continue
		}
		c.rows = append(c.rows, i)
		c.live[i] = slices.ContainsFunc(s.candidates, func(t *tally) bool {
			return t.Type == table.Number && !math.IsNaN(b.Columns[t.index].Numbers[i])
		})
	}
	c.series = len(s.clock.Memory.Series)
	return c
}

// Mixer is an odd number near 2⁶⁴/φ, a product with which spreads a value's bits.
const Mixer = 0x9e3779b97f4a7c15

func (s *Survey) countLabels(t int, b *table.Batch, c *census) {
	target := &s.Targets[t]
	values := b.Columns[target.Column].Numbers
	c.targets = append(c.targets, values)
	for _, i := range c.rows {
		if !math.IsNaN(values[i]) {
			c.labelled[i] = true
			target.Labelled++
			target.Pattern = (target.Pattern^uint64(s.Rows+int64(i)+1))*Mixer + 1
		}
		if c.live[i] {
			*s.live[t].of(values[i])++
		}
	}
}

const (
	// mostSeries is the most groups that a table may have, since each has a memory.
	mostSeries = 100_000
	// longestID is the largest whole number that a float64 tells from its neighbours.
	longestID = 1 << 53
)

func (s *Survey) checkGroups(b *table.Batch) error {
	if s.clock.GroupColumn < 0 {
		return nil
	}
	ids := b.Columns[s.clock.GroupColumn].Numbers
	if i := slices.IndexFunc(ids, func(id float64) bool { return math.Abs(id) > longestID }); i >= 0 {
		return note.Fail(note.BadData, "{where}: column {column:quoted}: numbers this long cannot be told apart as groups; put a letter before each", b.Where(i), s.plan.Group)
	}
	if s.Series > mostSeries {
		return note.Fail(note.BadData, "column {column:quoted} has over {most} groups, which is the limit; leave out {@Group}, or name a coarser column", s.plan.Group, mostSeries)
	}
	return nil
}

// Target returns the one of that name.
func (s *Survey) Target(name string) Target { return s.Targets[s.Index(name)] }

// Index returns a target's place among the targets.
func (s *Survey) Index(name string) int {
	return slices.IndexFunc(s.Targets, func(t Target) bool { return t.Name == name })
}

// InputCorrelationLength is the median of the inputs', in rows.
func (s *Survey) InputCorrelationLength() float64 {
	lengths := []float64{0}
	for _, t := range s.candidates {
		lengths = append(lengths, t.correlationLength)
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

// Remembered is how many of a log's last rows a model knows again.
const Remembered = 32

// LastRows holds the batches with the last Remembered rows that have passed.
type LastRows []*table.Batch

// Add takes the next batch.
func (l *LastRows) Add(b *table.Batch) {
	if b.Len >= Remembered {
		*l = nil
	}
	*l = append((*l)[max(0, len(*l)-Remembered):], b.Slice(max(0, b.Len-Remembered), b.Len))
}
