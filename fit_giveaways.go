package mercer

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/phrase"
)

// nameGiveaways finds the one or two inputs that all but reproduce a target, and fits it again without them.
func (f *fitter) nameGiveaways(problems []*problem) error {
	for _, p := range problems {
		if f.probing || f.options.NoValidate || p.study == nil || len(f.Plan.Inputs) < 2 {
			continue
		}
		var names []string
		for _, j := range p.Giveaways(f.Plan) {
			names = append(names, f.Plan.Inputs[j].Name)
		}
		if names == nil || len(names) == len(f.Plan.Inputs) {
			continue
		}
		stated, o := &f.Stated.Targets[f.place(p.Targets[0].Name)], f.options
		o.Targets, o.Ignore, o.Kernel.Kind = []string{stated.Name}, nil, ""
		o.Features = slices.DeleteFunc(slices.Clone(f.Stated.Features), func(name string) bool { return slices.Contains(names, name) })
		probe, err := newFitter(f.ctx, f.data, o)
		if err != nil {
			return err
		}
		probe.probing = true
		without, err := probe.fit()
		if err != nil {
			return err
		}
		stated.Giveaways, stated.WithoutGiveaways = names, &without.saved.Stated.Targets[0].Error
		later := math.NaN()
		if stated.WithoutGiveaways.Later != nil {
			later = *stated.WithoutGiveaways.Later
		}
		f.warn("%s is all but reproduced by %s. If that will not be known in time, pass --ignore: the error on later rows is then %s.",
			stated.Name, strings.Join(names, " and "), phrase.Figure(later))
	}
	return nil
}
