package settings

import "github.com/mercer/mercer/table/internal/frame"

const (
	defaultMemory = 2 << 30
	// shares leaves most of a job's memory to the fit, beside a table, a spool and a sort.
	shares = 8
	// DefaultShare is [Parsed.Share] where no options were given.
	DefaultShare = defaultMemory / shares

	// pageRows is the length of a usual page of Parquet.
	pageRows = 20_000
	// batchBytes is the share that each batch of a block calls for.
	batchBytes = 32 << 20
)

// Share is the memory that one table, spool or sort may hold out of a job's maximum.
func (s *Parsed) Share() int64 {
	if s.MaxMemory <= 0 {
		return DefaultShare
	}
	return s.MaxMemory / shares
}

// BlockRows is how many rows of a columnar file are read at once: a whole number of batches. If
// memory allows it spans a page, so that a wide file need not hold one for every column.
func (s *Parsed) BlockRows(columns int) int {
	batch := frame.BatchRows(columns)
	return batch * max(1, min(pageRows/batch+1, int(s.Share()/batchBytes)))
}
