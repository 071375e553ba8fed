package tableformat

import (
	"regexp"
	"slices"
	"strings"
)

// A showing is what the format of a cell makes of its number.
type showing uint8

const (
	showsNumber showing = iota
	showsDate
	showsTime
	showsDuration // in hours that go beyond 24
)

func (b *workbook) readStyles(name string) error {
	type numberFormat struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []numberFormat `xml:"numFmts>numFmt"`
		Cells  []numberFormat `xml:"cellXfs>xf"`
	}
	if err := b.decode(name, &styles); err != nil {
		return err
	}
	// What says nothing of the value: literals, padding, colours, locales, and a second's decimals.
	decoration := regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|[.,]0+$|;.*`)
	custom := map[int]showing{}
	for _, format := range styles.Custom {
		code := strings.ToLower(format.Code)
		custom[format.ID] = customShowing(code, decoration.ReplaceAllString(decoration.ReplaceAllString(code, ""), ""))
	}
	for _, style := range styles.Cells {
		shows, isCustom := custom[style.ID]
		if !isCustom {
			shows = builtInShowing(style.ID)
		}
		b.showings = append(b.showings, shows)
	}
	return nil
}

func customShowing(code, bare string) showing {
	switch {
	case strings.ContainsAny(bare, "0#?"):
		return showsNumber
	case slices.ContainsFunc([]string{"h]", "[m]", "[mm]", "s]"}, func(total string) bool { return strings.Contains(code, total) }):
		return showsDuration
	case strings.ContainsAny(bare, "hs"):
		return showsTime
	case strings.ContainsAny(bare, "ymd"):
		return showsDate
	}
	return showsNumber
}

// builtInShowing takes the number that ECMA-376 gives a format.
func builtInShowing(id int) showing {
	switch {
	case id == 46:
		return showsDuration
	case 18 <= id && id <= 22, 32 <= id && id <= 35, id == 45, id == 47:
		return showsTime
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58: // from 27 on, East Asia's
		return showsDate
	}
	return showsNumber
}
