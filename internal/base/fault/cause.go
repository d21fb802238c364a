package fault

import (
	"errors"
	"strings"
)

// Causes that a caller acts on. [Because] attaches one, and errors.Is finds it.
var (
	// ErrIncomplete is SQL that ends in the middle of a statement, string or comment.
	ErrIncomplete = errors.New("the text ends too early")
	// ErrLocalFilesOff is the use of a local file on an account that has those turned off.
	ErrLocalFilesOff = errors.New("access to local files is turned off")
)

// Because returns a copy of e in which errors.Is and errors.As also find cause. The message is unchanged.
func Because(e *Error, cause error) *Error {
	caused := *e
	caused.cause = errors.Join(e.cause, cause)
	return &caused
}

// Cause returns the error that err wraps, or err itself if it wraps none.
func Cause(err error) error {
	if e := From(err); e.cause != nil {
		return e.cause
	}
	return err
}

// Advice is the part of a message that tells the user which option to set. Wrap it with %w.
// It prints in the terms of the Go API, and [ForScript] rewords it.
type Advice struct {
	InGo     string
	InScript string // for a test file or the command line
}

func (a Advice) Error() string { return a.InGo }

// ForScript returns err with its [Advice], if it has any, in the terms of test files and the command line.
func ForScript(err error) error {
	var advice Advice
	if !errors.As(err, &advice) {
		return err
	}
	e := From(err)
	e.Message = strings.Replace(e.Message, advice.InGo, advice.InScript, 1)
	return e
}
