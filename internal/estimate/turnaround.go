package estimate

import (
	"strings"

	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

// ParseTurnaround reads one as a period is read, but takes 0, and no months.
func ParseTurnaround(text string) (model.Turnaround, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	p, ok := parsePer(text)
	if text != "0" && (!ok || p.rows == 0 && p.length == 0) {
		return model.Turnaround{}, note.Fail(note.BadOption, "{@Turnaround} {text:quoted}: give a duration such as 90m or 2d, or a number of rows", text)
	}
	return model.Turnaround{Duration: p.length, Rows: int(p.rows)}, nil
}
