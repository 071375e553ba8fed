package model

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
)

// A Status says how far a prediction can be trusted.
type Status string

// The statuses, which the root package describes.
const (
	OK       Status = "ok"
	WarmUp   Status = "warm-up"
	Outside  Status = "outside"
	Stale    Status = "stale"
	Excluded Status = "excluded"
)

// Statuses has them all. Where several hold, the last one counts.
var Statuses = []Status{OK, WarmUp, Outside, Stale, Excluded}

func (s Status) raised(to Status) Status {
	if slices.Index(Statuses, to) > slices.Index(Statuses, s) {
		return to
	}
	return s
}

// A row is outside if its novelty is over outsideRatio times any labelled row's, and outsideMargin of the variance more.
const outsideRatio, outsideMargin = 2, 0.1

// status returns that of a row of some age and novelty.
func (p *Predictor) status(flags features.Flags, age, novelty float64) Status {
	n := p.Novelty
	switch {
	case flags&features.Excluded != 0:
		return Excluded
	case flags&features.Stale != 0:
		return Stale
	case flags&features.Outside != 0 || n != nil && novelty > outsideRatio*n.Most+outsideMargin*n.Unit:
		return Outside
	case age < p.warm:
		return WarmUp
	}
	return OK
}
