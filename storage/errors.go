package storage

import "github.com/firnlib/firn/internal/base/fault"

// An Error names the object, column and row of a failure. Find it with errors.As.
// It is the same type as firn.Error.
type Error = fault.Error

// The kinds of error, for errors.Is. Packages stream, task and pipe return these too.
var (
	// ErrUnsupported is something that Snowflake has and firn lacks.
	ErrUnsupported = fault.ErrUnsupported
	// ErrInvalid is a request that Snowflake would refuse.
	ErrInvalid = fault.ErrInvalid
	// ErrValue is data that does not fit its column or operation.
	ErrValue = fault.ErrValue
	// ErrNotFound is an unknown or dropped object or column.
	ErrNotFound = fault.ErrNotFound
	// ErrExists is a name that is taken.
	ErrExists = fault.ErrExists
	// ErrDenied is a missing privilege, or a local file where those are turned off.
	ErrDenied = fault.ErrDenied
	// ErrLocked is a wait for a lock that was given up.
	ErrLocked = fault.ErrLocked
	// ErrDeadlock is a wait for a lock that could never end.
	ErrDeadlock = fault.ErrDeadlock
	// ErrNoHistory is a point in the past that is not retained or not tracked.
	ErrNoHistory = fault.ErrNoHistory
	// ErrLimit is a request past one of firn's limits.
	ErrLimit = fault.ErrLimit
	// ErrClosed is the use of a finished transaction or a closed store.
	ErrClosed = fault.ErrClosed
)
