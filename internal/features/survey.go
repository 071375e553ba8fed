package features

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/exclude"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/mixing"
	"github.com/mercer/mercer/table"
)

// Roles say what a table's columns are for.
type Roles struct {
	Targets, Features, Ignore []string
	Group, Weight             string
	Exclude                   []string
	Independent               bool
}

// A Survey is what one pass over a table shows.
type Survey struct {
	Rows, Excluded int64
	Span           float64 // the last time, in steps
	Targets        []Target
	Ignored        []Ignored

	roles      Roles
	schema     *table.Schema
	plan       *Plan // without inputs
	clock      *Reader
	group      int
	exclusion  *exclude.Rules
	candidates []*tally
	head       []*table.Batch // nil once it has been studied
	first      *table.Batch
	live       []int64 // for each target, the rows with any input: unlabelled, and labelled
	falling    string  // a row counter that does
	labelled   int64   // rows with any label
}

// A Target is a column to be learned.
type Target struct {
	Name     string
	Column   int
	Labelled int64
	Pattern  uint64 // a hash of which rows are labelled
	// CorrelationLength is the lag, in rows, at which its autocorrelation falls to 1/e.
	CorrelationLength float64
	// Held, unless it is 0, is for how many rows each value is regularly repeated.
	Held int
}

// Ignored is a column that is no input, and why.
type Ignored struct {
	Column string `json:"column"`
	Reason string `json:"reason"`
}

// A RoleError is a role that cannot apply to the table.
type RoleError struct{ error }

// The head of a table, from which time scales are read, has this many rows or cells.
const headRows, headCells = 1 << 15, 1 << 21

// NewSurvey reads the table once.
func NewSurvey(ctx context.Context, team parallel.Team, source table.Source, roles Roles) (*Survey, error) {
	s := &Survey{roles: roles, schema: source.Schema(), group: -1, head: []*table.Batch{}}
	if err := s.assignRoles(); err != nil {
		return nil, err
	}
	held := 0
	err := source.Scan(ctx, func(b *table.Batch) error {
		if s.head == nil {
			return s.count(team, b)
		}
		if s.head, held = append(s.head, b), held+b.Len; held < headRows && held*len(b.Columns) < headCells {
			return nil
		}
		return s.studyHead(team)
	})
	if err == nil && s.head != nil {
		err = s.studyHead(team)
	}
	if err != nil {
		return nil, err
	}
	for _, target := range s.Targets {
		if target.Labelled == 0 {
			return nil, fmt.Errorf("column %q has no value to learn from; fill in a few, or join them with --labels", target.Name)
		}
	}
	s.chooseInputs()
	return s, nil
}

// studyHead measures the time step and each column's time scales on the first rows, and then counts them.
func (s *Survey) studyHead(team parallel.Team) error {
	head := s.head
	if s.head = nil; len(head) == 0 {
		return errors.New("the table has no rows")
	}
	s.first = head[0]
	type place struct{ batch, row int }
	var series [][]place
	for k, b := range head {
		seriesOf, excluded := s.clock.grouping(b, s.group), s.exclusion.Mark(b)
		for i := range b.Len {
			index := seriesOf(i)
			if index == len(series) {
				series = append(series, nil)
			}
			if excluded == nil || !excluded[i] {
				series[index] = append(series[index], place{k, i})
			}
		}
	}
	if s.plan.Timed {
		var steps []float64
		for _, rows := range series {
			for i := 1; i < len(rows); i++ {
				if step := head[rows[i].batch].Time[rows[i].row] - head[rows[i-1].batch].Time[rows[i-1].row]; step > 0 {
					steps = append(steps, float64(step))
				}
			}
		}
		s.plan.Origin = head[0].Time[0]
		s.plan.Step, s.plan.Pause = timeStep(steps)
	}
	if order := slices.Concat(series...); !s.roles.Independent {
		inOrder := func(column int) []float64 {
			values, codes := make([]float64, len(order)), map[string]float64{"": math.NaN()}
			for i, at := range order {
				if cells := head[at.batch].Columns[column]; cells.Numbers != nil {
					values[i] = cells.Numbers[at.row]
				} else {
					if _, ok := codes[cells.Strings[at.row]]; !ok {
						codes[cells.Strings[at.row]] = float64(len(codes))
					}
					values[i] = codes[cells.Strings[at.row]]
				}
			}
			return values
		}
		for t := range s.Targets {
			labels := inOrder(s.Targets[t].Column)
			s.Targets[t].CorrelationLength, s.Targets[t].Held = mixing.CorrelationLength(labels), heldFor(labels)
		}
		if err := team.For(len(s.candidates), func(_, c int) { s.candidates[c].study(inOrder(s.candidates[c].index)) }); err != nil {
			return err
		}
	}
	for _, b := range head {
		if err := s.count(team, b); err != nil {
			return err
		}
	}
	return nil
}

