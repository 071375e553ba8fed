package tableformat

import (
	"errors"
	"io"
)

type Reader struct {
	io.ReadCloser
	Names, Notes []string
}

type SheetError struct{ error }

func ReadJSON(io.Reader, bool) (*Reader, error) { return nil, errors.ErrUnsupported }

func Read(Format, *io.SectionReader, string) (*Reader, error) { return nil, errors.ErrUnsupported }
