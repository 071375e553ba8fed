package modelfile

import (
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
)

type learningFile struct {
	Labels  int64              `json:"tuned_labels,omitempty"`
	Length  float64            `json:"correlation_length,omitempty"`
	Freedom map[string]float64 `json:"freedom,omitempty"`
	Strain  float64            `json:"strain,omitempty"`

	aside labels.Set
}

func (l *learningFile) arrays(v visitor) { setArrays(v.within("aside"), &l.aside) }

func saveLearning(l model.Learning) learningFile {
	saved := learningFile{Labels: l.Labels, Length: l.Length, Freedom: l.Freedom, Strain: l.Strain}
	if l.Aside != nil {
		saved.aside = *l.Aside.Set()
	}
	return saved
}

func (l learningFile) load() model.Learning {
	loaded := model.Learning{Labels: l.Labels, Length: l.Length, Freedom: l.Freedom, Strain: l.Strain}
	if l.aside.Len() > 0 {
		loaded.Aside = labels.NewHeld(&l.aside, labels.Totals{})
	}
	return loaded
}
