package frame

import (
	"errors"
	"fmt"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/note"
)

// An OptionError reports an option that is invalid or cannot apply to the input.
type OptionError struct {
	Option  string // by its name in Go
	Value   string
	Problem note.Note
}

// BadOption returns an [OptionError] whose problem is the template with its values.
func BadOption(option, value, problem string, values ...any) error {
	return &OptionError{option, value, note.New(note.BadOption, problem, values...)}
}

// BadOptionFor returns an [OptionError] whose problem is what an error says.
func BadOptionFor(option, value string, cause error) error {
	return BadOption(option, value, "{cause}", cause)
}

func (e *OptionError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as one of the kind [note.BadOption].
func (e *OptionError) Unwrap() error {
	return note.Fail(note.BadOption, "{@"+e.Option+"} {value:quoted}: {problem}", e.Value, &note.Error{Note: e.Problem})
}

// A CellError reports an unreadable cell. Line counts from 1, header included.
type CellError struct {
	File, Column, Value, Want string
	Remedy                    note.Note
	Line                      int64
}

func (e *CellError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as one of the kind [note.BadData].
func (e *CellError) Unwrap() error {
	return note.Fail(note.BadData, "{place}: column {column:quoted}: {value:quoted} is not {want}; {remedy}",
		lineOf(e.File, e.Line), e.Column, Shortened(e.Value), e.Want, &note.Error{Note: e.Remedy})
}

// InFile puts the name of the file before an error that was met while reading it.
func InFile(name string, err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*delimited.SyntaxError](err); ok {
		return note.Fail(note.BadData, "{file}:{line}: {problem}", name, syntax.Line, syntax.Problem)
	}
	return fmt.Errorf("%s: %w", name, err)
}
