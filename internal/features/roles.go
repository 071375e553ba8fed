package features

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/exclude"
	"github.com/mercer/mercer/table"
)

func (s *Survey) assignRoles() error {
	roles, taken := s.roles, map[int]string{}
	s.plan = &Plan{Timed: s.schema.HasTime(), Calendar: s.schema.HasCalendar(), Independent: roles.Independent, Step: 1}
	s.clock, s.live = NewReader(s.plan, &State{}), make([]int64, 2*len(roles.Targets))
	if len(roles.Targets) == 0 {
		return RoleError{errors.New("name the column to learn with --target")}
	}
	for _, role := range []struct {
		flag  string
		names []string
	}{{"target", roles.Targets}, {"group", optional(roles.Group)}, {"weight", optional(roles.Weight)}, {"ignore", roles.Ignore}, {"features", roles.Features}} {
		for _, name := range role.names {
			j, err := s.schema.Find(name)
			if err != nil {
				return fmt.Errorf("--%s: %w", role.flag, err)
			}
			column := s.schema.Columns[j]
			if other, twice := taken[j]; twice {
				return RoleError{fmt.Errorf("column %q is named by both --%s and --%s; give it one role", column.Name, other, role.flag)}
			}
			if column.Type == table.Time && role.flag != "ignore" {
				return RoleError{fmt.Errorf("--%s: column %q is read as the rows' time; pass --time none to use it as a number", role.flag, column.Name)}
			}
			if !column.Type.HoldsNumbers() && (role.flag == "target" || role.flag == "weight") {
				return fmt.Errorf("--%s: column %q holds words, not numbers; see how it was read with mercer inspect", role.flag, column.Name)
			}
			switch taken[j] = role.flag; role.flag {
			case "target":
				s.Targets = append(s.Targets, Target{Name: column.Name, Column: j})
			case "group":
				s.group, s.plan.Group = j, column.Name
			case "weight":
				s.plan.Weight = column.Name
			}
		}
	}
	for j, column := range s.schema.Columns {
		switch role := taken[j]; {
		case role == "ignore" && column.Type == table.Time:
			return RoleError{fmt.Errorf("--ignore: column %q is read as the rows' time; pass --time none as well", column.Name)}
		case role == "ignore":
			s.Ignored = append(s.Ignored, Ignored{column.Name, "named by --ignore"})
		case role == "features" || role == "" && column.Type != table.Time && len(roles.Features) == 0:
			s.candidates = append(s.candidates, newTally(j, column, len(s.Targets)))
		case role == "" && column.Type != table.Time:
			s.Ignored = append(s.Ignored, Ignored{column.Name, "not in --features"})
		}
	}
	// In the order of their names, so that the order of the columns cannot matter.
	slices.SortFunc(s.candidates, func(a, b *tally) int { return strings.Compare(a.Name, b.Name) })
	for _, condition := range roles.Exclude {
		one, err := exclude.Parse(s.schema, []string{condition})
		if err != nil {
			return err
		}
		// A prediction never reads a target or a weight, so a condition on one holds for this table alone.
		if !slices.ContainsFunc(one.Columns(), func(j int) bool { return taken[j] == "target" || taken[j] == "weight" }) {
			s.plan.Exclude = append(s.plan.Exclude, one.Lasting()...)
		}
	}
	var err error
	s.exclusion, err = exclude.Parse(s.schema, roles.Exclude)
	return err
}

func optional(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

// chooseInputs leaves out the columns that cannot serve, unless they were asked for or are all there is.
func (s *Survey) chooseInputs() {
	only := len(s.candidates) == 1 && s.candidates[0].Type == table.Number && s.candidates[0].low < s.candidates[0].high
	s.candidates = slices.DeleteFunc(s.candidates, func(t *tally) bool {
		reason := s.objection(t)
		if reason == "" || len(s.roles.Features) > 0 || only {
			return false
		}
		if s.Ignored = append(s.Ignored, Ignored{t.Name, reason}); t.isCounter() && t.falling {
			s.falling = t.Name
		}
		return true
	})
	slices.SortFunc(s.Ignored, func(a, b Ignored) int { return strings.Compare(a.Column, b.Column) })
}

func (s *Survey) objection(t *tally) string {
	switch {
	case t.count == 0:
		return "empty"
	case s.isOutput(t.Name):
		return "written by an earlier fill"
	case t.Type == table.Text:
		return "free text"
	case t.low == t.high || len(t.words) == 1:
		return "constant"
	case t.isCounter():
		return "row counter"
	}
	for k := 0; k < len(s.live); k += 2 {
		if s.live[k] >= 10 && s.live[k+1] > 0 {
			unlabelled, labelled := float64(t.blanks[k])/float64(s.live[k]), float64(t.blanks[k+1])/float64(s.live[k+1])
			// A sensor that was installed late is on every row for a while, labelled or not.
			late := t.interval == 1 && s.live[k]-t.blanks[k] > 2*(s.live[k+1]-t.blanks[k+1])
			// A slow sensor comes far more often than labels, and its last value stays good until its next.
			slow := t.count >= 2*s.live[k+1] && 2*float64(t.interval) <= t.correlationLength
			if !late && !slow && (unlabelled > 0.25 && unlabelled > 3*labelled+0.15 || 1-labelled > 3*(1-unlabelled)+0.15) {
				return "another lab value, blank where the target is"
			}
		}
	}
	useless := t.stale
	if !s.isLog() {
		useless = t.blankLabelled / 3 // a blank then costs no row
	}
	if float64(useless) > 0.3*float64(s.labelled) {
		return fmt.Sprintf("blank on %.0f%% of the labelled rows; --features keeps it", 100*float64(t.blankLabelled)/float64(s.labelled))
	}
	return ""
}

// isOutput reports a column that fill adds beside a target.
func (s *Survey) isOutput(name string) bool {
	return slices.ContainsFunc(s.Targets, func(t Target) bool {
		if suffix, ok := strings.CutPrefix(name, t.Name); !ok || !slices.Contains([]string{"_filled", "_low", "_high", "_status"}, suffix) {
			return false
		}
		_, err := s.schema.Find(t.Name + "_filled")
		return err == nil
	})
}
