package tableformat

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/phrase"
)

// A lasReader reads a well log in the Log ASCII Standard, versions 1.2 and 2.0. Its sections start
// with a tilde and a letter: V and W have settings, C a line for each column, and A the rows.
type lasReader struct {
	*Converter
	section byte
	wraps   bool    // a row goes on over several lines
	null    float64 // stands for no value
	cells   []string
}

func startsLAS(start []byte) bool {
	start = bytes.TrimSpace(start)
	for bytes.HasPrefix(start, []byte("#")) {
		_, start, _ = bytes.Cut(start, []byte("\n"))
		start = bytes.TrimSpace(start)
	}
	return startsWith("~V", "~v")(start)
}

func readLAS(reader io.Reader, live bool) *Converter {
	r := &lasReader{Converter: &Converter{}, null: math.NaN()}
	return convertLines(reader, live, r.Converter, r.convert, r.finish)
}

func (r *lasReader) convert(text []byte, line string) ([]byte, error) {
	switch line = strings.Trim(line, " \t\x1a"); { // old files end with that byte
	case line == "" || line[0] == '#':
	case line[0] == '~':
		r.section = strings.ToUpper(line + " ")[1]
	case r.section == 'A':
		return r.appendValues(text, strings.Fields(line))
	default:
		return text, r.describe(line)
	}
	return text, nil
}

// describe reads a line such as "NULL.M  -999.25 : remark", whose unit may be absent.
func (r *lasReader) describe(line string) error {
	name, rest, _ := strings.Cut(line, ".")
	name = strings.TrimSpace(name)
	rest, _, _ = strings.Cut(rest, ":")
	value := ""
	if words := strings.Fields(rest); len(words) > 0 {
		value = words[len(words)-1]
	}
	switch setting := string(r.section) + " " + strings.ToUpper(name); {
	case r.section == 'C':
		r.Names = append(r.Names, name)
		return CheckWidth(len(r.Names))
	case setting == "V VERS" && strings.HasPrefix(value, "3"):
		return errors.New("version 3 of LAS is not read; export version 2 or CSV")
	case setting == "V WRAP":
		r.wraps = strings.EqualFold(value, "yes")
	case setting == "W NULL":
		if null, err := strconv.ParseFloat(value, 64); err == nil {
			r.null = null
		}
	}
	return nil
}

func (r *lasReader) appendValues(text []byte, values []string) ([]byte, error) {
	for _, value := range values {
		if x, _, isNumber := numparse.Plain([]byte(value), false); isNumber && x == r.null {
			value = ""
		}
		r.cells = append(r.cells, value)
	}
	switch {
	case len(r.cells) < len(r.Names) && r.wraps:
		return text, nil
	case len(r.cells) != len(r.Names):
		return text, r.finish()
	}
	text = appendRow(text, r.cells)
	r.cells = r.cells[:0]
	return text, nil
}

// finish refuses a row that was left incomplete.
func (r *lasReader) finish() error {
	if len(r.cells) == 0 {
		return nil
	}
	return fmt.Errorf("the row has %s where the log has %s; export it again",
		phrase.Counted(int64(len(r.cells)), "value"), phrase.Counted(int64(len(r.Names)), "curve"))
}
