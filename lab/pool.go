package lab

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mercer/mercer/note"
)

// A Pool is a number of unlabelled rows that grows with the labels: l = Factor·m^Power.
type Pool struct {
	Factor float64 `json:"factor"`
	Power  float64 `json:"power"`
}

// ParsePool reads a pool such as "0", "500", "9m", "m^1.25" or "2m^1.5".
func ParsePool(text string) (Pool, error) {
	factor, power, grows := strings.Cut(text, "m")
	switch {
	case !grows:
		power = "^0"
	case power == "":
		power = "^1"
	}
	if grows && factor == "" {
		factor = "1"
	}
	power, hasCaret := strings.CutPrefix(power, "^")
	f, factorErr := strconv.ParseFloat(factor, 64)
	p, powerErr := strconv.ParseFloat(power, 64)
	if factorErr != nil || powerErr != nil || !hasCaret || !(f >= 0 && p >= 0) || math.IsInf(f+p, 0) {
		return Pool{}, note.Fail(note.BadOption, "{text:quoted} is not a number of unlabelled rows such as 0, 500, 9m or m^1.25", text)
	}
	return Pool{f, p}, nil
}

// String returns the text that ParsePool reads.
func (p Pool) String() string {
	text := strconv.FormatFloat(p.Factor, 'f', -1, 64)
	if p.Factor == 0 || p.Power == 0 {
		return text
	}
	if p.Factor == 1 {
		text = ""
	}
	if p.Power == 1 {
		return text + "m"
	}
	return fmt.Sprintf("%sm^%g", text, p.Power)
}

func (p Pool) rows(labels int) float64 {
	return math.Round(p.Factor * math.Pow(float64(labels), p.Power))
}
