package phrase

import "strconv"

// Level gives that of an interval as a percentage with all its digits, so that 0.995 does not read as 100%.
func Level(share float64) string { return strconv.FormatFloat(100*share, 'g', 6, 64) + "%" }
