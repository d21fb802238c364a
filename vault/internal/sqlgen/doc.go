// Package sqlgen writes the Snowflake SQL for a layout: the objects of a vault, and the
// statements that load, check, replay and erase.
//
// A load is one statement, so that it needs no transaction of its own. A satellite's is a
// chain of named steps. Package native has the same steps in Go.
package sqlgen
