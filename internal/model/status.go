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

// A doubt is a row's status, and the share of the baseline's variance that it adds to the row's own.
type doubt struct {
	status Status
	extra  float64
}

func (d *doubt) raise(status Status, extra float64) {
	if slices.Index(Statuses, status) > slices.Index(Statuses, d.status) {
		d.status = status
	}
	d.extra += extra
}

// The shares of the baseline's variance that each doubt adds. They were set by judgement.
const (
	coldShare     = 0.3 // without any history; it falls to 0 as the memory warms up
	staleShare    = 0.5
	excludedShare = 1
	newcomerShare = 0.5 // in a series whose own level is not yet known
	mostNovel     = 4   // the most that unusual inputs add
	// doubtedRatio multiplies the whole variance of a row that is not OK.
	doubtedRatio = 1.5
	// A row is outside if its novelty is over outsideRatio times any labelled row's, and outsideMargin of the variance more.
	outsideRatio, outsideMargin = 2, 0.1
)

// judge returns the doubt on a row of some age and novelty.
func (p *Predictor) judge(flags features.Flags, age, novelty float64) doubt {
	d := doubt{status: OK}
	if age < p.warm {
		d.raise(WarmUp, coldShare*(1-age/p.warm))
	}
	if n := p.Novelty; n != nil {
		d.extra += min(mostNovel, max(0, novelty-n.Usual)/n.Unit/2)
		if novelty > outsideRatio*n.Most+outsideMargin*n.Unit {
			d.raise(Outside, 0)
		}
	}
	switch {
	case flags&features.Excluded != 0:
		d.raise(Excluded, excludedShare)
	case flags&features.Stale != 0:
		d.raise(Stale, staleShare)
	case flags&features.Outside != 0:
		d.raise(Outside, 0)
	}
	return d
}
