package table

import (
	"strings"
	"time"

	"github.com/mercer/mercer/internal/phrase"
)

// spoken writes a duration without its trailing zeros: "10m", not "10m0s".
func spoken(d time.Duration) string {
	if d > 0 && d%(24*time.Hour) == 0 {
		return phrase.Counted(int64(d/(24*time.Hour)), "day")
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// shortened cuts a cell to a length that fits in a message.
func shortened(cell string) string {
	const most = 40
	if runes := []rune(cell); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return cell
}
