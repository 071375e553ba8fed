package tableformat

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// A showing is what the format of a cell makes of its number.
type showing string

const (
	showsNumber   showing = "number"
	showsFlag     showing = "flag"
	showsDate     showing = "date"
	showsTime     showing = "time"
	showsDuration showing = "duration" // in hours that go beyond 24
)

// showKinds changes the workbook's formats so that a date, a time or a duration shows only which it
// is. The library's rows have no other way to tell their styles.
func showKinds(book *excelize.File) error {
	styles := book.Styles
	if styles == nil || styles.CellXfs == nil {
		return nil
	}
	custom := map[int]showing{}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			custom[format.NumFmtID] = customShowing(format.FormatCode)
		}
	}
	given := len(styles.CellXfs.Xf)
	ids := map[showing]*int{showsNumber: new(-1)} // which is no format, and so the quickest
	for _, shows := range []showing{showsDate, showsTime, showsDuration} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(strconv.Quote(string(shows)))})
		if err != nil {
			return err
		}
		ids[shows] = styles.CellXfs.Xf[style].NumFmtID
	}
	for i := range given {
		if format := &styles.CellXfs.Xf[i]; format.NumFmtID != nil {
			format.NumFmtID = ids[cmp.Or(custom[*format.NumFmtID], builtInShowing(*format.NumFmtID))]
		}
	}
	return nil
}

// showingOf compares a number with what [showKinds] has made of it.
func showingOf(shown string) showing {
	switch shows := showing(shown); shows {
	case showsDate, showsTime, showsDuration:
		return shows
	case "TRUE", "FALSE":
		return showsFlag
	}
	return showsNumber
}

// customShowing judges a format by its section for positive numbers.
func customShowing(code string) showing {
	parser := nfp.NumberFormatParser()
	shows := showsNumber
	sections := parser.Parse(code)
	for _, section := range sections[:min(1, len(sections))] {
		for _, token := range section.Items {
			switch {
			case token.TType == nfp.TokenTypeElapsedDateTimes:
				return showsDuration
			case token.TType != nfp.TokenTypeDateTimes:
			case strings.ContainsAny(token.TValue, "hHsS"):
				shows = showsTime
			case shows == showsNumber:
				shows = showsDate
			}
		}
	}
	return shows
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
