package table

import "github.com/mercer/mercer/table/internal/write"

// A Result takes a table in memory, as the Result of a [Destination]. Only the first field is the caller's to set.
//
//	ComputedOnly bool     leaves out the source's columns, but for those that are filled
//	Columns      []Column what a file would have
//	Dropped      []string the source's columns that an earlier fill wrote, and that these replace
//	All          *Batch   every row, in time order; flags are the strings "true" and "false"
//	Rows         []int64  where each row stands among the [Field]s that it came from, from 0
type Result = write.Result
