package model

import "github.com/mercer/mercer/internal/labels"

// Learning is what an update needs to know of an ensemble's past. In a file of the first release it is zero.
type Learning struct {
	// Labels, Length and Freedom are as they were at the last tuning: the number of labels, the
	// correlation length of the log, and how many parameters of each view the labels determined.
	Labels  int64
	Length  float64
	Freedom map[string]float64
	// Strain sums how far the labels since then have surprised the model.
	Strain float64
	// Aside, unless it is nil, holds labels that count only if the next ones bear them out.
	Aside labels.Store
}

func (l Learning) keeping(k labels.Selection) Learning {
	if l.Aside != nil {
		l.Aside = l.Aside.Keeping(k)
	}
	return l
}

// fits reports whether any labels that are set aside have one target, and rows of a width.
func (l Learning) fits(width int) bool {
	if l.Aside == nil {
		return true
	}
	set := l.Aside.Set()
	return set.X.Length == width && shaped(set.Y, 1, set.Len()) && len(set.Weights) == set.Len()
}
