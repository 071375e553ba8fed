package table

import (
	"errors"
	"fmt"

	"github.com/mercer/mercer/internal/delimited"
)

// A CellError reports an unreadable cell. Line counts from 1, header included.
type CellError struct {
	File, Column, Value, Want, Remedy string
	Line                              int64
}

func (e *CellError) Error() string {
	return fmt.Sprintf("%s:%d: column %q: %q is not %s; %s", e.File, e.Line, e.Column, shortened(e.Value), e.Want, e.Remedy)
}

// inFile puts the name of the file before an error that was met while reading it.
func inFile(name string, err error) error {
	if syntax, ok := errors.AsType[*delimited.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: %s", name, syntax.Line, syntax.Problem)
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
