// Package storage is a versioned, in-memory table store on a virtual clock.
//
// A [Store] is a pointer to an immutable root. A commit makes a new root that
// shares almost everything with the old one, so reading the past, cloning a
// table, rolling back and forking the whole store are all one thing: keep a root.
//
// A [Tx] does all reading and writing. Each of its statements sees what was
// committed when the statement began, and the transaction's own writes.
// [Store.Update] commits one, or rolls it back on an error or a panic.
//
// A [Table] is an id, valid in its store and in every later fork of it. Its rows
// lie in immutable column segments: an update marks the old row dead and
// appends a new one with the same row id. A [Snapshot] is a table at one
// version, and a [Window] is what changed in it between two.
//
// Two things exist for the packages above. A [Bookmark] is a version that moves
// when a transaction commits and keeps the history after it, which is all that
// a stream is. A [Slot] keeps any other state in the root, so that it too is
// transactional and forks for free.
//
// Names of columns follow Snowflake: id and ID are one name, `"id"` is another.
package storage
