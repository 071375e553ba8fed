package note

import (
	"errors"
	"strings"
)

// The kinds of error.
const (
	BadOption  Kind = "bad-option" // an option is out of range or cannot apply
	BadData    Kind = "bad-data"   // the rows cannot be read or used
	BadFile    Kind = "bad-file"   // a model, state or part is damaged, or of another release
	Mismatch   Kind = "mismatch"   // a model, state, part or table does not belong with another
	TooLarge   Kind = "too-large"  // the job needs more memory than it may take
	Unsolvable Kind = "unsolvable" // the arithmetic overflows or does not converge
	Device     Kind = "device"     // the GPU is absent or has failed; as a note, whether it was used
	Bug        Kind = "bug"        // a panic, in mercer or in a user's kernel
)

// An Error is a note that ends a job.
type Error struct {
	Note
	causes []error
}

// Fail returns an error with [New]'s note. It wraps any value that is an error.
// One of the kind [BadOption] is an [OptionError].
func Fail(kind Kind, template string, values ...any) error {
	e := &Error{Note: New(kind, template, values...)}
	for _, value := range values {
		if cause, ok := value.(error); ok {
			e.causes = append(e.causes, cause)
		}
	}
	if kind == BadOption {
		return OptionError{e}
	}
	return e
}

func (e *Error) Error() string   { return e.String() }
func (e *Error) Unwrap() []error { return e.causes }

// An OptionError is an option that is out of range or cannot apply, as opposed to bad data.
type OptionError struct{ error }

func (e OptionError) Unwrap() error { return e.error }

// KindOf returns the kind of the first [Error] that err wraps, or "" if it wraps none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

// Spell returns an error's message, with the options of every [Error] that it wraps in the spelling.
func Spell(err error, spelling Spelling) string {
	message := err.Error()
	var causes []error
	switch e := err.(type) { //nolint:errorlint // this is the walk through what it wraps
	case *Error:
		message, causes = e.Spell(spelling), e.causes
	case interface{ Unwrap() []error }:
		causes = e.Unwrap()
	case interface{ Unwrap() error }:
		causes = append(causes, e.Unwrap())
	}
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		// A cause comes last in a message, after any text of a user's that might resemble it.
		if at := strings.LastIndex(message, cause.Error()); at >= 0 {
			message = message[:at] + Spell(cause, spelling) + message[at+len(cause.Error()):]
		}
	}
	return message
}
