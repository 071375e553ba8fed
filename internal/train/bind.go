package train

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// plainPlan returns the plan for a user's kernel: the inputs as they are or, without any, the time.
func (t Task) plainPlan() (plan *features.Plan, notes note.List) {
	switch {
	case t.Raw:
		plan = t.Survey.Plan(survey.Raw)
	case t.Kernel.Kind == kernel.KindCircle:
		plan = t.Survey.Plan(survey.Unit)
	default:
		plan = t.Survey.Plan(survey.Standard)
	}
	if len(plan.Features) == 0 {
		span := max(1, t.Survey.Span) // over which the time has the variance span²/12
		plan.Features = []features.Feature{{Name: "@elapsed", Kind: features.Elapsed, Phase: span / 2, Scale: math.Sqrt(12) / span}}
		notes.Add(note.TimeAsInput, "No column can serve as an input, so the time does.")
	}
	return plan, notes
}

// boundKernel returns the user's kernel, pointed at a plan's features.
func (t Task) boundKernel(plan *features.Plan) (kernel.Kernel, error) {
	schema := t.Survey.Data.Schema()
	var lacking error
	k := t.Kernel.Map(func(leaf kernel.Kernel) kernel.Kernel {
		leaf.Columns = slices.Clone(leaf.Columns)
		for i, name := range leaf.Columns {
			var err error
			leaf.Columns[i], err = featureNamed(schema, name)
			lacking = cmp.Or(lacking, err)
		}
		if leaf.Columns == nil && leaf.Kind != kernel.KindConstant {
			leaf.Columns = plan.FeatureNames()
			if len(leaf.Lengthscales) > 1 { // which the user has listed as the table has its columns
				sortAsTable(leaf.Columns, schema)
			}
		}
		return leaf
	})
	for _, name := range slices.Sorted(maps.Keys(t.ColumnLengthscales)) {
		feature, err := featureNamed(schema, name)
		if err != nil {
			return k, note.Fail(note.BadOption, "{@ColumnLengthscales}: {cause}", err)
		}
		at := slices.Index(k.Columns, feature)
		if at < 0 {
			return k, note.Fail(note.BadOption, "{@ColumnLengthscales}: column {column:quoted} is not an input", name)
		}
		if len(k.Lengthscales) == 0 {
			k.Lengthscales = make([]float64, len(k.Columns))
		}
		k.Lengthscales[at] = t.ColumnLengthscales[name]
	}
	if err := cmp.Or(lacking, cpu.Check(k.WithLengthscale(1), plan.Names())); err != nil {
		return k, note.Fail(note.BadOption, "{cause}", err)
	}
	return k, nil
}

func featureNamed(schema *table.Schema, column string) (string, error) {
	j, err := schema.Find(column)
	if err != nil {
		return column, err
	}
	return features.ChannelName(schema.Columns[j].Name), nil
}

func sortAsTable(names []string, schema *table.Schema) {
	places := map[string]int{}
	for j, column := range schema.Columns {
		places[features.ChannelName(column.Name)] = j
	}
	slices.SortFunc(names, func(a, b string) int { return places[a] - places[b] })
}
