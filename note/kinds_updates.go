package note

// The kinds of note on an update or a merge.
const (
	Retuned   Kind = "retuned"    // the new labels called for tuning again
	OddLabels Kind = "odd-labels" // a short run of labels lies far from all others, and was set aside
	NotTuned  Kind = "not-tuned"  // the new labels call for tuning, which a model on sums cannot do
)
