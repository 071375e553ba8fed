package survey

import (
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/exclude"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Roles say what a table's columns are for.
type Roles struct {
	Targets, Features, Ignore []string
	Group, Weight             string
	Exclude                   []string
	Independent               bool
	// Mends has faulty sensors repaired, and keeps one that has readings for only a part of the log.
	Mends bool
}

// A role is the option that names a column, as a note's template has it.
type role = string

const (
	asTarget  role = "{@Targets}"
	asGroup   role = "{@Group}"
	asWeight  role = "{@Weight}"
	asIgnored role = "{@Ignore}"
	asFeature role = "{@Features}"
)

func (s *Survey) assignRoles() error {
	schema := s.Data.Schema()
	s.plan = &features.Plan{Timed: schema.HasTime(), Calendar: schema.HasCalendar(), Independent: s.Roles.Independent, Step: 1}
	s.live = make([]split[int64], len(s.Roles.Targets))
	if len(s.Roles.Targets) == 0 {
		return note.Fail(note.BadOption, "name the column to learn with {@Targets}")
	}
	taken, columns := map[int]role{}, features.NewFinder(schema)
	for _, named := range []struct {
		role  role
		names []string
	}{
		{asTarget, s.Roles.Targets},
		{asGroup, optional(s.Roles.Group)},
		{asWeight, optional(s.Roles.Weight)},
		{asIgnored, s.Roles.Ignore},
		{asFeature, s.Roles.Features},
	} {
		for _, name := range named.names {
			if err := s.assign(columns, name, named.role, taken); err != nil {
				return err
			}
		}
	}
	s.findCandidates(taken)
	if err := s.rememberExclusions(taken); err != nil {
		return err
	}
	var err error
	s.clock, err = features.NewDecoder(s.plan, new(features.Memory), schema, s.Roles.Exclude)
	return err
}

func optional(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

func (s *Survey) assign(columns features.Finder, name string, as role, taken map[int]role) error {
	j, err := columns.Find(name)
	if err != nil {
		return note.Fail(note.BadData, as+": {cause}", err)
	}
	column := s.Data.Schema().Columns[j]
	switch {
	case taken[j] != "":
		return note.Fail(note.BadOption, "column {column:quoted} is named by both "+taken[j]+" and "+as+"; give it one role", column.Name)
	case column.Type == table.Time && as == asIgnored:
		return note.Fail(note.BadOption, as+": column {column:quoted} is read as the rows' time; pass {@Time=none} as well", column.Name)
	case column.Type == table.Time:
		return note.Fail(note.BadOption, as+": column {column:quoted} is read as the rows' time; pass {@Time=none} to use it as a number", column.Name)
	case !column.Type.HoldsNumbers() && (as == asTarget || as == asWeight):
		return note.Fail(note.BadData, as+": column {column:quoted} holds words, not numbers; see how it was read with mercer inspect", column.Name)
	}
	taken[j] = as
	switch as {
	case asTarget:
		s.Targets = append(s.Targets, Target{Name: column.Name, Column: j})
	case asGroup:
		s.plan.Group = column.Name
	case asWeight:
		s.plan.Weight = column.Name
	}
	return nil
}

func (s *Survey) findCandidates(taken map[int]role) {
	for j, column := range s.Data.Schema().Columns {
		free := taken[j] == "" && column.Type != table.Time
		switch {
		case taken[j] == asIgnored:
			s.Ignored = append(s.Ignored, Ignored{column.Name, note.New(note.NotAsked, "named by {@Ignore}")})
		case taken[j] == asFeature || free && len(s.Roles.Features) == 0:
			s.candidates = append(s.candidates, newTally(j, column, len(s.Targets)))
		case free:
			s.Ignored = append(s.Ignored, Ignored{column.Name, note.New(note.NotAsked, "not in {@Features}")})
		}
	}
	// In the order of their names, so that the order of the columns cannot matter.
	slices.SortFunc(s.candidates, func(a, b *tally) int { return strings.Compare(a.Name, b.Name) })
}

// rememberExclusions gives the plan the conditions that later tables are to meet too. A prediction
// never reads a target or a weight, so a condition on one holds for this table alone.
func (s *Survey) rememberExclusions(taken map[int]role) error {
	unread := func(j int) bool { return taken[j] == asTarget || taken[j] == asWeight }
	for _, condition := range s.Roles.Exclude {
		rules, err := exclude.Parse(s.Data.Schema(), []string{condition})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(rules.Columns(), unread) {
			s.plan.Exclude = append(s.plan.Exclude, rules.Lasting()...)
		}
	}
	return nil
}
