package transcript

import (
	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
)

// A Dialect is how a text file writes its table.
type Dialect struct {
	Delimiter byte
	Comma     bool // marks decimals
	CRLF      bool
	BOM       bool
}

// CSV is the plain dialect.
var CSV = Dialect{Delimiter: ','}

// AppendNumber appends x as a cell.
func (d Dialect) AppendNumber(line []byte, x float64) []byte {
	if d.Comma && d.Delimiter == ',' {
		return delimited.AppendCell(line, string(numparse.Append(nil, x, true)), ',')
	}
	return numparse.Append(line, x, d.Comma)
}

// EndLine appends a line break.
func (d Dialect) EndLine(line []byte) []byte {
	if d.CRLF {
		line = append(line, '\r')
	}
	return append(line, '\n')
}
