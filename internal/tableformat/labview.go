package tableformat

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
)

// A labVIEWReader reads a measurement file. Its rows come in segments, each of which may have a block
// of settings and a line of names. Where they lack the time, that follows from the settings.
type labVIEWReader struct {
	*Converter
	separator string
	inRows    bool
	kept      []int   // the cells of a row that are channels
	step      float64 // from one row to the next
	next      float64 // the time of a row that has none
}

// labVIEWTime names the first column.
const labVIEWTime = "X_Value"

func readLabVIEW(reader io.Reader, live bool) *Converter {
	r := &labVIEWReader{Converter: &Converter{}, step: 1}
	return convertLines(reader, live, r.Converter, r.convert, func() error { return nil })
}

func (r *labVIEWReader) convert(text []byte, line string) ([]byte, error) {
	if r.separator == "" && strings.ContainsAny(line, "\t,") {
		r.separator = line[strings.IndexAny(line, "\t,"):][:1]
	}
	if r.separator == "" || strings.Trim(line, " \t,") == "" {
		return text, nil
	}
	cells := strings.Split(line, r.separator)
	for j := range cells {
		cells[j] = strings.TrimSpace(cells[j])
	}
	_, isTime := labVIEWNumber(cells[0])
	switch {
	case cells[0] == labVIEWTime:
		r.inRows = true
		return text, r.name(cells)
	case r.inRows && (cells[0] == "" || isTime):
		return r.appendValues(text, cells), nil
	case cells[0] == "Delta_X" && len(cells) > 1:
		if step, ok := labVIEWNumber(cells[1]); ok && step > 0 {
			r.step = step
		}
	case cells[0] == "X_Dimension" && len(cells) > 1 && cells[1] == "Time":
		r.Elapsed = []string{labVIEWTime}
	}
	r.inRows = false
	return text, nil
}

func labVIEWNumber(cell string) (float64, bool) {
	x, _, ok := numparse.Plain([]byte(strings.Replace(cell, ",", ".", 1)), false)
	return x, ok
}

// name takes the line of names. Each channel may repeat the time's column.
func (r *labVIEWReader) name(cells []string) error {
	names := []string{labVIEWTime}
	r.kept = nil
	for j, name := range cells {
		if name != labVIEWTime && name != "Comment" && name != "" {
			names = append(names, name)
			r.kept = append(r.kept, j)
		}
	}
	if len(r.Names) > 0 && !slices.Equal(names, r.Names) {
		return errors.New("this segment has other channels than the first; save each to a file of its own")
	}
	r.Names = names
	return CheckWidth(len(names))
}

func (r *labVIEWReader) appendValues(text []byte, cells []string) []byte {
	const timeDigits = 12 // hide the rounding of many steps
	row := make([]string, len(r.Names))
	row[0] = cmp.Or(strings.Replace(cells[0], ",", ".", 1), strconv.FormatFloat(r.next, 'g', timeDigits, 64))
	now, _ := labVIEWNumber(row[0])
	r.next = now + r.step
	for k, j := range r.kept {
		if j < len(cells) {
			row[k+1] = strings.Replace(cells[j], ",", ".", 1)
		}
	}
	return appendRow(text, row)
}
