package note

// The kinds of note on how a table was read.
const (
	SheetChosen    Kind = "sheet-chosen"    // one of a workbook's several sheets was read
	ColumnLeftOut  Kind = "column-left-out" // a column of the file cannot be read
	ColumnRenamed  Kind = "column-renamed"  // two columns had one name
	ColumnsLacking Kind = "columns-lacking" // one of several files lacks columns that another has
	NoHeader       Kind = "no-header"       // the file does not name its columns
	LinesSkipped   Kind = "lines-skipped"   // titles, units, comments, blank rows or repeated headers
	ShortRows      Kind = "short-rows"      // rows lack their last cells
	UntimedRows    Kind = "untimed-rows"    // rows without a readable time were left out
	DateOrderFound Kind = "date-order"      // the dates showed the order of day, month and year
	NoDates        Kind = "no-dates"        // the time is elapsed time, or a time of day
	TimesMended    Kind = "times-mended"    // a late midnight, or the hour that repeats in autumn
	RowsSorted     Kind = "rows-sorted"     // the rows were not in time order
	AbsentSteps    Kind = "absent-steps"    // some time steps have no row
	RepeatedTimes  Kind = "repeated-times"  // several rows have one time
	GroupFound     Kind = "group-found"     // a column marks the series that share those times
	MissingCode    Kind = "missing-code"    // a number or a word was read as missing
	StrayWords     Kind = "stray-words"     // words among numbers were read as missing
	BeyondLimit    Kind = "beyond-limit"    // cells such as <0.05
	Pivoted        Kind = "pivoted"         // a long table was given a column for each tag
	BadQuality     Kind = "bad-quality"     // readings were read as missing for their quality
	ReadingsUnused Kind = "readings-unused" // some rows of a long table have no part in the result
	ThousandsMark  Kind = "thousands-mark"  // a mark that might be decimal was read as grouping thousands
)

// The kinds of note on how labels were joined to a log, and its steps completed.
const (
	SamplesJoined    Kind = "samples-joined"    // how many found a row, and by what rule
	SamplesUnmatched Kind = "samples-unmatched" // some found no row
	SamplesRepeated  Kind = "samples-repeated"  // some were sent twice
	SamplesAveraged  Kind = "samples-averaged"  // some rows have several
	OwnValuesKept    Kind = "own-values-kept"   // the log has values of the target too
	RowsInserted     Kind = "rows-inserted"     // absent steps were given blank rows
)
