package note

// The kinds of note on labels as labs give them.
const (
	EarlierEstimates Kind = "earlier-estimates" // values that a fill wrote are no labels
	NotDetected      Kind = "not-detected"      // what ND was taken to lie below
	BoundLabels      Kind = "bound-labels"      // labels such as <0.05 are bounds
	CompositeLabels  Kind = "composite-labels"  // labels are means over spans
	SharedLabels     Kind = "shared-labels"     // several series have one measurement
)
