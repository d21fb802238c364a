package firn

import "github.com/firnlib/firn/internal/base/fault"

// An Error has the details of a failure: Snowflake's number and SQLSTATE, or its kind's where
// those are not known, the object, column and row, and the place in the SQL text.
// Find it with errors.As, and read its fields: Kind, Message, Number, SQLState, Object,
// Column, Row, Line and Position.
type Error = fault.Error

// The kinds of error, for errors.Is. Those that packages storage and stream also name are the same values.
var (
	// ErrUnsupported is valid Snowflake SQL that firn does not implement.
	ErrUnsupported = fault.ErrUnsupported
	// ErrSyntax is text that is not SQL.
	ErrSyntax = fault.ErrSyntax
	// ErrInvalid is a request that Snowflake would refuse.
	ErrInvalid = fault.ErrInvalid
	// ErrValue is data that does not fit its column or operation.
	ErrValue = fault.ErrValue
	// ErrNotFound is an unknown object or column, or one that the role may not see.
	ErrNotFound = fault.ErrNotFound
	// ErrExists is a name that is taken.
	ErrExists = fault.ErrExists
	// ErrDenied is a missing privilege.
	ErrDenied = fault.ErrDenied
	// ErrLocked is a wait for a lock that was given up.
	ErrLocked = fault.ErrLocked
	// ErrDeadlock is a wait for a lock that could never end.
	ErrDeadlock = fault.ErrDeadlock
	// ErrStale is a stream whose history is gone, or whose source was dropped.
	ErrStale = fault.ErrStale
	// ErrNoHistory is a point in the past that is not retained or not tracked.
	ErrNoHistory = fault.ErrNoHistory
	// ErrLimit is a statement or value past one of firn's limits.
	ErrLimit = fault.ErrLimit
	// ErrClosed is the use of a finished transaction or a closed account.
	ErrClosed = fault.ErrClosed
)
