package frame

import (
	"strings"
	"time"

	"github.com/mercer/mercer/internal/phrase"
)

// Spoken writes a duration without its trailing zeros: "10m", not "10m0s".
func Spoken(d time.Duration) string {
	const day = 24 * time.Hour
	if d > 0 && d%day == 0 {
		return phrase.Counted(int64(d/day), "day")
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// Shortened cuts a cell to a length that fits in a message.
func Shortened(cell string) string {
	const most = 40
	if runes := []rune(cell); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return cell
}
