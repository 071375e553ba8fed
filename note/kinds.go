package note

// The kinds of note on a model's rows and labels.
const (
	ExcludedRows  Kind = "excluded-rows"  // rows met a condition of Exclude
	StrayRows     Kind = "stray-rows"     // rows dated far from all others were left out
	SeenRows      Kind = "seen-rows"      // the model had some of the rows already
	NewestFirst   Kind = "newest-first"   // rows without times may run backwards
	HeldLabels    Kind = "held-labels"    // a target repeats each value for a while
	NoLabels      Kind = "no-labels"      // the rows have no value of a target
	UnusedLabels  Kind = "unused-labels"  // labels were left out
	DoubtedLabels Kind = "doubted-labels" // labels got almost no weight
	AddedLabels   Kind = "added-labels"   // an update took new labels
	ChangedLabels Kind = "changed-labels" // labels replaced earlier ones
	LostLabels    Kind = "lost-labels"    // late labels found no row
	OutOfRange    Kind = "out-of-range"   // labels lie beyond Range
	HeavyRow      Kind = "heavy-row"      // one row has most of the weight
	NothingToFill Kind = "nothing-to-fill"
)

// The kinds of note on inputs and their memory.
const (
	BlankInputs   Kind = "blank-inputs"
	StuckInputs   Kind = "stuck-inputs"
	OutsideInputs Kind = "outside-inputs" // inputs left the range of the labelled rows
	TimeAsInput   Kind = "time-as-input"  // no column could serve
	Giveaway      Kind = "giveaway"       // one or two inputs all but reproduce a target
	FreshMemory   Kind = "fresh-memory"   // the memory began again
	WarmingUp     Kind = "warming-up"
)

// The kinds of note on a solution and its errors.
const (
	Approximation Kind = "approximation"
	Singular      Kind = "singular"       // the penalty had to be raised
	FewLabels     Kind = "few-labels"     // too few to estimate an error
	NoSkill       Kind = "no-skill"       // the mean does as well
	Theorem       Kind = "theorem"        // how many unlabelled rows Tong and Ng ask for
	EarlierErrors Kind = "earlier-errors" // the stated errors are those of an earlier fit
	Flattered     Kind = "flattered"      // a score includes rows that the model was fitted on
	StaleModel    Kind = "stale-model"    // a score is far worse than was announced
)

// The kinds of reason why a column is no input.
const (
	NotAsked      Kind = "not-asked" // by Ignore or Features
	EmptyColumn   Kind = "empty-column"
	EarlierOutput Kind = "earlier-output" // a fill wrote it
	FreeText      Kind = "free-text"
	Constant      Kind = "constant"
	RowCounter    Kind = "row-counter"
	OtherLabValue Kind = "other-lab-value"
	OftenBlank    Kind = "often-blank"
)
