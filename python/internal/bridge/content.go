package bridge

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/table"
)

// byContent returns independent rows in a form that depends only on how much weight each distinct
// row has: without rows of weight 0, with identical rows merged, and in the order of a hash. Folds
// are contiguous, so they too follow from the content, and no row is held out beside its own copy.
// The weights are the last column.
func byContent(data *table.Table) (*table.Table, error) {
	all, columns := data.All(), data.Schema().Columns
	last := len(columns) - 1
	weights, hashes := all.Columns[last].Numbers, make([][sha256.Size]byte, all.Len)
	var order []int
	var content []byte
	for i, weight := range weights {
		if !(weight >= 0) {
			return nil, fmt.Errorf("the weight of row %d is %g; give 0 or more", i+1, weight)
		}
		if weight > 0 {
			content = appendRow(content[:0], all.Columns[:last], i)
			order, hashes[i] = append(order, i), sha256.Sum256(content)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(bytes.Compare(hashes[a][:], hashes[b][:]), cmp.Compare(weights[a], weights[b]))
	})
	var distinct []int
	var merged []float64
	for k, i := range order {
		if k == 0 || hashes[i] != hashes[order[k-1]] {
			distinct, merged = append(distinct, i), append(merged, 0)
		}
		merged[len(merged)-1] += weights[i]
	}
	fields := make([]table.Field, len(columns))
	for j, values := range all.Columns {
		fields[j] = table.Field{Name: columns[j].Name, Numbers: linalg.Pick(values.Numbers, distinct), Strings: linalg.Pick(values.Strings, distinct)}
	}
	fields[last].Numbers = merged
	return table.New(fields...)
}

func appendRow(content []byte, columns []table.Values, i int) []byte {
	for _, values := range columns {
		switch {
		case values.IsMissing(i):
			content = binary.LittleEndian.AppendUint64(content, math.MaxUint64)
		case values.Numbers != nil:
			content = binary.LittleEndian.AppendUint64(content, math.Float64bits(values.Numbers[i]+0)) // −0 is 0
		default:
			content = append(binary.LittleEndian.AppendUint64(content, uint64(len(values.Strings[i]))), values.Strings[i]...)
		}
	}
	return content
}
