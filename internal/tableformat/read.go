package tableformat

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/parallel"
)

// A Reader gives the rows of a file as CSV. Its fields are complete once the rows have been read.
type Reader struct {
	Names []string // nil for a workbook, whose header is among its rows
	Kinds []Kind   // nil unless the format gives each column a type
	Notes []string

	more  func(text []byte) ([]byte, error) // appends some rows
	close func() error
	text  []byte
	at    int
	room  int64
	err   error
}

// Read opens a file of a binary format. Only a workbook has a sheet, which may be left empty.
func Read(format Format, content *io.SectionReader, sheet string, team parallel.Team) (*Reader, error) {
	r := &Reader{room: unpackedLimit(content.Size())}
	err := guarded(func() error {
		switch format {
		case Excel:
			return r.openExcel(content, sheet)
		case Parquet:
			return r.openParquet(content, team)
		}
		return r.openNumPy(content)
	})
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// guarded makes an error of the panic that a damaged file can cause in a library.
func guarded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(fmt.Errorf("%v", cause))
		}
	}()
	return do()
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.at == len(r.text) {
		if r.err != nil {
			return 0, r.err
		}
		r.text, r.at = r.text[:0], 0
		r.err = guarded(func() (err error) {
			r.text, err = r.more(r.text)
			return err
		})
		if r.room -= int64(len(r.text)); r.room < 0 {
			r.err = errTooPacked
		}
	}
	n := copy(p, r.text[r.at:])
	r.at += n
	return n, nil
}

// Close frees what the reader holds.
func (r *Reader) Close() error {
	if r.close == nil {
		return nil
	}
	return r.close()
}

func (r *Reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// pieceSize is about how much text a reader converts at a time.
const pieceSize = 256 << 10

func appendText(text []byte, cell string) []byte { return delimited.AppendCell(text, cell, ',') }

// endRow ends the row that starts at the offset. An empty line would not count as one.
func endRow(text []byte, start int) []byte {
	if len(text) == start {
		text = append(text, `""`...)
	}
	return append(text, '\n')
}

func appendFloat(text []byte, x float64, bits int) []byte {
	switch {
	case math.IsNaN(x):
		return text
	case bits == 32: // the digits that were meant, so that -999.9 is still a code
		return strconv.AppendFloat(text, x, 'g', -1, 32)
	}
	return numparse.Append(text, x, false)
}

func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch exponent {
	case 0:
		x = math.Ldexp(fraction, -24)
	case 31:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}

const clockLayout = "15:04:05.999999999"

func appendTime(text []byte, t time.Time, kind Kind) []byte {
	switch t = t.UTC(); kind {
	case Date:
		return t.AppendFormat(text, time.DateOnly)
	case Instant:
		return t.AppendFormat(text, time.RFC3339Nano)
	}
	return t.AppendFormat(text, time.DateOnly+" "+clockLayout)
}

// unixTime returns the time that is so many units after 1970.
func unixTime(count int64, unit time.Duration) time.Time {
	if unit >= time.Second {
		return time.Unix(count*int64(unit/time.Second), 0)
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit))
}
