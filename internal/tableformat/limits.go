package tableformat

import "github.com/mercer/mercer/note"

// maxColumns is the most columns that a file may have.
const maxColumns = 20_000

// CheckWidth refuses more columns than a file may have.
func CheckWidth(columns int) error {
	if columns > maxColumns {
		return note.Fail(note.BadData, "it has {columns} columns, and the limit is {limit}; are rows and columns swapped?", columns, maxColumns)
	}
	return nil
}

// A packed file may grow to freeSize bytes, and beyond that to maxRatio times its own size.
const (
	freeSize = 256 << 20
	maxRatio = 200
)

// UnpackedLimit is the most bytes that so many packed ones may become.
func UnpackedLimit(packed int64) int64 { return max(freeSize, maxRatio*packed) }

var errTooPacked = note.Fail(note.BadData,
	"it unpacks to more than the limit of {size} MiB and {ratio} times its size; if that is right, save it unpacked or as CSV", freeSize>>20, maxRatio)

// damaged does not wrap its cause, since io.EOF would read as a clean end.
func damaged(cause error) error {
	return note.Fail(note.BadData, "the file is damaged or cut short ({cause}); copy or export it again", cause.Error())
}
