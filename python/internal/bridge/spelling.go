package bridge

import (
	"fmt"
	"strings"

	"github.com/mercer/mercer/internal/phrase"
)

// keywords are Python's names for the options that it has, by their names in Go.
var keywords = map[string]string{
	"Targets":            "target",
	"Features":           "features",
	"Ignore":             "ignore",
	"Time":               "time",
	"Group":              "group",
	"Weight":             "weight",
	"Missing":            "missing",
	"DateOrder":          "date_order",
	"Labels":             "labels",
	"Pivot":              "pivot",
	"LabelTime":          "label_time",
	"Delay":              "label_delay",
	"Span":               "label_span",
	"Tolerance":          "label_tolerance",
	"Turnaround":         "turnaround",
	"DetectionLimit":     "detection_limit",
	"Exclude":            "exclude",
	"Range":              "limits",
	"Independent":        "independent",
	"Method":             "method",
	"Kernel":             "kernel",
	"Lengthscales":       "lengthscale",
	"ColumnLengthscales": "lengthscale",
	"Lambdas":            "lam",
	"Degree":             "degree",
	"Period":             "period",
	"Smoothness":         "smoothness",
	"Capacity":           "capacity",
	"Mixing":             "mixing",
	"Raw":                "raw",
	"Folds":              "folds",
	"NoValidate":         "validate=False",
	"Level":              "level",
	"Solver":             "solver",
	"Centres":            "centers",
	"Seed":               "seed",
	"Times":              "times",
	"Regular":            "regular",
	"Spec":               "spec",
	"Step":               "step",
	"Per":                "per",
	"Continues":          "continues",
	"Threads":            "threads",
	"MaxMemory":          "max_memory",
	"Device":             "device",
}

// asKeyword is Python's [note.Spelling]: `lam`, `solver="exact"`. For an option that Python lacks,
// it points to the command line.
func asKeyword(option, value string) string {
	keyword, inPython := keywords[option]
	switch {
	case !inPython && value == "":
		return fmt.Sprintf("the command line's %s option", phrase.Hyphenated(option))
	case !inPython:
		return fmt.Sprintf("%q for %s", value, asKeyword(option, ""))
	case value == "":
		return "`" + keyword + "`"
	case (option == "Time" || option == "Pivot") && value == "none":
		return "`" + keyword + "=False`"
	case option == "Pivot":
		return fmt.Sprintf("`pivot=(\"%s\")`", strings.ReplaceAll(value, ",", `", "`))
	case strings.Trim(value, "0123456789.") == "":
		return fmt.Sprintf("`%s=%s`", keyword, value)
	}
	return fmt.Sprintf("`%s=%q`", keyword, value)
}
