package note

// The kinds of event in a stream, beside [DoubtedLabels], [LostLabels], [Retuned] and [StrayRows].
const (
	InputDied    Kind = "input-died"    // an input has had no sound reading for a while
	InputBack    Kind = "input-back"    // it has one again
	InputStepped Kind = "input-stepped" // an input has moved to another level at once, and stayed there
	TargetShift  Kind = "target-shift"  // the labels have moved away from the model, and stayed there
	NotRefitted  Kind = "not-refitted"  // a refit failed, and the earlier fit stays
)

// The kinds of note on rows that live input sets aside, beside [StrayRows], and on a backtest.
const (
	LateRows      Kind = "late-rows"      // rows came after later ones
	RepeatedRows  Kind = "repeated-rows"  // rows came twice
	MalformedRows Kind = "malformed-rows" // lines could not be read
	Rewound       Kind = "rewound"        // the model forgot labels in order to be tested on them
)
