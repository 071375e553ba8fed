package mercer

import (
	"hash/crc64"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// Without times, a model finds the end of its log in a growing file by the hashes of its last closingRows.
const closingRows = 32

// A closing holds the last batches that have passed.
type closing []*table.Batch

func (c *closing) add(b *table.Batch) {
	if b.Len >= closingRows {
		*c = nil
	}
	*c = append((*c)[max(0, len(*c)-closingRows):], b)
}

// close makes the last rows of a table those that the model remembers.
func (c *content) close(schema *table.Schema, last closing) {
	for _, b := range last {
		c.Closing = append(c.Closing, c.hashes(schema, b.Slice(max(0, b.Len-closingRows), b.Len))...)
	}
	c.Closing = c.Closing[max(0, len(c.Closing)-closingRows):]
}

// hashes has one for each row's inputs, whatever the order of the columns. A log's labels may come later.
// Those of independent rows count, since an experiment may be run again on the same inputs.
func (c *content) hashes(schema *table.Schema, b *table.Batch) []uint64 {
	read := map[string]bool{}
	for _, name := range c.Stated.Features {
		read[name] = true
	}
	for _, target := range c.Stated.Targets {
		read[target.Name] = c.Plan.Independent
	}
	sums := make([]uint64, b.Len)
	for j, column := range schema.Columns {
		if !read[column.Name] {
			continue
		}
		salt, cells := crc64.Checksum([]byte(column.Name), crcTable), b.Columns[j]
		for i := range sums {
			var cell uint64
			if cells.Numbers == nil {
				cell = crc64.Checksum([]byte(cells.Strings[i]), crcTable)
			} else if !cells.IsMissing(i) {
				cell = math.Float64bits(cells.Numbers[i])
			}
			cell = (cell ^ salt) * 0x9e3779b97f4a7c15
			sums[i] += (cell ^ cell>>32) * 0x9e3779b97f4a7c15
		}
	}
	return sums
}

var crcTable = crc64.MakeTable(crc64.ECMA)

// An overlap counts the rows of a table up to the model's last, as their batches pass.
type overlap struct {
	rows, old int64
	recent    []uint64
}

func (o *overlap) add(c *content, schema *table.Schema, b *table.Batch) {
	// A plant at rest may well end the same way twice.
	if len(slices.Compact(slices.Sorted(slices.Values(c.Closing)))) < closingRows/2 {
		return
	}
	before := len(o.recent)
	o.recent = append(o.recent, c.hashes(schema, b)...)
	for end := max(before+1, len(c.Closing)); end <= len(o.recent); end++ {
		if slices.Equal(o.recent[end-len(c.Closing):end], c.Closing) {
			o.old = o.rows + int64(end-before)
		}
	}
	o.rows, o.recent = o.rows+int64(b.Len), slices.Clone(o.recent[max(0, len(o.recent)-closingRows):])
}

// withoutOverlap returns the rows of the data that follow the model's last, or nil if all do.
func (c *content) withoutOverlap(data table.Source, o *overlap) table.Source {
	if o.old == 0 {
		return nil
	}
	c.warn("The model had the first %s already. Without times it takes no late labels among them.", phrase.Counted(o.old, "row"))
	return rowRange{data, o.old, math.MaxInt64}
}
