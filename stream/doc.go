// Package stream is Snowflake's change capture, over package storage.
//
// A [Stream] holds no rows. It is an offset into the history of a [View], which
// may be just a table. [Stream.Peek] returns the changes from the offset to the
// moment that the transaction began; [Stream.Consume] does too, and moves the
// offset there if the transaction commits. So every read in one transaction sees
// the same changes, and no two consumers get the same one.
//
// A [Standard] stream gives the net difference between the two moments, with an
// update as a delete and an insert of one row id. An [AppendOnly] stream gives
// the rows that were inserted, as they were inserted.
//
// The changes of a view are its plan applied to the changes of its tables, so
// reading them costs what changed, not what the tables hold.
package stream