// timeStep returns the usual time between rows and, in those steps, a pause that is not usual.
// Where rows come in bursts, the step is their mean spacing.
func timeStep(gaps []float64) (step, pause float64) {
	if len(gaps) == 0 {
		return 1, 0
	}
	slices.Sort(gaps)
	step, long := gaps[len(gaps)/2], gaps[len(gaps)*96/100]
	if long > 20*step && len(gaps) > 50 {
		step = stat.Mean(gaps[:len(gaps)*99/100], nil)
	}
	return step, 2 * long / step
}

// A census is what the tallies need to know about the rows of a batch.
type census struct {
	rows        []int // those not excluded
	series      []int
	seriesCount int
	times       []float64
	live        []bool      // some numeric input has a value
	labelled    []bool      // some target has
	targets     [][]float64 // their values
}

func (s *Survey) count(team parallel.Team, b *table.Batch) error {
	c := census{series: make([]int, b.Len), times: make([]float64, b.Len), live: make([]bool, b.Len), labelled: make([]bool, b.Len)}
	excluded, seriesOf, raw := s.exclusion.Mark(b), s.clock.grouping(b, s.group), make([]float64, firstInput)
	c.rows = make([]int, 0, b.Len)
	for i := range b.Len {
		c.series[i] = seriesOf(i)
		s.clock.stamp(raw, c.series[i], b, i, false)
		c.times[i] = raw[drift.TimeColumn]
		if s.Span = max(s.Span, c.times[i]); excluded != nil && excluded[i] {
			s.Excluded++
			continue
		}
		c.rows = append(c.rows, i)
		c.live[i] = slices.ContainsFunc(s.candidates, func(t *tally) bool { return t.Type == table.Number && !math.IsNaN(b.Columns[t.index].Numbers[i]) })
	}
	for t := range s.Targets {
		target := &s.Targets[t]
		values := b.Columns[target.Column].Numbers
		c.targets = append(c.targets, values)
		for _, i := range c.rows {
			side := 2 * t
			if !math.IsNaN(values[i]) {
				side, c.labelled[i] = side+1, true
				target.Labelled++
				target.Pattern = (target.Pattern^uint64(s.Rows+int64(i)+1))*0x9e3779b97f4a7c15 + 1
			}
			if c.live[i] {
				s.live[side]++
			}
		}
	}
	for _, i := range c.rows {
		if c.labelled[i] && c.live[i] {
			s.labelled++
		}
	}
	if s.group >= 0 {
		if i := slices.IndexFunc(b.Columns[s.group].Numbers, func(id float64) bool { return math.Abs(id) > 1<<53 }); i >= 0 {
			return fmt.Errorf("%s: column %q: numbers this long cannot be told apart as groups; put a letter before each", b.Where(i), s.plan.Group)
		}
	}
	if s.Rows += int64(b.Len); len(s.clock.State.Series) > MaxSeries {
		return fmt.Errorf("column %q has over %d groups, which is the limit; leave out --group, or name a coarser column", s.plan.Group, MaxSeries)
	}
	if c.seriesCount = s.Series(); b.Len*len(s.candidates) < 1<<16 {
		team = team.Alone()
	}
	return team.For(len(s.candidates), func(_, j int) { s.candidates[j].add(b.Columns[s.candidates[j].index], &c) })
}

// MaxSeries is the most groups that a table may have.
const MaxSeries = 100_000

// dependent is the correlation length from which a column counts as dependent: ρ₁ is then 0.2.
const dependent = 0.62

// InputsDepend reports whether some input resembles its earlier values.
func (s *Survey) InputsDepend() bool {
	return slices.ContainsFunc(s.candidates, func(t *tally) bool { return t.correlationLength > dependent })
}

// isLog reports whether the order of the rows says something about a blank input.
func (s *Survey) isLog() bool { return !s.roles.Independent && (s.plan.Timed || s.InputsDepend()) }

// InputCorrelationLength is the median of the inputs', in rows.
func (s *Survey) InputCorrelationLength() float64 {
	lengths := []float64{0}
	for _, t := range s.candidates {
		lengths = append(lengths, t.correlationLength)
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

// Lapse is how much more of its correlation with the true value an input has lost, by being carried over
// blanks, on a target's unlabelled rows than on its labelled ones. Held-out labels cannot show that.
func (s *Survey) Lapse(input, target int) float64 {
	t, k := s.candidates[input], 2*target
	if !s.isLog() || s.live[k] == 0 || s.live[k+1] == 0 {
		return 0
	}
	return max(0, t.lapses[k]/float64(s.live[k])-t.lapses[k+1]/float64(s.live[k+1]))
}

// Series is the number of groups.
func (s *Survey) Series() int { return len(s.clock.State.Series) }
