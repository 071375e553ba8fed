package table

import (
	"fmt"
	"strings"
	"time"
)

// listed joins the first few items and counts the rest.
func listed(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// counted writes "1 row" or "3 rows".
func counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// spoken writes a duration without its trailing zeros: "10m", not "10m0s".
func spoken(d time.Duration) string {
	if d > 0 && d%(24*time.Hour) == 0 {
		return counted(int64(d/(24*time.Hour)), "day")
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
